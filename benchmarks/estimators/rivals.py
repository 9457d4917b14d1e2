"""Other estimators. Each gets what it assumes: a simple random sample of labels, which are the first items'."""

import math

import judgy
import numpy as np
import ppi_py

from calibration.stats import Estimate, rogan_gladen
from calibration.stats.arrays import Floats
from calibration.stats.estimates import mean_rate

# judgy's default of 20,000 takes about a second a call.
_RESAMPLES = 1000


def labels_only(labels: Floats, scores: Floats) -> Estimate | None:
    return mean_rate(labels)


def textbook(labels: Floats, scores: Floats) -> Estimate | None:
    """Rogan-Gladen with Lang and Reiczigel's interval. A tie counts half toward each class."""
    seen, rest = scores[: len(labels)], scores[len(labels) :]
    m1, m0 = float(labels.sum()), float((1 - labels).sum())
    if not m1 or not m0:
        return None
    q1, q0 = float(labels @ seen) / m1, float((1 - labels) @ (1 - seen)) / m0
    return rogan_gladen(float(rest.mean()), q0, q1, len(rest), m0, m1)


def ppi(labels: Floats, scores: Floats) -> Estimate | None:
    """PPI++, with its power tuning on."""
    arguments = (labels, scores[: len(labels)], scores[len(labels) :])
    low, high = (bound.item() for bound in ppi_py.ppi_mean_ci(*arguments, alpha=0.05))
    return None if math.isnan(low) else Estimate((low + high) / 2, max(low, 0.0), min(high, 1.0))


def bootstrap(labels: Floats, scores: Floats) -> Estimate | None:
    """judgy takes only 0 and 1: a coin settles a tied label, and a score counts as 1 when it is above a half."""
    passed = scores > 0.5
    settled = np.random.random(len(labels)) < labels
    try:
        return Estimate(*judgy.estimate_success_rate(settled, passed[: len(labels)], passed[len(labels) :], _RESAMPLES))
    except ValueError:
        return None
