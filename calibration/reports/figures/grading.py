"""How a judge's scores stand to people's, in the units of the scale."""

from dataclasses import dataclass

import numpy as np

from calibration.reports.figures.rates import Rates
from calibration.reports.frames import HEAD, Column, Frame, in_units
from calibration.reports.traits import LENGTH, read_traits
from calibration.stats.bias import score_lean
from calibration.stats.correlation import correlate
from calibration.stats.estimates import Estimate, rescale
from calibration.stats.stratified import estimate_mean
from judging.models import Run


@dataclass(frozen=True)
class Level:
    level: int
    share: Estimate | None  # of people's scores. One between two levels is shared between them
    judge_share: float | None  # of the judge's, likewise
    # The items whose score from the judge is nearest to this level:
    items: int
    labels: int
    judge_mean: float | None
    corrected_mean: Estimate | None


@dataclass(frozen=True)
class Grading:
    levels: list[Level]
    correlation: Estimate | None = None
    gap: Estimate | None = None  # the judge's mean less people's
    # Between the longer and the shorter half of the answers; see stats.bias.score_lean.
    length_excess: Estimate | None = None
    length_lean: Estimate | None = None


def measure_grading(frame: Frame, run: Run, means: Rates) -> Grading:
    scored = frame.only(~np.isnan(frame.scores))
    levels = [_measure_level(frame, scored, level) for level in frame.spec.scores]
    if not (means.judged and means.corrected and len(scored)):
        return Grading(levels)
    people, head = means.corrected, scored[:HEAD]
    gap = Estimate(*(means.judged.value - end for end in (people.value, people.high, people.low)))
    swayed = score_lean(head.sample, head.scores, read_traits(head, run)[LENGTH])
    in_points = (each and rescale(each, 0, frame.spec.length) for each in swayed)
    unstudied = scored.unstudied
    return Grading(levels, correlate(unstudied.sample, unstudied.scores), gap, *in_points)


def _measure_level(frame: Frame, scored: Frame, level: str) -> Level:
    spec, own = frame.spec, scored.outcomes.equals(level)
    backed = frame.support(Column(np.zeros(len(frame), np.intp), [level]))
    nearness = np.maximum(0, 1 - np.abs(scored.scores - spec.scores[level]) * spec.length)
    return Level(
        level=int(level),
        share=estimate_mean(frame.sample.with_values(backed)),
        judge_share=float(nearness.mean()) if len(scored) else None,
        items=int(own.sum()),
        labels=int(scored.labelled[own].sum()),
        judge_mean=spec.in_units(float(scored.scores[own].mean())) if own.any() else None,
        corrected_mean=in_units(estimate_mean(scored.sample.select(own)), spec),
    )
