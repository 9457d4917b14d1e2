"""Simulated batches, and the labels that the review queue would collect on them."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.estimators.judges import STRATA
from calibration.stats.allocation import adapt_spreads
from calibration.stats.arrays import Codes, Floats
from calibration.stats.graded import is_graded
from reviews.sampling.allocation import default_spread, next_stratum

_ADAPT_EVERY = 10


def resample_prompts(rng: np.random.Generator, prompts: Codes, count: int) -> tuple[Codes, Codes]:
    """Draw prompts with replacement, each with all its items: the items' indexes, and their new prompt numbers."""
    sizes = np.bincount(prompts)
    chosen = rng.integers(len(sizes), size=count)
    clusters = np.repeat(np.arange(count), sizes[chosen])
    within = np.arange(len(clusters)) - (np.cumsum(sizes[chosen]) - sizes[chosen])[clusters]
    return np.argsort(prompts, kind="stable")[(np.cumsum(sizes) - sizes)[chosen][clusters] + within], clusters


def serve_queue(
    rng: np.random.Generator, strata: Codes, truth: Floats, budgets: Sequence[int], *, adaptive: bool = False
) -> Iterator[Floats]:
    """The labels in hand, NaN elsewhere, as the audit reaches each budget.

    `strata` are indexes into STRATA; a finer stratum adds a multiple of its length.
    """
    order = rng.permutation(len(strata))
    present, shuffled = np.flatnonzero(np.bincount(strata)), strata[order]
    waiting = [order[shuffled == stratum] for stratum in present]
    priors = [default_spread(STRATA[stratum % len(STRATA)]) for stratum in present]
    sizes = [len(items) for items in waiting]
    drawn, sums, squares = [0] * len(sizes), [0.0] * len(sizes), [0.0] * len(sizes)
    labels, spreads = np.full(len(strata), np.nan), priors
    for count in range(1, max(budgets) + 1):
        stratum = next_stratum(sizes, drawn, spreads)
        if stratum is not None:
            item = waiting[stratum][drawn[stratum]]
            labels[item] = label = float(truth[item])
            drawn[stratum] += 1
            sums[stratum] += label
            squares[stratum] += label**2
        if adaptive and count % _ADAPT_EVERY == 0:
            spreads = adapt_spreads(sizes, drawn, sums, squares, priors, is_graded(labels[~np.isnan(labels)]))
        if count in budgets:
            yield labels.copy()


def settle_conflicts(strata: Codes, truth: Floats, labels: Floats) -> Floats:
    """The labels once the conflicts that follow the audit are done too."""
    return np.where(strata == STRATA.index("conflict"), truth, labels)
