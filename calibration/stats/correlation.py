"""How closely a judge's scores follow people's."""

import math

import numpy as np

from calibration.stats.arrays import Floats
from calibration.stats.clustering import Z, small_sample_factor
from calibration.stats.estimates import Estimate, enclose
from calibration.stats.sample import StratifiedSample

_LEAST_LABELS = 10
_NEARLY_ONE = 1 - 1e-9


def correlate(sample: StratifiedSample, scores: Floats) -> Estimate | None:
    """Pearson's correlation over all items, from the weighted labels. The interval is on Fisher's scale.

    None while the labels are few or all the same. A judge that gives every item the same score has 0.
    """
    if not sample.is_usable or len(sample.labelled) < _LEAST_LABELS:
        return None
    weights = sample.weights / sample.weights.sum()
    people, judge = (_standardise(each[sample.labelled], weights) for each in (sample.values, scores))
    if people is None or judge is None:
        return Estimate(0.0, 0.0, 0.0) if people is not None and np.ptp(scores) < 1e-9 else None
    value = float(np.clip(weights @ (people * judge), -_NEARLY_ONE, _NEARLY_ONE))
    influence = (people * judge - value * (people**2 + judge**2) / 2) / (1 - value**2)
    size = 1 / float(weights @ weights)
    shared = sample.cluster_variance(influence) / len(sample.values) ** 2
    variance = float(weights**2 @ influence**2) * small_sample_factor(size) + shared
    # Few labels understate the variance, so it is never taken below that of normal data.
    half = Z * math.sqrt(max(variance, 1 / max(size - 3, 1)))
    return enclose(value, *(math.tanh(math.atanh(value) + side * half) for side in (-1, 1)))


def _standardise(values: Floats, weights: Floats) -> Floats | None:
    centred = values - weights @ values
    deviation = math.sqrt(weights @ centred**2)
    return centred / deviation if deviation > 1e-9 else None
