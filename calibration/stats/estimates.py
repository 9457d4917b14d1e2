"""An estimate with its 95% interval, and intervals for shares that are known for every item."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Floats, Keys, read_numbers
from calibration.stats.clustering import Z, cluster_variance, read_clusters

_PSEUDO_ITEMS = Z**2 / 2


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def enclose(value: float, low: float, high: float) -> Estimate:
    """An estimate of plain floats whose interval is stretched, if need be, to hold its value."""
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def allow_for_unknown(rate: Estimate, share: float) -> Estimate:
    """Widen the interval to hold whatever the rate is on that share of the items."""
    return enclose(rate.value, rate.low * (1 - share), rate.high + (1 - rate.high) * share)


def rescale(share: Estimate, low: float, high: float) -> Estimate:
    """Map an estimate on [0, 1] to [low, high]."""
    span = high - low
    return Estimate(low + span * share.value, low + span * share.low, low + span * share.high)


def share_interval(share: float, size: float) -> Estimate:
    """Wilson's interval for a share with a positive, possibly fractional, sample size."""
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    half = Z * math.sqrt(size * share * (1 - share) + Z**2 / 4) / (size + Z**2)
    return enclose(share, max(0.0, centre - half), min(1.0, centre + half))


def wilson(successes: float, n: float) -> Estimate | None:
    """The share of successes among independent trials; None without trials."""
    if not 0 <= successes <= n < math.inf:
        raise ValueError("successes must be between 0 and n.")
    return share_interval(successes / n, n) if n else None


def mean_rate(scores: ArrayLike, clusters: Keys | None = None) -> Estimate | None:
    """The mean of scores in [0, 1]; Wilson's interval when they are all 0 or 1 and independent."""
    values = read_numbers(scores, "scores")
    return ratio(values, np.ones(len(values)), clusters)


def ratio(numerators: ArrayLike, denominators: ArrayLike, clusters: Keys | None = None) -> Estimate | None:
    """Sum of numerators over sum of denominators, where each item gives a part and its whole."""
    parts = read_numbers(numerators, "numerators", bounds=(0, math.inf))
    wholes = read_numbers(denominators, "denominators", size=len(parts), bounds=(0, math.inf))
    if (parts > wholes * (1 + 1e-9)).any():
        raise ValueError("No numerator may exceed its denominator.")
    if not wholes.any():
        return None
    return share_interval(*_share_and_size(parts, wholes, clusters))


def effective_size(scores: ArrayLike, clusters: Keys | None = None) -> float:
    """How many independent pass/fail items would pin down the mean of these scores equally well."""
    values = read_numbers(scores, "scores")
    return _share_and_size(values, np.ones(len(values)), clusters)[1] if len(values) else 0.0


def _share_and_size(parts: Floats, wholes: Floats, clusters: Keys | None) -> tuple[float, float]:
    share = min(1.0, float(parts.sum() / wholes.sum()))
    # In units of a typical item's weight, the weights add up to Kish's effective size.
    unit = float(wholes @ wholes / wholes.sum())
    size = float(wholes.sum()) / unit
    influence = (parts - share * wholes) / unit
    scatter = float(influence @ influence)
    # Ties make scores vary less than coin flips. Pseudo-items at 0 and 1 stop a run of ties from claiming certainty.
    padded_size = size + 2 * _PSEUDO_ITEMS
    centre = (share * size + _PSEUDO_ITEMS) / padded_size
    padded = scatter + size * (share - centre) ** 2 + _PSEUDO_ITEMS * (centre**2 + (1 - centre) ** 2)
    gain = centre * (1 - centre) * padded_size / padded
    codes = read_clusters(clusters, len(parts))
    if codes is not None and not wholes.all():
        codes, influence = read_clusters(codes[wholes > 0], int(np.count_nonzero(wholes))), influence[wholes > 0]
    design_effect = 1 + cluster_variance(influence, codes, scatter) / (scatter + 1)
    return share, size * gain / design_effect
