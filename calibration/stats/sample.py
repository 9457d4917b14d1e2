"""A stratified sample: which items have a value, and how many items each of those stands for."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Codes, Floats, Keys, add_up, encode, read_numbers
from calibration.stats.clustering import cluster_variance, read_clusters
from calibration.stats.tally import Tally

MAX_UNLABELLED_SHARE = 0.10


@dataclass(frozen=True)
class Sample:
    """Per item: its stratum's number, its value or NaN, and its prompt's number. `keys` names the strata."""

    strata: Codes
    values: Floats
    clusters: Codes | None
    keys: list[Hashable]

    @cached_property
    def labelled(self) -> Codes:
        """The indexes of the items that have a value."""
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.strata, minlength=len(self.keys)).astype(np.float64)

    @cached_property
    def counts(self) -> Floats:
        return self.sum_by_stratum(np.ones(len(self.labelled)))

    @cached_property
    def weights(self) -> Floats:
        """Items per label in its stratum, for each labelled item."""
        return (self.sizes / np.maximum(self.counts, 1))[self.strata[self.labelled]]

    @property
    def unlabelled_share(self) -> float:
        """The share of items whose stratum has no label."""
        return float(self.sizes[self.counts == 0].sum()) / len(self.strata) if len(self.strata) else 1.0

    @property
    def is_usable(self) -> bool:
        return self.unlabelled_share <= MAX_UNLABELLED_SHARE

    def sum_by_stratum(self, observed: Floats) -> Floats:
        """Add up a quantity that is given for each labelled item."""
        return add_up(self.strata[self.labelled], observed, len(self.keys))

    def impute(self, observed: Floats) -> Floats:
        """For every item, a stand-in for a quantity that is given for each labelled item.

        It is the stratum's mean, plus the weighted residual where there is one. So the stand-ins of any set of
        items add up to an estimate of that set's total, and with every item labelled they are the quantity itself.
        """
        overall = float(self.weights @ observed / self.weights.sum()) if len(observed) else 0.0
        means = np.where(self.counts > 0, self.sum_by_stratum(observed) / np.maximum(self.counts, 1), overall)
        imputed: Floats = means[self.strata]
        imputed[self.labelled] += self.weights * (observed - imputed[self.labelled])
        return imputed

    def cluster_variance(self, observed: Floats) -> float:
        """What shared prompts add to the variance of the estimated total of a quantity on the scale of a label."""
        if self.clusters is None or not len(observed):
            return 0.0
        imputed = self.impute(observed)
        mean = float(imputed.mean())
        return cluster_variance(imputed - mean, self.clusters, float(self.weights @ (observed - mean) ** 2))

    def tally(self, *, labelled_only: bool = True) -> Tally:
        """The sums per stratum, by default leaving out strata that have no label."""
        observed = self.values[self.labelled]
        kept = self.counts > 0 if labelled_only else self.sizes > 0
        return Tally(
            sizes=self.sizes[kept],
            counts=self.counts[kept],
            sums=self.sum_by_stratum(observed)[kept],
            squares=self.sum_by_stratum(observed**2)[kept],
            cluster_variance=self.cluster_variance(observed) / max(len(self.strata), 1) ** 2,
        )

    def with_values(self, values: Floats) -> "Sample":
        return Sample(self.strata, values, self.clusters, self.keys)

    def select(self, items: Codes) -> "Sample":
        """The part of the sample at these indexes; itself a stratified sample if labels played no part in choosing."""
        clusters = None if self.clusters is None else read_clusters(self.clusters[items], len(items))
        return Sample(self.strata[items], self.values[items], clusters, self.keys)


def read_sample(
    strata: Keys, labels: ArrayLike, clusters: Keys | None = None, bounds: tuple[float, float] = (0.0, 1.0)
) -> Sample:
    """Check per-item strata, labels (NaN where there is none) and prompts."""
    codes, keys = encode(strata, "strata")
    values = read_numbers(labels, "labels", size=len(codes), bounds=bounds, missing=True)
    return Sample(codes, values, read_clusters(clusters, len(codes)), keys)
