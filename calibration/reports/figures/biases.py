"""Where the judge leans further than people do."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calibration.reports.frames import SKIPPED, Frame
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.stats.arrays import Floats
from calibration.stats.bias import adjusted_excess, anchoring_shift, excess, lean, raw_preference
from calibration.stats.estimates import Estimate
from judging.kinds.values import FAILED
from judging.models import Run


@dataclass(frozen=True)
class Bias:
    items: int  # whose answers differ in the trait
    labels: int
    raw: Estimate | None  # how often the judge takes the side with the trait
    excess: Estimate | None  # that, less how often people do
    lean: Estimate | None  # half the gap between its errors toward the trait and away from it


@dataclass(frozen=True)
class Anchoring:
    items: int
    shift: Estimate


def measure_biases(frame: Frame, traits: Mapping[str, Floats]) -> dict[str, Bias]:
    # Traits are side A's, so the scores must be too.
    scores, sample = frame.orient(frame.scores), frame.sample.with_values(frame.orient(frame.labels))
    biases = {}
    for name in (LENGTH, SELF, STYLE, COMPLEXITY):
        trait = traits[name]
        length = traits[LENGTH] if name in (STYLE, COMPLEXITY) else None
        biases[name] = Bias(
            items=int(np.count_nonzero(trait)),
            labels=int(np.count_nonzero(trait[frame.labelled])),
            raw=raw_preference(scores, trait, frame.prompts),
            excess=excess(sample, scores, trait) if length is None else adjusted_excess(sample, scores, trait, length),
            lean=lean(sample, scores, trait, length),
        )
    return biases


def measure_anchoring(probe: Run) -> Anchoring | None:
    rows = list(probe.outcomes.exclude(value=FAILED).exclude(SKIPPED).values_list("score", "item__prompt_key"))
    shift = anchoring_shift([score for score, _ in rows], [prompt for _, prompt in rows])
    return Anchoring(len(rows), shift) if shift else None
