"""The estimator's input: the one value that the estimate, the plan, the gate and the exports all take."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Codes, Flags, Floats, Keys, add_up, encode, read_features, read_numbers
from calibration.stats.clustering import cluster_variance, read_clusters
from calibration.stats.features import standardise
from calibration.stats.graded import GradedTally, is_graded
from calibration.stats.tally import Tally

MAX_UNLABELLED_SHARE = 0.10
MAX_UNSURE_SHARE = 0.05
_LEAST_CERTAIN = 5  # Fewer labels than this may all be ties by chance.


@dataclass(frozen=True)
class StratifiedSample:
    """Per item: its stratum's number, its value or NaN, and its prompt's number. `keys` names the strata."""

    strata: Codes
    values: Floats
    clusters: Codes | None
    keys: list[Hashable]
    unsure: Flags  # drawn, and nobody could tell or it was skipped
    predictors: Floats | None = None  # a row per item, standardised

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

    @cached_property
    def certain(self) -> Flags:
        """The items of strata that are all ties, as equal answers are. They tell nothing of the other strata."""
        ties = self.sum_by_stratum((self.values[self.labelled] == 0.5) * 1.0)
        return ((ties == self.sizes) & (ties >= _LEAST_CERTAIN))[self.strata]

    @cached_property
    def is_graded(self) -> bool:
        return is_graded(self.values[self.labelled])

    @cached_property
    def evidence(self) -> int:
        """The labels outside those strata."""
        return len(self.labelled) - int(self.certain.sum())

    @property
    def unlabelled_share(self) -> float:
        """The share of items whose stratum has no label."""
        return float(self.sizes[self.counts == 0].sum()) / len(self.strata) if len(self.strata) else 1.0

    @property
    def is_usable(self) -> bool:
        """Certain ties are no reason to excuse a gap in the labels of the other items."""
        others = 1 - int(self.certain.sum()) / max(len(self.strata), 1)
        return self.unlabelled_share <= MAX_UNLABELLED_SHARE * others

    @property
    def is_too_unsure(self) -> bool:
        """Whether over 5% of the drawn items are "cannot tell": too many to assume that they are like the rest."""
        return bool(self.unsure.sum() > MAX_UNSURE_SHARE * (self.unsure.sum() + self.evidence))

    @property
    def open_items(self) -> int:
        """The most labels that people could give."""
        return int((~self.certain).sum())

    @property
    def drawn(self) -> Flags:
        """The items that people were asked about, whether or not they could tell."""
        return (self.unsure | ~np.isnan(self.values)) & ~self.certain

    def extremes(self, *, strict: bool = False) -> tuple["StratifiedSample", ...]:
        """The sample with its unsure items all 0, and with them all 1; or just itself where that is not called for."""
        if not (self.unsure.any() if strict else self.is_too_unsure):
            return (self,)
        told = np.zeros_like(self.unsure)
        return tuple(replace(self, values=np.where(self.unsure, end, self.values), unsure=told) for end in (0.0, 1.0))

    def without_labels(self, items: Flags) -> "StratifiedSample":
        """As if those items had not been drawn yet."""
        return replace(self, values=np.where(items, np.nan, self.values), unsure=self.unsure & ~items)

    def item_weights(self) -> Floats:
        """For each item, how many items its label stands for; 0 where it has none."""
        per_item = np.zeros(len(self.values))
        per_item[self.labelled] = self.weights
        return per_item

    def unlabelled_strata(self) -> dict[Hashable, float]:
        """The strata that have no label, largest first, each with its share of the items."""
        largest = (at for at in np.argsort(-self.sizes, kind="stable") if self.sizes[at] and not self.counts[at])
        return {self.keys[at]: float(self.sizes[at]) / len(self.values) for at in largest}

    def sum_by_stratum(self, observed: Floats) -> Floats:
        """Add up a quantity that is given for each labelled item."""
        return add_up(self.strata[self.labelled], observed, len(self.keys))

    def impute_means(self, observed: Floats) -> Floats:
        """For every item, its stratum's mean of a quantity that is given for each labelled item."""
        overall = float(self.weights @ observed / self.weights.sum()) if len(observed) else 0.0
        means: Floats = np.where(self.counts > 0, self.sum_by_stratum(observed) / np.maximum(self.counts, 1), overall)
        return means[self.strata]

    def impute(self, observed: Floats) -> Floats:
        """For every item, a stand-in for a quantity that is given for each labelled item.

        It is the stratum's mean, plus the weighted residual where there is one. So the stand-ins of any set of
        items add up to an estimate of that set's total, and with every item labelled they are the quantity itself.
        """
        imputed = self.impute_means(observed)
        imputed[self.labelled] += self.weights * (observed - imputed[self.labelled])
        return imputed

    def cluster_variance(self, observed: Floats) -> float:
        """What shared prompts add to the variance of the estimated total of a quantity on the scale of a label."""
        if self.clusters is None or not len(observed):
            return 0.0
        imputed = self.impute(observed)
        mean = float(imputed.mean())
        return cluster_variance(imputed - mean, self.clusters, float(self.weights @ (observed - mean) ** 2))

    def tally(self, kept: Flags | None = None) -> Tally:
        """The sums of the strata that are `kept`: by default, those that have a label."""
        observed = self.values[self.labelled]
        kept = self.counts > 0 if kept is None else kept
        return (GradedTally if self.is_graded else Tally)(
            sizes=self.sizes[kept],
            counts=self.counts[kept],
            sums=self.sum_by_stratum(observed)[kept],
            squares=self.sum_by_stratum(observed**2)[kept],
            cluster_variance=self.cluster_variance(observed) / max(len(self.strata), 1) ** 2,
            certain=float(kept[self.strata[self.certain]].sum()),
        )

    def with_values(self, values: Floats) -> "StratifiedSample":
        """The same items and strata for another quantity, which the unsure marks and predictors are not about."""
        return StratifiedSample(self.strata, values, self.clusters, self.keys, np.zeros(len(values), bool))

    def select(self, items: Codes | Flags) -> "StratifiedSample":
        """A part of the sample; itself a stratified sample if labels played no part in choosing."""
        strata = self.strata[items]
        clusters = None if self.clusters is None else read_clusters(self.clusters[items], len(strata))
        predictors = None if self.predictors is None else standardise(self.predictors[items].T, strata)
        return StratifiedSample(strata, self.values[items], clusters, self.keys, self.unsure[items], predictors)


def read_sample(
    strata: Keys,
    labels: ArrayLike,
    clusters: Keys | None = None,
    unsure: ArrayLike | None = None,
    predictors: ArrayLike | None = None,
) -> StratifiedSample:
    """Check the arrays that `corrected_rate` describes."""
    codes, keys = encode(strata, "strata")
    size = len(codes)
    values = read_numbers(labels, "labels", size=size, missing=True)
    marked = np.zeros(size, bool) if unsure is None else read_numbers(unsure, "unsure", size=size) > 0
    features = None if predictors is None else standardise(read_features(predictors, "predictors", size).T, codes)
    return StratifiedSample(codes, values, read_clusters(clusters, size), keys, marked & np.isnan(values), features)
