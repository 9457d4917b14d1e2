"""Where the judge leans further than people do."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calibration.reports.frames import Frame
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.stats.arrays import Floats
from calibration.stats.bias import adjusted_excess, excess, lean, raw_preference
from calibration.stats.estimates import Estimate


@dataclass(frozen=True)
class Bias:
    items: int  # whose answers differ in the trait
    labels: int
    raw: Estimate | None  # how often the judge takes the side with the trait
    excess: Estimate | None  # that, less how often people do
    lean: Estimate | None  # half the gap between its errors toward the trait and away from it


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
