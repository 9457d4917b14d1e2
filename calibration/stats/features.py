"""Turning what is known about the items into the columns of a regression."""

from collections.abc import Iterable

import numpy as np

from calibration.stats.arrays import Codes, Floats, add_up

_MOST_MODELS = 12


def describe_length(gaps: Floats) -> list[Floats]:
    """`gaps` are (A - B) / (A + B) for pairs, or what `compare_with_median` gives for single answers."""
    return [gaps, np.sign(gaps)]


def compare_with_median(lengths: Floats) -> Floats:
    median = float(np.median(lengths))
    return (lengths - median) / np.maximum(lengths + median, 1)


def describe_models(sides: Codes) -> list[Floats]:
    """`sides` has a row of model numbers per item. A model's column is 1 where it comes first and -1 where second."""
    models = np.unique(sides)
    if not sides.shape[1] < len(models) <= _MOST_MODELS:
        return []
    return [(sides == model) @ np.array([1.0, -1.0])[: sides.shape[1]] for model in models]


def standardise(columns: Iterable[Floats], strata: Codes) -> Floats:
    """A table of the columns that vary within strata, each with mean 0 in every stratum and variance 1 overall.

    NaN withholds a value. It becomes its stratum's mean, and so predicts nothing.
    """
    kept = []
    for column in columns if len(strata) else ():
        known = ~np.isnan(column)
        scaled = np.nan_to_num(column)
        scaled /= np.abs(scaled).max() or 1.0
        scaled -= (add_up(strata, scaled) / np.maximum(add_up(strata, known * 1.0), 1))[strata]
        scaled *= known
        if (deviation := float(scaled.std())) > 1e-9:
            kept.append(scaled / deviation)
    return np.array(kept).reshape(len(kept), len(strata)).T
