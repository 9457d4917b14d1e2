"""Does the place where an answer is shown change the verdict?"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calibration.stats.arrays import Floats, Keys, read_features, read_numbers
from calibration.stats.clustering import read_clusters, sum_by_cluster
from calibration.stats.estimates import Estimate, mean_rate, ratio, rescale
from calibration.stats.paired import mcnemar


@dataclass(frozen=True)
class OrderEffect:
    """Side A's rate when it is shown first and when second, and the p-value for their being equal."""

    when_first: Estimate
    when_second: Estimate
    p_value: float


@dataclass(frozen=True)
class PickShares:
    """Each position's share of the picks, the share that indifference would give it, and a test of all at once."""

    shares: tuple[Estimate, ...]
    expected: tuple[float, ...]
    p_value: float


def position_bias(first_wins: ArrayLike, second_wins: ArrayLike, clusters: Keys | None = None) -> Estimate | None:
    """(first - second) / (first + second), from how many of each item's calls each position won."""
    first = read_numbers(first_wins, "first_wins", bounds=(0, math.inf))
    second = read_numbers(second_wins, "second_wins", size=len(first), bounds=(0, math.inf))
    share = ratio(first, first + second, clusters)
    return share and rescale(share, -1.0, 1.0)


def order_effect(when_first: ArrayLike, when_second: ArrayLike, clusters: Keys | None = None) -> OrderEffect | None:
    """Compare side A's score in [0, 1] on each item in the two orders."""
    first = read_numbers(when_first, "when_first")
    second = read_numbers(when_second, "when_second", size=len(first))
    codes = read_clusters(clusters, len(first))
    first_rate, second_rate = mean_rate(first, codes), mean_rate(second, codes)
    if first_rate is None or second_rate is None:
        return None
    return OrderEffect(first_rate, second_rate, mcnemar(first - second, codes))


def pick_shares(
    picks: ArrayLike,
    options: ArrayLike | None = None,
    clusters: Keys | None = None,
    *,
    expected: ArrayLike | None = None,
) -> PickShares | None:
    """From a table of how often each item's calls (rows) picked each position (columns).

    `options` is each item's number of positions, where some have fewer than the table has columns. `expected` says
    how the picks would fall without bias, if not evenly: one row of shares or counts for all items, or a row for
    each, such as how often its right answer stood in each position.
    """
    table = np.asarray(picks, dtype=np.float64)
    if not table.any():
        return None
    table = read_features(table, "picks", len(table))
    items, positions = table.shape
    offered = np.full(items, positions) if options is None else options
    counts = read_numbers(offered, "options", size=items, bounds=(1, positions))
    totals = table.sum(axis=1)
    fair = (np.arange(positions) < counts[:, None]).astype(np.float64)
    if expected is not None:
        fair *= read_features(np.broadcast_to(expected, table.shape), "expected", items)
    mass = fair.sum(axis=1)
    if (fair < 0).any() or not mass[totals > 0].all():
        raise ValueError("expected must give each item a positive share of some position, and no negative one.")
    fair *= (totals / np.where(mass > 0, mass, 1))[:, None]
    codes = read_clusters(clusters, items)
    shares = [ratio(np.ascontiguousarray(column), totals, codes) for column in table.T]
    surplus = np.column_stack([sum_by_cluster(column, codes) for column in (table - fair).T])
    return PickShares(
        shares=tuple(share for share in shares if share is not None),
        expected=tuple((fair.sum(axis=0) / totals.sum()).tolist()),
        p_value=_test_zero_mean(surplus),
    )


def _test_zero_mean(rows: Floats) -> float:
    """A score test with the covariance taken from whole rows, so calls within a row may depend on each other."""
    variances, directions = np.linalg.eigh(rows.T @ rows)
    varying = variances > 1e-9 * max(1.0, variances[-1])
    if not varying.any():
        return 1.0
    statistic = ((rows.sum(axis=0) @ directions[:, varying]) ** 2 / variances[varying]).sum()
    return float(special.chdtrc(varying.sum(), statistic))
