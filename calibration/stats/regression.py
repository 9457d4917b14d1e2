"""Sharpen a stratified mean with numbers that are known for every item, such as other judges' scores."""

from dataclasses import replace

import numpy as np

from calibration.stats.arrays import Flags, Floats
from calibration.stats.sample import StratifiedSample
from calibration.stats.tally import Tally

MIN_LABELS = 50
# Each slope is pulled toward 0 as if by this many labels that showed no relation. The best of the three is used.
_RIDGES = (10.0, 40.0, 160.0)


def can_assist(sample: StratifiedSample) -> bool:
    return sample.evidence >= MIN_LABELS and len(sample.labelled) < len(sample.values)


def assisted_tally(sample: StratifiedSample, kept: Flags | None = None) -> Tally:
    """The sample's tally, with what a ridge regression on the predictors explains moved out of the labels.

    Each stratum's mean is adjusted for how its labelled items differ from all its items. A label's residual is
    taken from the fit without that label, so a predictor that only fits noise cannot narrow the interval.
    """
    kept = sample.counts > 0 if kept is None else kept
    tally = sample.tally(kept)
    if sample.predictors is None or not sample.predictors.size or not can_assist(sample):
        return tally
    table = np.column_stack([sample.values[sample.labelled], sample.predictors[sample.labelled]])
    means = np.column_stack([sample.sum_by_stratum(column) for column in table.T])
    means /= np.maximum(sample.counts, 1)[:, None]
    table -= means[sample.strata[sample.labelled]]
    fits = (_fit(table[:, 1:], table[:, 0], sample.weights, ridge) for ridge in _RIDGES)
    slopes, residuals = min(fits, key=lambda fit: float(sample.weights**2 @ fit[1] ** 2))
    adjusted = np.clip(means[:, 0] - means[:, 1:] @ slopes, 0, 1)[kept]
    return replace(
        tally,
        sums=tally.counts * adjusted,
        squares=tally.counts * adjusted**2 + sample.sum_by_stratum(residuals**2)[kept],
        explained=max(0.0, float(np.average(table[:, 0] ** 2 - residuals**2, weights=sample.weights))),
    )


def _fit(features: Floats, values: Floats, weights: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The ridge slopes, and the leave-one-out residuals."""
    # Scaled like this, the weights add up to the effective number of labels.
    weighted = features.T * (weights * weights.sum() / (weights @ weights))
    solved = np.linalg.solve(weighted @ features + ridge * np.eye(features.shape[1]), weighted)
    slopes = solved @ values
    return slopes, (values - features @ slopes) / (1 - (features * solved.T).sum(axis=1))
