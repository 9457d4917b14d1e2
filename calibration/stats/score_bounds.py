"""Wilson's idea for any stratified values in [0, 1]: take the standard error at the bound, not at the estimate.

Labels that are nearly all alike have almost no variance of their own. The likeliest population with a lower mean does,
because it holds items at 0 that the sample missed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.stats.arrays import Floats

_NEWTON_STEPS = 5
_TINY = 1e-12
# Each round tries this many pulls, evenly spaced in their logarithm, and the next round looks between two of them.
_STEPS = np.linspace(0.0, 1.0, 36)
_ROUNDS = 2
_WEAKEST_PULL, _STRONGEST_PULL_PER_ITEM = 0.01, 1000.0


@dataclass(frozen=True)
class Histogram:
    """How often each value was seen in each stratum. A stratum whose value is known has a label for every item."""

    sizes: Floats  # items per stratum
    counts: Floats  # labels: a row per stratum, and a column per value
    values: Floats

    @cached_property
    def items(self) -> float:
        return float(self.sizes.sum())

    @cached_property
    def shares(self) -> Floats:
        return self.sizes / self.items

    @cached_property
    def labels(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def frequencies(self) -> Floats:
        return self.counts / self.labels[:, None]

    @cached_property
    def means(self) -> Floats:
        return self.frequencies @ self.values

    @cached_property
    def mean(self) -> float:
        return float(self.shares @ self.means)

    @cached_property
    def scatter(self) -> Floats:
        """The variance of each stratum's labels."""
        return np.maximum(self.frequencies @ self.values**2 - self.means**2, 0.0)

    @cached_property
    def shortfall(self) -> float:
        """What the mean's variance lacks because labels lie closer to their own mean than to their stratum's.

        A single label shows no spread at all, so it takes that of all the strata that were sampled.
        """
        unseen = 1 - self.labels / self.sizes
        sampled = self.shares * (unseen > 0)
        if not sampled.any():
            return 0.0
        centre = sampled @ self.means / sampled.sum()
        overall = sampled @ (self.scatter + (self.means - centre) ** 2) / sampled.sum()
        lacking = np.where(self.labels > 1, self.scatter / np.maximum(self.labels - 1, 1), overall)
        return float((self.shares**2 * unseen / self.labels) @ lacking)

    def variance(self) -> float:
        """Of the mean, from the choice of labels and the choice of items, if the population is like the sample."""
        between = self.shares @ (self.means - self.mean) ** 2 / self.items
        return float(self.shares**2 @ (self.scatter / self.labels) + between) + self.shortfall


def reach_down(histogram: Histogram, z: float) -> float:
    """How far under the sample's mean a population's can be, before the sample is `z` of its standard errors off."""
    weakest, strongest = _WEAKEST_PULL, _STRONGEST_PULL_PER_ITEM * histogram.items
    for _ in range(_ROUNDS):
        pulls = weakest * (strongest / weakest) ** _STEPS
        means, variances = _pull_population(histogram, pulls)
        drops = np.maximum(histogram.mean - means, 0.0)
        # Squared errors per unit of drop: unlike the errors themselves, they grow evenly from a sample with no spread.
        excess = drops - z**2 * (variances + _TINY) / np.maximum(drops, _TINY)
        if not (excess > 0).any():
            return histogram.mean
        beyond = max(int((excess > 0).argmax()), 1)
        weakest, strongest = pulls[beyond - 1], pulls[beyond]
    # Between two such close populations the variance is linear in the drop, which leaves a quadratic.
    near, far = drops[beyond - 1 : beyond + 1]
    slope = z**2 * (variances[beyond] - variances[beyond - 1]) / max(far - near, _TINY)
    level = z**2 * variances[beyond - 1] - slope * near
    return float(np.clip(slope / 2 + np.sqrt(max(slope**2 / 4 + level, 0.0)), near, far))


def _pull_population(histogram: Histogram, pulls: Floats) -> tuple[Floats, Floats]:
    """For each pull toward 0: the population's mean, and the variance of a sample's mean from that population.

    The values within each stratum give way first, the more so the more items a label stands for. Then the strata's
    shares do, since the items are a sample too.
    """
    per_label = histogram.shares / histogram.labels
    chances = _tilt(histogram.frequencies, histogram.values, pulls[:, None, None] * per_label[:, None])
    means = chances @ histogram.values
    within = np.maximum(chances @ histogram.values**2 - means**2, 0.0)
    shares = _tilt(histogram.shares, means, pulls[:, None] / histogram.items)
    mean = (shares * means).sum(axis=1)
    between = np.maximum((shares * means**2).sum(axis=1) - mean**2, 0.0)
    return mean, (shares * within) @ per_label + between / histogram.items + histogram.shortfall


def _tilt(frequencies: Floats, values: Floats, pull: Floats) -> Floats:
    """The chances, along the last axis, that maximise the mean log likelihood less `pull` times the mean value.

    They are frequency / (offset + pull * value). If they add up to under 1 with no offset, the rest lies at 0.
    """
    costs = pull * values
    offset = np.maximum(1 - (frequencies * costs).sum(axis=-1, keepdims=True), _TINY)
    for _ in range(_NEWTON_STEPS):
        # The reciprocal of the total is concave in the offset, so Newton's method climbs to it without overshooting.
        divisors = offset + costs
        chances = frequencies / divisors
        total = chances.sum(axis=-1, keepdims=True)
        offset = np.maximum(offset + total * (total - 1) / (chances / divisors).sum(axis=-1, keepdims=True), _TINY)
    chances = frequencies / (offset + costs)
    return np.asarray(chances / np.maximum(chances.sum(axis=-1, keepdims=True), 1.0))
