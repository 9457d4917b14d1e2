"""Evalsite's statistics, on NumPy and SciPy alone. Only the names exported here are a stable interface."""

from calibration.stats.borrowing import rogan_gladen
from calibration.stats.estimates import Estimate
from calibration.stats.planning import split_labels
from calibration.stats.stratified import corrected_rate

__all__ = ["Estimate", "corrected_rate", "rogan_gladen", "split_labels"]
