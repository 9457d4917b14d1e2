"""The corrected rate, and other means over all items estimated from the labelled ones."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Floats, Keys, read_features, read_numbers
from calibration.stats.estimates import Estimate, enclose, ratio, rescale
from calibration.stats.regression import assisted_tally
from calibration.stats.sample import Sample, read_sample

MAX_UNSURE_SHARE = 0.05


def corrected_rate(
    strata: Keys,
    labels: ArrayLike,
    *,
    clusters: Keys | None = None,
    unsure: ArrayLike | None = None,
    predictors: ArrayLike | None = None,
) -> Estimate | None:
    """The rate that people would give if they labelled every item, with its 95% interval.

    Each argument has one entry per item. `strata` holds any hashable values, and `labels` numbers in [0, 1], or NaN
    for no label; a stratum's labelled items must be a random sample of it. `clusters` identifies each item's prompt.
    `unsure` is true where a reviewer could not tell and the label is NaN: when those are over 5% of the items drawn,
    the interval holds whether they are all 0 or all 1. `predictors` has a row of numbers per item, got without
    looking at the labels; from 50 labels on, the estimate is adjusted by a regression on them.

    The value is the mean of the strata's mean labels, weighted by their sizes. Strata with no label are left out of
    it, and the interval allows them any rate. If they hold over 10% of the items, the result is None.
    Raises ValueError for arguments of unequal length and for labels outside [0, 1].
    """
    sample = read_sample(strata, labels, clusters)
    features = None if predictors is None else read_features(predictors, "predictors", len(sample.values))
    estimate = estimate_mean(sample, features)
    if unsure is None:
        return estimate
    undecided = (read_numbers(unsure, "unsure", size=len(sample.values)) > 0) & np.isnan(sample.values)
    if estimate is None or undecided.sum() <= MAX_UNSURE_SHARE * (undecided.sum() + len(sample.labelled)):
        return estimate
    worst, best = (
        estimate_mean(sample.with_values(np.where(undecided, end, sample.values)), features) for end in (0.0, 1.0)
    )
    return enclose(estimate.value, (worst or estimate).low, (best or estimate).high)


def stratified_mean(
    strata: Keys, values: ArrayLike, *, bounds: tuple[float, float] = (0.0, 1.0), clusters: Keys | None = None
) -> Estimate | None:
    """Like `corrected_rate`, for any quantity within the bounds that is NaN where the item has no label."""
    low, high = bounds
    if not low < high:
        raise ValueError("bounds must be (lowest, highest).")
    sample = read_sample(strata, values, clusters, bounds)
    share = estimate_mean(sample.with_values((sample.values - low) / (high - low)))
    return share and rescale(share, low, high)


def paired_difference(
    strata: Keys, first: ArrayLike, second: ArrayLike, *, clusters: Keys | None = None
) -> Estimate | None:
    """The mean of first - second, such as two judges' agreement with the same labels: each in [0, 1], or NaN."""
    minuend = read_numbers(first, "first", missing=True)
    subtrahend = read_numbers(second, "second", size=len(minuend), missing=True)
    return stratified_mean(strata, minuend - subtrahend, bounds=(-1.0, 1.0), clusters=clusters)


def labels_alone(strata: Keys, labels: ArrayLike, *, clusters: Keys | None = None) -> Estimate | None:
    """What the labels say without the judge's outcomes on the other items.

    Labels keep their sampling weights, since the plain mean of a sample that favours conflicts is biased. So the
    value is the corrected rate's, and the judge's help shows in the width of the interval.
    """
    sample = read_sample(strata, labels, clusters)
    if not sample.is_usable:
        return None
    drawn = sample.select(sample.labelled)
    estimate = ratio(sample.weights * drawn.values, sample.weights, drawn.clusters)
    return estimate and _allow_for_unlabelled(estimate, sample)


def weights(strata: Keys, labels: ArrayLike) -> Floats:
    """For each item, how many items its label stands for; 0 where it has none."""
    sample = read_sample(strata, labels)
    per_item = np.zeros(len(sample.values))
    per_item[sample.labelled] = sample.weights
    return per_item


def unlabelled_strata(strata: Keys, labels: ArrayLike) -> dict[Hashable, float]:
    """The strata that have no label, largest first, each with its share of the items."""
    sample = read_sample(strata, labels)
    return {
        sample.keys[index]: float(sample.sizes[index]) / len(sample.values)
        for index in np.argsort(-sample.sizes, kind="stable")
        if not sample.counts[index]
    }


def estimate_mean(sample: Sample, predictors: Floats | None = None) -> Estimate | None:
    """The stratified mean of a sample whose values lie in [0, 1]."""
    if not sample.is_usable:
        return None
    tally = assisted_tally(sample, predictors)
    return _allow_for_unlabelled(enclose(tally.mean(), *tally.interval()), sample)


def _allow_for_unlabelled(estimate: Estimate, sample: Sample) -> Estimate:
    unknown = sample.unlabelled_share
    return enclose(estimate.value, estimate.low * (1 - unknown), estimate.high + (1 - estimate.high) * unknown)
