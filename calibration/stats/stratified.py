"""The corrected rate, and other means over all items estimated from the labelled ones."""

from numpy.typing import ArrayLike

from calibration.stats.arrays import Floats, Keys
from calibration.stats.clustering import Z, cluster_variance
from calibration.stats.estimates import Estimate, allow_for_unknown, enclose, ratio, rescale
from calibration.stats.graded import graded_interval
from calibration.stats.regression import assisted_tally
from calibration.stats.sample import StratifiedSample, read_sample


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
    For scores, map the scale to [0, 1]: the interval then follows from the labels' own spread.
    Raises ValueError for arguments of unequal length and for labels outside [0, 1].
    """
    return estimate_mean(read_sample(strata, labels, clusters, unsure, predictors))


def estimate_mean(sample: StratifiedSample, z: float = Z, *, strict: bool = False) -> Estimate | None:
    """`corrected_rate` for a sample that has been read. A `strict` interval allows for even one unsure item."""
    if not sample.is_usable:
        return None
    estimate, extremes = _estimate(sample, z), sample.extremes(strict=strict)
    if len(extremes) == 1:
        return estimate
    return enclose(estimate.value, _estimate(extremes[0], z).low, _estimate(extremes[1], z).high)


def _estimate(sample: StratifiedSample, z: float) -> Estimate:
    tally = assisted_tally(sample)
    return allow_for_unknown(enclose(tally.mean(), *tally.interval(z)), sample.unlabelled_share)


def paired_difference(sample: StratifiedSample, first: Floats, second: Floats) -> Estimate | None:
    """The mean of first - second, such as two judges' agreement with the same labels. It lies in [-1, 1]."""
    share = estimate_mean(sample.with_values((first - second + 1) / 2))
    return share and rescale(share, -1.0, 1.0)


def labels_alone(sample: StratifiedSample) -> Estimate | None:
    """What the labels say without the judge's outcomes on the other items.

    Labels keep their sampling weights, since the plain mean of a sample that favours conflicts is biased. So the
    value is the corrected rate's, and the judge's help shows in the width of the interval.
    """
    if not sample.is_usable:
        return None
    found = [_weigh_labels(each) for each in (sample, *sample.extremes())]
    return enclose(found[0].value, found[1].low, found[-1].high)


def _weigh_labels(sample: StratifiedSample) -> Estimate:
    drawn = sample.select(sample.labelled)
    if sample.is_graded:
        estimate: Estimate | None = _weigh_grades(drawn, sample.weights / sample.weights.sum())
    else:
        estimate = ratio(sample.weights * drawn.values, sample.weights, drawn.clusters)
    assert estimate, "a usable sample has a label"
    return allow_for_unknown(estimate, sample.unlabelled_share)


def _weigh_grades(drawn: StratifiedSample, weights: Floats) -> Estimate:
    mean, size = min(1.0, float(weights @ drawn.values)), 1 / float(weights @ weights)
    influence = weights * (drawn.values - mean) * size
    scatter = float(influence @ influence) * size / max(size - 1, 1)
    variance = (scatter + cluster_variance(influence, drawn.clusters, scatter)) / size**2
    return enclose(mean, *graded_interval(mean, variance, size, size - 1))
