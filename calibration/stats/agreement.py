"""How far raters, people or judges, agree with each other."""

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Codes, Floats, Keys, add_up, encode
from calibration.stats.estimates import Estimate, mean_rate


def krippendorff_alpha(items: Keys, labels: Keys) -> float | None:
    """Nominal alpha from one entry per rating: the item rated and the label given. A missing rating has no entry.

    None when no item has two ratings, or when all of those ratings are the same.
    """
    units, _ = encode(items, "items")
    values, _ = encode(labels, "labels", size=len(units))
    ratings, agreeing = _count_pairs(units, values)
    shared = ratings > 1
    totals = np.bincount(values[shared[units]]).astype(np.float64)
    if np.count_nonzero(totals) < 2:
        return None
    count = totals.sum()
    observed = count - (agreeing[shared] / (ratings[shared] - 1)).sum()
    expected = (count**2 - totals @ totals) / (count - 1)
    return float(1 - observed / expected)


def ordinal_alpha(items: Keys, labels: ArrayLike) -> float | None:
    """Alpha for labels that have an order: two differ by the square of how many ratings lie between them."""
    units, _ = encode(items, "items")
    shared = (np.bincount(units) > 1)[units]
    _values, codes, counts = np.unique(np.asarray(labels, float)[shared], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return None
    units, ranks = units[shared], (np.cumsum(counts) - counts / 2)[codes]
    ratings = np.bincount(units)[units]
    within = (ranks - add_up(units, ranks)[units] / ratings) ** 2 @ (ratings / (ratings - 1))
    return float(1 - within / (len(ranks) * ranks.var(ddof=1)))


def rater_agreement(items: Keys, labels: Keys, clusters: Keys | None = None) -> Estimate | None:
    """The chance that two ratings of one item agree, averaged over items rated twice or more. One entry per rating."""
    units, _ = encode(items, "items")
    values, _ = encode(labels, "labels", size=len(units))
    ratings, agreeing = _count_pairs(units, values)
    shared = ratings > 1
    prompts = np.arange(len(ratings))
    if clusters is not None:
        prompts[units] = encode(clusters, "clusters", size=len(units))[0]
    return mean_rate(agreeing[shared] / (ratings * (ratings - 1))[shared], prompts[shared])


def _count_pairs(units: Codes, values: Codes) -> tuple[Floats, Floats]:
    """Per item: its ratings, and the ordered pairs of them that agree."""
    kinds = int(values.max(initial=0)) + 1
    cells, counts = np.unique(units * kinds + values, return_counts=True)
    same = counts.astype(np.float64)
    return add_up(cells // kinds, same), add_up(cells // kinds, same * (same - 1))
