"""Labels summed per stratum, and the interval that follows from those sums alone."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibration.stats.arrays import Floats
from calibration.stats.clustering import Z

# A stratum's bounds are quantiles of a Beta with this prior count on each side, a little more than Jeffreys's half.
_PRIOR = 0.6
# A small sample's rate moves in big steps, which leave gaps in coverage. Each bound is pushed outward by a further
# count of this figure over the number of labels, up to the whole count of an exact interval.
_STEP_ALLOWANCE = 6.0


@dataclass(frozen=True)
class Tally:
    """Per stratum: its items, its labels, and the sum and sum of squares of those labels, which lie in [0, 1].

    `explained` is the variance between items that predictors have taken out of those squares.
    """

    sizes: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    cluster_variance: float = 0.0
    explained: float = 0.0
    certain: float = 0.0  # of the labels, those in strata that are all ties

    @property
    def shares(self) -> Floats:
        return self.sizes / float(self.sizes.sum())

    @property
    def pseudo_labels(self) -> Floats:
        """Labels of 0, and as many of 1, that keep a variance above 0 while hardly moving the mean."""
        return 0.75 * self.shares + 0.02

    def mean(self) -> float:
        """The stratified mean. Every stratum must have a label."""
        return min(1.0, float(self.sizes @ (self.sums / self.counts) / self.sizes.sum()))

    def smooth(self, pseudo: Floats | float) -> tuple[Floats, Floats]:
        """Each stratum's mean and variance after adding pseudo-labels of 0 and of 1."""
        counts = self.counts + 2 * pseudo
        means = (self.sums + pseudo) / counts
        return means, np.maximum((self.squares + pseudo) / counts - means**2, 0.0)

    def label_variance(self) -> float:
        """The part of the stratified mean's variance that more labels reduce."""
        return float(self.shares**2 @ (self.smooth(self.pseudo_labels)[1] / (self.counts + 2 * self.pseudo_labels)))

    def variance(self) -> float:
        """Of the stratified mean: from the choice of labels, the choice of items, and shared prompts."""
        return self.label_variance() + self._between(self.smooth(self.pseudo_labels)[0]) + self.cluster_variance

    def variance_doubts(self) -> Floats:
        """For each stratum, the variance of its estimated variance."""
        means, variances = self.smooth(1.0)
        return variances * ((1 - 2 * means) ** 2 + variances / (self.counts + 2)) / (self.counts + 2)

    def interval(self, z: float = Z) -> tuple[float, float]:
        """Add up, in squares, how far each stratum's own interval reaches on each side."""
        shares = self.shares
        means = np.clip(np.divide(self.sums, self.counts, out=np.full(len(shares), 0.5), where=self.counts > 0), 0, 1)
        design_effect = 1 / (1 - self.cluster_variance / self.variance())
        # Ties and predictors make labels vary less than coin flips, so that each is worth more than one.
        # Predictors start at 50 labels and are tested on labels left out of their fit, so they need less caution.
        smoothed, variances = self.smooth(0.5 if self.explained else 1.0)
        trials = self.counts * smoothed * (1 - smoothed) / variances / design_effect
        outer = min(1.0, _PRIOR + _STEP_ALLOWANCE / max(float(self.counts.sum()) - self.certain, 1.0))
        rates = np.array([means, 1 - means])
        reaches = np.maximum(
            rates - special.betaincinv(rates * trials + _PRIOR, (1 - rates) * trials + outer, special.ndtr(-z)), 0
        )
        within = np.maximum(reaches**2 @ shares**2, z**2 * design_effect * self._variance_floor(means))
        down, up = np.sqrt(within + z**2 * design_effect * self._between(means)).tolist()
        centre = float(shares @ means)
        return max(0.0, centre - down), min(1.0, centre + up)

    def _between(self, means: Floats) -> float:
        return float(self.shares @ (means - self.shares @ means) ** 2 + self.explained) / float(self.sizes.sum())

    def _variance_floor(self, means: Floats) -> float:
        """The unbiased variance within strata, in full from six equal strata up and fading out as they become fewer.

        A sum over many strata is less skewed than each of them, so their own reaches would fall short on one side.
        """
        shares = self.shares
        squares = np.maximum(self.squares / np.maximum(self.counts, 1), means**2)
        overall = shares @ squares - (shares @ means) ** 2
        variances = np.where(self.counts > 1, (squares - means**2) / np.maximum(self.counts - 1, 1), overall)
        return float(shares**2 @ variances * min(1.0, 1.2 * (1 - float(shares @ shares))))
