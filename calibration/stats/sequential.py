"""An interval, and a decision, that hold however often they are looked at while labels come in."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Floats, Keys, read_numbers
from calibration.stats.estimates import Estimate, enclose
from calibration.stats.sample import StratifiedSample, read_sample
from calibration.stats.stratified import estimate_mean

Result = Literal["pass", "fail", "undecided"]

PLANNED_LABELS = 200
# The one look at the planned number of labels errs in each direction 1.5 times in 100.
PLANNED_Z = 2.17
# All other looks together: at most 2 times in 100 if they go on for ever, and about 1 within a thousand labels.
_ALPHA = 0.04
# The mixture is tightest near this many labels, where clear cases end. It is no setting, so it cannot be shopped for.
_TIGHTEST_AT = 120


def decide(
    strata: Keys,
    labels: ArrayLike,
    min_rate: float,
    *,
    clusters: Keys | None = None,
    unsure: ArrayLike | None = None,
    predictors: ArrayLike | None = None,
    planned: int = PLANNED_LABELS,
) -> Result:
    """Whether people's rate is above `min_rate`: "pass", "fail" or "undecided". Call it as often as you like.

    The arrays are those of `corrected_rate`, with the labelled items in the order in which they were drawn. A decision
    is easiest at `planned` labels, a number that must be chosen before the first of them. Unsure items always count
    against the decision. Raises ValueError as `corrected_rate` does, and for a bar outside [0, 1].
    """
    read_numbers([min_rate], "min_rate")
    read_numbers([planned], "planned", bounds=(1, math.inf))
    sample = read_sample(strata, labels, clusters, unsure, predictors)
    return hold_against(sequential_interval(sample, min(int(planned), sample.open_items)), min_rate)


def hold_against(interval: Estimate | None, bar: float) -> Result:
    if interval and interval.low > bar:
        return "pass"
    return "fail" if interval and interval.high < bar else "undecided"


def sequential_interval(sample: StratifiedSample, planned: int, order: Floats | None = None) -> Estimate | None:
    """`order` ranks the items by when they were drawn, where they do not stand in that order.

    What the first `planned` labels showed stays in force, but only as far as the ordinary interval still bears it out.
    """
    drawn = np.flatnonzero(sample.drawn)
    anytime = estimate_mean(sample, mixture_z(len(drawn)), strict=True)
    if anytime is None or len(drawn) < planned:
        return anytime
    later = np.zeros(len(sample.values), bool)
    later[(drawn if order is None else drawn[np.argsort(order[drawn], kind="stable")])[planned:]] = True
    then, now = estimate_mean(sample.without_labels(later), PLANNED_Z, strict=True), estimate_mean(sample, strict=True)
    if then is None or now is None:
        return anytime
    return enclose(now.value, max(anytime.low, min(then.low, now.low)), min(anytime.high, max(then.high, now.high)))


def mixture_z(labels: int) -> float:
    """What takes the place of 1.96: Robbins's normal mixture, tuned as in Howard et al., arXiv:1810.08240."""
    scale = -2 * math.log(_ALPHA)
    information = max(labels, 1) / _TIGHTEST_AT * (scale + math.log1p(scale))
    return math.sqrt((1 + 1 / information) * (math.log1p(information) + scale))
