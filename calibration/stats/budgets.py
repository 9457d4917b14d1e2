"""Rules for spending a budget of labels that is not yet tied to a sample."""

import math

from calibration.stats.arrays import read_numbers


def split_labels(m: int, p: float, q0: float, q1: float, pilot: int = 10) -> tuple[int, int]:
    """Split `m` labels into (m0, m1), for items that people fail and pass, by the rule of Lee et al.

    `p` is the judge's rate; `q0` and `q1` come from a pilot of `pilot` labels a class, which count toward `m` and
    are the least that a class gets. Raises ValueError for a share outside [0, 1] or a budget below the pilot's.
    """
    read_numbers([p, q0, q1], "p, q0 and q1")
    if not 0 <= 2 * pilot <= m < math.inf or m != int(m) or pilot != int(pilot):
        raise ValueError("m and pilot must be whole numbers, with m at least twice the pilot and neither negative.")
    error_ratio = (pilot * (1 - q0) + 1) / (pilot * (1 - q1) + 1)
    m1 = int(min(max(round(m * p / (p + (1 - p) * math.sqrt(error_ratio))), pilot), m - pilot))
    return int(m) - m1, m1


def calibration_budget_share(models: int) -> float:
    """A rule of thumb for the share of an evaluation's budget to spend on labels."""
    if models < 5:
        return 0.3
    return 0.2 if models <= 20 else 0.1
