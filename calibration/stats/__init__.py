"""Evalsite's statistics, on NumPy and SciPy alone. Only the names exported here are a stable interface."""

from calibration.stats.borrowing import rogan_gladen
from calibration.stats.budgets import split_labels
from calibration.stats.estimates import Estimate
from calibration.stats.sequential import decide
from calibration.stats.stratified import corrected_rate

__all__ = ["Estimate", "corrected_rate", "decide", "rogan_gladen", "split_labels"]
