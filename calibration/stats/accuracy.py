"""How often the judge agrees with people, by what people said."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.stats.arrays import Floats, Keys, add_up, encode
from calibration.stats.estimates import Estimate, enclose, share_interval
from calibration.stats.sample import StratifiedSample


@dataclass(frozen=True)
class Accuracy:
    """q1 and q0, each None while no label is of its class, and the effective numbers of labels behind them."""

    q1: Estimate | None
    q0: Estimate | None
    m1: float
    m0: float


@dataclass(frozen=True)
class ConfusionCell:
    """The labels seen in a cell, and the share of all items that they stand for."""

    labels: int
    share: float


def judge_accuracy(sample: StratifiedSample, scores: Floats) -> Accuracy:
    """Weighted sensitivity and specificity. `scores` are any judge's, for every item, whoever made the strata."""
    if not sample.is_usable:
        return Accuracy(None, None, 0.0, 0.0)
    observed = sample.values[sample.labelled]
    q1, m1 = _class_accuracy(sample, observed, scores)
    q0, m0 = _class_accuracy(sample, 1 - observed, 1 - scores)
    return Accuracy(q1, q0, m1, m0)


def pool_accuracy(parts: Sequence[tuple[Accuracy, float, int]]) -> Accuracy:
    """Of several samples together, each given with people's rate and its number of labels.

    A part counts by how many of its labels are of the class. The mean of the parts' own ratios would be biased.
    """
    q1, m1 = _pool_class([(each.q1, each.m1, rate * labels) for each, rate, labels in parts])
    q0, m0 = _pool_class([(each.q0, each.m0, (1 - rate) * labels) for each, rate, labels in parts])
    return Accuracy(q1, q0, m1, m0)


def _pool_class(parts: Sequence[tuple[Estimate | None, float, float]]) -> tuple[Estimate | None, float]:
    if not (found := [(share.value, size, weight) for share, size, weight in parts if share and size and weight]):
        return None, 0.0
    shares, sizes, weights = np.array(found).T
    size = float(weights.sum() ** 2 / (weights**2 / sizes).sum())
    return share_interval(min(1.0, float(weights @ shares / weights.sum())), size), size


def confusion_table(sample: StratifiedSample, outcomes: Keys) -> dict[tuple[Hashable, float], ConfusionCell]:
    """Cells keyed by (the judge's outcome, the label). Empty cells are left out, and the shares add up to 1."""
    codes, names = encode(outcomes, "outcomes", size=len(sample.values))
    values, columns = np.unique(sample.values[sample.labelled], return_inverse=True)
    cells = codes[sample.labelled] * len(values) + columns
    counts, totals = np.bincount(cells), add_up(cells, sample.weights)
    return {
        (names[cell // len(values)], float(values[cell % len(values)])): ConfusionCell(
            int(counts[cell]), float(totals[cell] / totals.sum())
        )
        for cell in np.flatnonzero(counts)
    }


def _class_accuracy(sample: StratifiedSample, membership: Floats, scores: Floats) -> tuple[Estimate | None, float]:
    """The judge's mean score on a class, given how far each labelled item belongs to it, and its effective size."""
    mass = sample.weights * membership
    total = float(mass.sum())
    if total <= 0:
        return None, 0.0
    observed = scores[sample.labelled]
    value = min(1.0, float(mass @ observed) / total)
    size = total**2 / float(sample.weights @ mass)
    residuals = membership * (observed - value)
    independent = float(sample.weights**2 @ residuals**2)
    shared = sample.cluster_variance(residuals)
    size /= 1 + shared / (max(independent, total**2 * value * (1 - value) / size) + 1)
    estimate = share_interval(value, size)
    return _allow_for_unseen(estimate, total, sample, membership, scores), size


def _allow_for_unseen(
    estimate: Estimate, total: float, sample: StratifiedSample, membership: Floats, scores: Floats
) -> Estimate:
    """Widen for members of the class that may hide in thinly labelled strata where few or none have turned up.

    The effective size cannot know of them: it only sees the weights of the members that were found.
    """
    unlabelled = sample.sizes - sample.counts
    found = sample.sum_by_stratum(membership)
    hidden = unlabelled * np.minimum(1.0, 3.0 / (sample.counts + 1)) / (1 + found)
    typical = add_up(sample.strata, scores, len(sample.keys)) / np.maximum(sample.sizes, 1)
    shifts = (typical - estimate.value) * hidden / (total + hidden)
    down = max(estimate.value - estimate.low, float(np.linalg.norm(shifts[shifts < 0])))
    up = max(estimate.high - estimate.value, float(np.linalg.norm(shifts[shifts > 0])))
    return enclose(estimate.value, max(0.0, estimate.value - down), min(1.0, estimate.value + up))
