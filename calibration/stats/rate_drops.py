"""Whether a judge's result has fallen below those before it, and whether people's labels agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate

# How far periods may differ beyond chance, on the arcsine scale, where 0.01 is a point at a rate of one half.
_SPREADS = np.array([0.0, *np.geomspace(0.003, 0.25, 13)])
_USUAL_SPREAD = 0.012
PERIODS_KEPT = 28
_VERSIONS_KEPT = 5
# The test's level is the first plus the second over the number of earlier periods. Few periods give it little power.
_PERIOD_LEVEL, _EARLY_LEVEL = 0.002, 0.012
_LAST_VERSION_LEVEL, _EARLIER_VERSIONS_LEVEL = 0.007, 0.003

Confirmation = Literal["confirmed", "denied", "open"]


@dataclass(frozen=True)
class Level:
    """A mean of scores in [0, 1], and how many independent passes or fails it is worth."""

    value: float
    size: float

    @property
    def angle(self) -> float:
        """Anscombe's transform, whose variance does not depend on the rate."""
        return math.asin(math.sqrt((self.value * self.size + 3 / 8) / (self.size + 3 / 4)))

    @property
    def variance(self) -> float:
        return 1 / (4 * self.size + 2)


@dataclass(frozen=True)
class Fall:
    before: float  # what was to be expected
    count: int  # how many of the earlier levels that rests on


def find_period_fall(now: Level, earlier: Sequence[Level], weekdays: Sequence[int]) -> Fall | None:
    """`weekdays` has the present period's first, and then those of `earlier`.

    A period's angle is a mean, plus its weekday's effect, plus its own, plus sampling error. The spreads of the two
    effects are unknown, so the chance of so low a value is averaged over their posterior.
    """
    if not earlier:
        return None
    angles, variances = np.array([(each.angle, each.variance) for each in earlier]).T
    days = sorted(set(weekdays[1:]))
    members = np.equal.outer(weekdays[1:], days) * 1.0
    own, weekly = (each.reshape(-1, 1) for each in np.meshgrid(_SPREADS**2, _SPREADS**2))
    precisions = 1 / (variances + own)
    day_precisions = precisions @ members
    day_means = (precisions * angles) @ members / day_precisions
    between = 1 / day_precisions + weekly
    precision = (1 / between).sum(1, keepdims=True)
    mean = (day_means / between).sum(1, keepdims=True) / precision
    deviance = (
        (precisions * (angles - day_means @ members.T) ** 2 - np.log(precisions)).sum(1)
        + ((day_means - mean) ** 2 / between + np.log(between * day_precisions)).sum(1)
        + np.log(precision[:, 0])
    )
    posterior = special.softmax(np.log(np.outer(_PRIOR, _PRIOR).ravel()) - deviance / 2)
    # How far the same weekday's earlier periods pull the expectation their way.
    pull = weekly / between * np.equal(days, weekdays[0])
    rest = 1 - pull.sum(1, keepdims=True)
    shares = ((pull + rest / between / precision) / day_precisions) @ members.T * precisions
    variance = (rest**2 / precision + rest * weekly + own)[:, 0] + now.variance
    p_value = float(posterior @ special.ndtr((now.angle - shares @ angles) / np.sqrt(variance)))
    return _keep_if(p_value < _PERIOD_LEVEL + _EARLY_LEVEL / len(earlier), earlier, posterior @ shares)


def _weigh_spreads() -> Floats:
    """Half a Student's t with three degrees of freedom: mostly small, but a few periods can show that they are not."""
    return np.diff(special.stdtr(3, np.array([0, *(_SPREADS[1:] + _SPREADS[:-1]) / 2, np.inf]) / _USUAL_SPREAD))


_PRIOR = _weigh_spreads()


def find_version_fall(now: Level, earlier: Sequence[Level]) -> Fall | None:
    """Against the last version, which comes first, and against the last few together, which shows a slow slide.

    Two versions differ by design, so only chance is allowed for.
    """
    for count, level in ((1, _LAST_VERSION_LEVEL), (_VERSIONS_KEPT, _EARLIER_VERSIONS_LEVEL)) if earlier else ():
        angles, variances = np.array([(each.angle, each.variance) for each in earlier[:count]]).T
        precision = float((1 / variances).sum())
        weights = 1 / variances / precision
        p_value = float(special.ndtr((now.angle - weights @ angles) / math.sqrt(now.variance + 1 / precision)))
        if fall := _keep_if(p_value < level, earlier[:count], weights):
            return fall
    return None


def _keep_if(is_clear: bool, earlier: Sequence[Level], weights: Floats) -> Fall | None:
    return Fall(float(weights @ [each.value for each in earlier]), len(earlier)) if is_clear else None


def subtract_earlier(now: Estimate, earlier: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """`now` minus the weighted mean of independent estimates. On each side, their intervals add up in squares."""
    shares = np.array(weights) / sum(weights)
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in earlier]).T
    change = now.value - float(shares @ values)
    down = math.hypot(now.value - now.low, *(shares * (highs - values)))
    up = math.hypot(now.high - now.value, *(shares * (values - lows)))
    return Estimate(change, change - down, change + up)


def hold_against_people(change: Estimate, judged_change: float) -> Confirmation:
    """People confirm a fall that their labels show, and deny one if those rule out a fall as large as the judge's."""
    if change.high < 0:
        return "confirmed"
    return "denied" if change.low > judged_change else "open"
