"""What it costs in precision that items share a prompt."""

import numpy as np
from scipy import special

from calibration.stats.arrays import Codes, Floats, Keys, add_up, encode

Z = 1.96
_KINDS_TRIED = 12


def read_clusters(clusters: Keys | None, size: int) -> Codes | None:
    """Each item's prompt as a number, or None when items count as independent.

    That includes a batch with a single prompt: its figures can only be about that prompt.
    """
    if clusters is None:
        return None
    codes, keys = encode(clusters, "clusters", size=size)
    return codes if 1 < len(keys) < size else None


def sum_by_cluster(values: Floats, clusters: Codes | None) -> Floats:
    """One total per independent unit."""
    return values if clusters is None else add_up(clusters, values)


def small_sample_factor(units: float) -> float:
    """How much to inflate a variance that was estimated from so few units, so that Z can stand in for Student's t."""
    units = max(units, 2.0)
    return units / (units - 1) * float(special.stdtrit(units - 1, 0.975) / Z) ** 2


def widen_z(tests: int, units: float) -> float:
    """What takes Z's place when so many tests share the 5%, on variances that have the small-sample factor."""
    freedom = max(units, 2.0) - 1
    return Z * float(special.stdtrit(freedom, 0.025 / tests) / special.stdtrit(freedom, 0.025))


def cluster_variance(influence: Floats, clusters: Codes | None, independent: float) -> float:
    """The variance that shared prompts add to the total of the items' influences; never negative.

    `independent` is the variance that the choice of items would cause if no two shared a prompt.
    """
    if clusters is None:
        return 0.0
    sizes = np.bincount(clusters).astype(np.float64)
    totals = add_up(clusters, influence)
    between_items = max(0.0, float(totals @ totals - influence @ influence))
    typical_size = float(sizes @ sizes) / len(clusters)
    # Unanimous data show no correlation either way, so assume one item's worth of perfect correlation.
    unseen = typical_size - 1
    factor = small_sample_factor(len(clusters) / typical_size)
    return unseen + between_items * factor + independent * (factor - 1)


def design_effect(kinds: Codes, clusters: Codes | None) -> float:
    """How many times shared prompts multiply the variance of the items' shares by kind, judged by the commonest."""
    if clusters is None:
        return 1.0
    counts, independent, added = np.bincount(kinds), 0.0, 0.0
    for kind in np.argsort(-counts)[: min(np.count_nonzero(counts), _KINDS_TRIED)]:
        influence = (kinds == kind) - counts[kind] / len(kinds)
        scatter = float(influence @ influence)
        independent += scatter
        added += cluster_variance(influence, clusters, scatter) if scatter else 0.0
    return 1 + added / independent if independent else 1.0
