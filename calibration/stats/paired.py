"""The exact test for two measurements of the same items."""

import numpy as np
from scipy import special

from calibration.stats.arrays import Floats, Keys
from calibration.stats.clustering import read_clusters, sum_by_cluster

_ROUNDING = 1e-9


def mcnemar(differences: Floats, clusters: Keys | None = None) -> float:
    """McNemar's exact two-sided p-value: do as many prompts go up as go down?"""
    totals = sum_by_cluster(differences, read_clusters(clusters, len(differences)))
    up, down = int(np.count_nonzero(totals > _ROUNDING)), int(np.count_nonzero(totals < -_ROUNDING))
    if up == down:
        return 1.0
    return min(1.0, 2 * float(special.betainc(max(up, down), min(up, down) + 1, 0.5)))
