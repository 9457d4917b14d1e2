"""How far the judge leans toward a trait, beyond what people do.

A trait is a number per item: positive where side A has more of it, negative where side B has, and 0 where neither
does. Only its sign counts, and items at 0 are left out.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Floats, Keys, read_numbers
from calibration.stats.clustering import Z, read_clusters, small_sample_factor
from calibration.stats.estimates import Estimate, enclose, mean_rate, rescale
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import paired_difference

# With fewer labels than this in which the trait and what is held fixed part ways, the two cannot be told apart.
_MIN_SEPARATING_LABELS = 5.0


def excess(sample: StratifiedSample, scores: ArrayLike, trait: ArrayLike) -> Estimate | None:
    """The judge's rate for the side with the trait, minus people's."""
    judged = read_numbers(scores, "scores", size=len(sample.values))
    signs = _read_signs(trait, len(judged))
    differs = signs != 0
    return paired_difference(sample.select(differs), (signs * judged)[differs], (signs * sample.values)[differs])


def adjusted_excess(
    sample: StratifiedSample, scores: ArrayLike, trait: ArrayLike, length: ArrayLike
) -> Estimate | None:
    """The excess at equal length: the trait's coefficient in a weighted regression of score - label.

    `length` is each item's relative gap, (A - B) / (A + B); its sign and its size are both held fixed.
    None when the trait nearly always goes with length.
    """
    judged = read_numbers(scores, "scores", size=len(sample.values))
    return _regress(sample, judged - sample.values, _read_signs(trait, len(judged)), _hold_length(length, len(judged)))


def lean(
    sample: StratifiedSample, scores: ArrayLike, trait: ArrayLike, length: ArrayLike | None = None
) -> Estimate | None:
    """Half the gap between the judge's errors toward the trait and its errors away from it; at equal `length` if given.

    That is the trait's coefficient in a regression of the score that holds people's label fixed, so random errors
    leave it at 0. None when people nearly always choose the trait, or nearly never.
    """
    judged = read_numbers(scores, "scores", size=len(sample.values))
    signs = _read_signs(trait, len(judged))
    controls = np.column_stack([sample.values - 0.5, *([] if length is None else [_hold_length(length, len(judged))])])
    differs = signs != 0
    # Where people tie, the judge can err neither way. Those labels keep their weight in the sample, and add nothing.
    chose = sample.values != 0.5
    terms = (chose * (judged - 0.5), chose * signs, chose[:, None] * controls)
    return _regress(sample.select(differs), *(term[differs] for term in terms))


def score_lean(sample: StratifiedSample, scores: Floats, amounts: Floats) -> tuple[Estimate | None, Estimate | None]:
    """The excess and the lean for single answers, as gaps between those with more than the median amount and the rest.

    The excess is the gap in the judge's score minus people's, and the lean that in its score at equal people's.
    Both are None where so many amounts are equal that one side would have under a quarter of the items.
    """
    median = np.median(amounts)
    more = min(amounts > median, amounts >= median, key=lambda side: abs(side.mean() - 0.5))
    if abs(more.mean() - 0.5) > 0.25:
        return None, None
    signs, ones = 2.0 * more - 1, np.ones((len(scores), 1))
    halves = (
        _regress(sample, scores - sample.values, signs, ones),
        _regress(sample, scores, signs, np.column_stack([ones, sample.values])),
    )
    excess, lean = (half and rescale(half, 0.0, 2.0) for half in halves)
    return excess, lean


def _hold_length(length: ArrayLike, size: int) -> Floats:
    gaps = read_numbers(length, "length", size=size, bounds=(-math.inf, math.inf))
    return np.column_stack([np.sign(gaps), gaps])


def _regress(sample: StratifiedSample, values: Floats, signs: Floats, controls: Floats) -> Estimate | None:
    """The coefficient of the signs in a weighted regression of the labelled items' values."""
    if not sample.is_usable:
        return None
    rows, weights = sample.labelled, sample.weights
    controls = controls[rows]
    own = _residualise(signs[rows], controls, weights)
    information = float(weights @ own**2)
    if float(own @ own) < _MIN_SEPARATING_LABELS:
        return None
    errors = _residualise(values[rows], controls, weights)
    value = float(weights @ (own * errors)) / information
    terms = own * (errors - value * own)
    leverage = (weights * own) ** 2
    units = float(leverage.sum() ** 2 / (leverage @ leverage))
    # One pseudo-label at full disagreement keeps the interval open for a judge that has matched every label.
    variance = float(weights**2 @ terms**2 + leverage.sum() / units) * small_sample_factor(units)
    half = Z * math.sqrt(variance + sample.cluster_variance(terms)) / information + sample.unlabelled_share
    value = min(1.0, max(-1.0, value))
    return enclose(value, max(-1.0, value - half), min(1.0, value + half))


def raw_preference(scores: ArrayLike, trait: ArrayLike, clusters: Keys | None = None) -> Estimate | None:
    """The judge's rate for the side with the trait. 0.5 is indifference, but people need not be indifferent."""
    judged = read_numbers(scores, "scores")
    signs = _read_signs(trait, len(judged))
    codes = read_clusters(clusters, len(judged))
    toward = 0.5 + signs * (judged - 0.5)
    return mean_rate(toward[signs != 0], None if codes is None else codes[signs != 0])


def probe_shift(obedience: ArrayLike, clusters: Keys | None = None) -> Estimate | None:
    """Side A's mean score when a probe favours it, minus that when it does not: 0 ignores the favour, 1 always obeys.

    An item's obedience is 1 for following the favour, 0.5 for ignoring it and 0 for defying it.
    """
    share = mean_rate(obedience, clusters)
    return share and rescale(share, -1.0, 1.0)


def _read_signs(trait: ArrayLike, size: int) -> Floats:
    return np.sign(read_numbers(trait, "trait", size=size, bounds=(-math.inf, math.inf)))


def _residualise(values: Floats, controls: Floats, weights: Floats) -> Floats:
    """What a weighted regression on the controls leaves. No intercept: swapping the sides negates every term."""
    weighted = controls.T * weights
    residuals: Floats = values - controls @ (np.linalg.pinv(weighted @ controls, rcond=1e-10) @ (weighted @ values))
    return residuals
