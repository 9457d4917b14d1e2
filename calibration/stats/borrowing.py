"""Correct a batch with q1 and q0 that were measured on another, and check that they still hold."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy import special

from calibration.stats.accuracy import judge_accuracy
from calibration.stats.arrays import read_numbers
from calibration.stats.clustering import Z
from calibration.stats.estimates import Estimate, effective_size, enclose
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean

WEAK_JUDGE_BELOW = 1.3
SPOT_CHECK_LABELS = 30
# The spot check's three tests split the 5% of false withdrawals; most goes to the figure that people act on.
_RATE_PART = 0.6
_CLASS_PART = 0.2


@dataclass(frozen=True)
class SpotCheck:
    """The p-value for the borrowed q1 and q0 holding on the new batch's own labels."""

    p_value: float

    @property
    def withdrawn(self) -> bool:
        return self.p_value < 0.05


def rogan_gladen(p: float, q0: float, q1: float, n: float, m0: float, m1: float) -> Estimate | None:
    """The Rogan-Gladen rate (p + q0 - 1) / (q0 + q1 - 1) with Lang and Reiczigel's 95% interval, within [0, 1].

    `p` is the judge's rate on `n` items. Its specificity `q0` was measured on `m0` labels and its sensitivity `q1`
    on `m1`, apart from those items. The result is None when q0 + q1 is not clearly above 1, or when no rate in
    [0, 1] could have given `p`. Raises ValueError for a share outside [0, 1] or a negative size.
    """
    read_numbers([p, q0, q1], "p, q0 and q1")
    read_numbers([n, m0, m1], "n, m0 and m1", bounds=(0, math.inf))
    (specificity, v0), (sensitivity, v1) = _smooth(q0, m0), _smooth(q1, m1)
    skill = specificity + sensitivity - 1
    if min(n, m0, m1) == 0 or q0 + q1 <= 1 or skill <= Z * math.sqrt(v0 + v1):
        return None
    judged, judged_variance = _smooth(p, n, Z**2 / 2)
    rate = (judged + specificity - 1) / skill
    centre = rate + 2 * Z**2 * (rate * v1 - (1 - rate) * v0)
    half = Z * math.sqrt(judged_variance + (1 - rate) ** 2 * v0 + rate**2 * v1) / skill
    low, high = max(0.0, centre - half), min(1.0, centre + half)
    if low >= high:
        return None
    return enclose(min(1.0, max(0.0, (p + q0 - 1) / (q0 + q1 - 1))), low, high)


def spot_check(
    sample: StratifiedSample, scores: ArrayLike, *, q0: float, q1: float, m0: float, m1: float
) -> SpotCheck | None:
    """Test borrowed q0 and q1 against a new batch's drawn labels; None until those support a rate.

    Three things must fit: the judge's rate that the borrowed figures predict from people's rate, q1, and q0.
    """
    judged = read_numbers(scores, "scores", size=len(sample.values))
    rate = estimate_mean(sample)
    if rate is None:
        return None
    people, people_variance = rate.value, sample.tally().variance()
    gap = float(judged.mean()) - (q1 * people + (1 - q0) * (1 - people))
    variance = (
        (q0 + q1 - 1) ** 2 * (people_variance + sample.unlabelled_share**2 / 4)
        + people**2 * _smooth(q1, m1)[1]
        + (1 - people) ** 2 * _smooth(q0, m0)[1]
        + _smooth(float(judged.mean()), effective_size(judged, sample.clusters))[1]
    )
    found = judge_accuracy(sample, judged)
    p_value = min(
        _two_sided(gap, variance) / _RATE_PART,
        _test_class(found.q1, q1, m1) / _CLASS_PART,
        _test_class(found.q0, q0, m0) / _CLASS_PART,
    )
    return SpotCheck(min(1.0, p_value))


def _test_class(found: Estimate | None, borrowed: float, size: float) -> float:
    if found is None:
        return 1.0
    margin = found.high - found.value if borrowed > found.value else found.value - found.low
    return _two_sided(found.value - borrowed, (margin / Z) ** 2 + _smooth(borrowed, size)[1])


def _smooth(share: float, size: float, pseudo: float = 1.0) -> tuple[float, float]:
    """A share and its variance after adding pseudo-observations of each kind."""
    smoothed = (size * share + pseudo) / (size + 2 * pseudo)
    return smoothed, smoothed * (1 - smoothed) / (size + 2 * pseudo)


def _two_sided(gap: float, variance: float) -> float:
    return 2 * float(special.ndtr(-abs(gap) / math.sqrt(variance)))
