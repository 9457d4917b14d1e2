"""Labels summed per stratum, and the interval that follows from those sums alone."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibration.stats.arrays import Floats

# For the interval only, a stratum gets this many labels of 0 and as many of 1: its share of the first figure, plus
# the second. Without them, unanimous labels would claim certainty.
_PSEUDO_SHARED = 0.75
_PSEUDO_EACH = 0.02


@dataclass(frozen=True)
class Tally:
    """Per stratum: its items, its labels, and the sum and sum of squares of those labels, which lie in [0, 1]."""

    sizes: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    cluster_variance: float = 0.0

    @property
    def shares(self) -> Floats:
        return self.sizes / float(self.sizes.sum())

    @property
    def pseudo_labels(self) -> Floats:
        return _PSEUDO_SHARED * self.shares + _PSEUDO_EACH

    def mean(self) -> float:
        """The stratified mean. Every stratum must have a label."""
        return min(1.0, float((self.sizes / self.counts) @ self.sums / self.sizes.sum()))

    def smooth(self, pseudo: Floats | float) -> tuple[Floats, Floats]:
        """Each stratum's mean and variance after adding pseudo-labels of 0 and of 1."""
        counts = self.counts + 2 * pseudo
        means = (self.sums + pseudo) / counts
        return means, np.maximum((self.squares + pseudo) / counts - means**2, 0.0)

    def moments(self) -> tuple[float, float]:
        """The centre and the variance that the interval is built from."""
        centre, variance = self._moments(1.0)
        if self.cluster_variance:
            return self._moments(1 + self.cluster_variance / variance)
        return centre, variance

    def interval(self) -> tuple[float, float]:
        """The central 95% of the Beta distribution with that centre and variance."""
        centre, variance = self.moments()
        size = max(centre * (1 - centre) / variance - 1, 1.0)
        low, high = special.betaincinv(centre * size, (1 - centre) * size, [0.025, 0.975])
        return float(low), float(high)

    def _moments(self, design_effect: float) -> tuple[float, float]:
        # Where a label is worth 1/d of an independent one, a pseudo-label has to weigh d labels.
        pseudo = self.pseudo_labels * design_effect
        means, variances = self.smooth(pseudo)
        shares = self.shares
        centre = float(shares @ means)
        within = shares**2 @ (variances / (self.counts + 2 * pseudo))
        between = shares @ (means - centre) ** 2 / self.sizes.sum()
        return centre, float(within + between) * design_effect
