"""The interval for labels that are grades on a scale, which vary far less than wins and losses do."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibration.stats.arrays import Floats
from calibration.stats.clustering import Z
from calibration.stats.estimates import share_interval
from calibration.stats.tally import Tally

_GRADED_SHARE = 0.2
# A stratum's variance is pulled toward that of all strata as if by this many labels.
_SHARED_LABELS = 10.0


def is_graded(labels: Floats) -> bool:
    """Whether over a fifth of the labels are something other than 0, a half and 1."""
    return bool(np.count_nonzero(np.abs(2 * labels - np.round(2 * labels)) > 1e-9) > _GRADED_SHARE * len(labels))


def graded_interval(mean: float, variance: float, size: float, freedom: float, z: float = Z) -> tuple[float, float]:
    """Wilson's interval at the labels' own variance, with Student's t. `size` is their effective number.

    It also reaches as far as the items at either end of the scale that so many labels could all have missed.
    """
    tail = float(special.ndtr(-z))
    scaled = max(variance, 1e-12) * (float(special.stdtrit(max(freedom, 1.0), tail)) / Z) ** 2
    found, missed = share_interval(mean, max(mean * (1 - mean), 1e-9) / scaled), 1 - tail ** (1 / max(size, 1e-9))
    return min(found.low, mean * (1 - missed)), max(found.high, mean + (1 - mean) * missed)


@dataclass(frozen=True)
class GradedTally(Tally):
    """Pseudo-labels of 0 and 1 would swamp such labels, so the strata lend each other their spread instead."""

    @property
    def freedom(self) -> float:
        return float(np.maximum(self.counts - 1, 0).sum())

    def smooth(self, pseudo: Floats | float) -> tuple[Floats, Floats]:
        overall = float(self.sums.sum() / self.counts.sum()) if self.counts.any() else 0.5
        means = np.divide(self.sums, self.counts, out=np.full(len(self.sizes), overall), where=self.counts > 0)
        scatter = np.maximum(self.squares - self.counts * means**2, 0.0)
        shared = max(float(scatter.sum()) / self.freedom, 1e-9) if self.freedom else overall * (1 - overall) + 1e-9
        return means, (scatter + _SHARED_LABELS * shared) / (np.maximum(self.counts - 1, 0) + _SHARED_LABELS)

    def label_variance(self) -> float:
        return float(self.shares**2 @ (self.smooth(0)[1] / np.maximum(self.counts, 0.5)))

    def variance_doubts(self) -> Floats:
        return 2 * self.smooth(0)[1] ** 2 / (self.counts + 2)

    def interval(self, z: float = Z) -> tuple[float, float]:
        variance = self.variance()
        size = (1 - self.cluster_variance / variance) / float(self.shares**2 @ (1 / np.maximum(self.counts, 0.5)))
        mean = min(1.0, float(self.shares @ self.smooth(0)[0]))
        return graded_interval(mean, variance, size, min(self.freedom, size), z)
