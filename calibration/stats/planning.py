"""What more labels would buy, and what the judge has saved."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, special

from calibration.stats.arrays import Floats, read_numbers
from calibration.stats.clustering import Z, cluster_variance, design_effect
from calibration.stats.regression import assisted_tally
from calibration.stats.sample import StratifiedSample
from calibration.stats.sequential import PLANNED_Z, mixture_z
from calibration.stats.tally import Tally

# Ranges of labels are meant to hold four times in five.
_RANGE_Z = 1.28
# How alike the judge finds a prompt's items is worth this many pairs of labels on how alike people find them.
_PRIOR_PAIRS = 70.0
# A decision counts as possible, likely and nearly sure from these chances on.
_CHANCES = (0.05, 0.5, 0.9)
_TOTALS_TRIED = 60


@dataclass(frozen=True)
class Forecast:
    """The labels so far, and the spreads by which the queue will allocate the next ones.

    Its numbers of labels are of items drawn, so they include those that nobody could tell.
    """

    tally: Tally
    extremes: tuple[Tally, ...]  # the interval runs from the first one's lower end to the last one's upper end
    drawn: Floats
    spreads: Floats
    cluster_variance: float  # what shared prompts are expected to add once there are labels enough to measure it
    cluster_doubt: float  # the standard error of that

    @property
    def labels(self) -> int:
        return round(self.drawn.sum())

    @property
    def items(self) -> int:
        return round(self.tally.sizes.sum())


@dataclass(frozen=True)
class LabelsNeeded:
    """Labels still to go: the best guess, and its range. Each is None where the batch would not be enough."""

    more: int | None
    fewest: int | None
    most: int | None


def make_forecast(
    sample: StratifiedSample, spreads: Mapping[Any, float] | None = None, *, strict: bool = False
) -> Forecast | None:
    """The basis for the plans below; None without items. A stratum with no label is planned for at its worst."""
    if not sample.keys:
        return None
    chosen = read_numbers([(spreads or {}).get(key, 1.0) for key in sample.keys], "spreads", bounds=(1e-6, 1e6))
    kept = sample.sizes > 0
    tally = assisted_tally(sample, kept)
    extremes = tuple(tally if end is sample else assisted_tally(end, kept) for end in sample.extremes(strict=strict))
    drawn = sample.counts + np.bincount(sample.strata[sample.unsure], minlength=len(kept))
    return Forecast(tally, extremes, drawn[kept], chosen[kept], *_expect_clustering(sample, tally))


def half_width_at(forecast: Forecast, total: int, luck: float = 0.0) -> float:
    """The half-width of the corrected rate's interval to expect at so many labels, plus `luck` standard errors."""
    ends = [_project(forecast, tally, total) for tally in forecast.extremes]
    low, high = _span(ends)
    return max(0.0, (high - low) / 2 + (luck and luck * _doubt(forecast, ends[0], total)))


def labels_needed(forecast: Forecast, half_width: float) -> LabelsNeeded:
    """The further labels that reach a half-width."""

    def count(luck: float) -> int | None:
        total = _fewest(forecast.labels, forecast.items, lambda n: half_width_at(forecast, n, luck) <= half_width)
        return None if total is None else total - forecast.labels

    # With no labels the guess is the worst case, and a good judge needs far fewer.
    return LabelsNeeded(count(0.0), count(-_RANGE_Z * (1 if forecast.labels else 2)), count(_RANGE_Z))


def labels_to_decide(forecast: Forecast, bar: float, planned: int) -> LabelsNeeded:
    """The further labels that put the gate's interval on one side of a bar, given that they may also move the rate."""
    free = round(forecast.tally.certain)
    cheap = min(planned + free, forecast.items)
    steps = np.geomspace(1, max(forecast.items - forecast.labels, 1), _TOTALS_TRIED).round().astype(int).tolist()
    chances = {}
    for total in sorted({cheap, *(forecast.labels + step for step in steps)}):
        if forecast.labels < total <= forecast.items:
            ends = [_project(forecast, tally, total, steady=True) for tally in forecast.extremes]
            low, high = _span(ends, PLANNED_Z if total == cheap else mixture_z(total - free))
            drift = math.sqrt(max(forecast.extremes[0].label_variance() - ends[0].label_variance(), 1e-12))
            chances[total - forecast.labels] = special.ndtr((low - bar) / drift) + special.ndtr((bar - high) / drift)
    fewest, more, most = (next((more for more in chances if chances[more] >= least), None) for least in _CHANCES)
    return LabelsNeeded(more, fewest, most)


def labels_saved(forecast: Forecast) -> int | None:
    """How many more labels a simple random sample would need for today's width. Negative when it would need fewer."""
    tally = forecast.tally
    if not tally.counts.any():
        return None
    labelled = tally.counts > 0
    known = replace(tally, **{name: getattr(tally, name)[labelled] for name in ("sizes", "counts", "sums", "squares")})
    mean, square = known.mean(), float(known.shares @ (known.squares / known.counts)) + known.explained
    items, reached = known.sizes.sum(keepdims=True), _half_width(known)

    def matches(count: int) -> bool:
        counts = np.array([float(count)])
        simple = type(tally)(items, counts, mean * counts, square * counts, tally.cluster_variance)
        return _half_width(simple) <= reached + 1e-12

    # Certain ties cost a simple sample no label either.
    needed = (_fewest(1, int(items[0]), matches) or int(items[0])) * (1 - tally.certain / items[0])
    return round(float(needed) - (float(tally.counts.sum()) - tally.certain))


def _expect_clustering(sample: StratifiedSample, tally: Tally) -> tuple[float, float]:
    """Early on, few labels share a prompt, so go by how far the judge's outcomes cluster."""
    if sample.clusters is None:
        return 0.0, 0.0
    means, variances = tally.smooth(tally.pseudo_labels)
    spread = float(tally.shares @ (variances + means**2) - (tally.shares @ means) ** 2) + tally.explained
    sizes, labels = np.bincount(sample.clusters), np.bincount(sample.clusters[sample.drawn])
    pairs, items = float(labels @ (labels - 1)) / 2, len(sample.values)
    worth = sample.impute_means(sample.values[sample.labelled]) if sample.is_usable else np.zeros(items)
    scatter = float(worth.var()) * items
    if scatter > 1e-9:
        prior = cluster_variance(worth - worth.mean(), sample.clusters, scatter) / scatter * spread / items
    else:
        prior = (design_effect(sample.strata, sample.clusters) - 1) * spread / items
    expected = (pairs * tally.cluster_variance + _PRIOR_PAIRS * prior) / (pairs + _PRIOR_PAIRS)
    return expected, float(sizes @ (sizes - 1)) * spread / items**2 / math.sqrt(pairs + _PRIOR_PAIRS)


def _project(forecast: Forecast, tally: Tally, total: int, *, steady: bool = False) -> Tally:
    """The tally to expect at `total` labels. New labels vary a little more than those seen, unless `steady`."""
    told = (tally.counts.sum() - tally.certain + 1) / (forecast.labels - tally.certain + 1)
    added = (_allocate(forecast, total) - forecast.drawn) * told
    means, variances = tally.smooth(np.where(steady & (tally.counts > 0), 0.0, tally.pseudo_labels))
    seen = min(1.0, forecast.labels / max(total, 1)) ** 2  # of the pairs of labels that will share a prompt
    return replace(
        tally,
        counts=tally.counts + added,
        sums=tally.sums + added * means,
        squares=tally.squares + added * (variances + means**2),
        cluster_variance=seen * tally.cluster_variance + (1 - seen) * forecast.cluster_variance,
    )


def _span(ends: Sequence[Tally], z: float = Z) -> tuple[float, float]:
    intervals = [tally.interval(z) for tally in ends]
    return intervals[0][0], intervals[-1][1]


def _doubt(forecast: Forecast, then: Tally, total: int) -> float:
    """The standard error of a forecast half-width: from the strata's variances, shared prompts and unsure items."""
    now, to_come = forecast.extremes[0], 1 - forecast.labels / max(total, 1)
    of_variance = (
        then.shares**2 / (then.counts + 1)
    ) ** 2 @ now.variance_doubts() * to_come + forecast.cluster_doubt**2
    unsure = float(now.shares @ ((now.counts - forecast.tally.counts) / np.maximum(now.counts, 1)))
    of_width = Z**2 * of_variance / (4 * then.variance()) + unsure * (1 - unsure) / (4 * max(forecast.labels, 1))
    return math.sqrt(of_width * max(to_come, 0.0))


def _allocate(forecast: Forecast, total: int) -> Floats:
    """Labels per stratum in proportion to size times spread, never fewer than it has or more than its items."""
    tally = forecast.tally
    if total >= forecast.items:
        return tally.sizes
    if total <= forecast.labels:
        return forecast.drawn
    least = np.maximum(forecast.drawn, np.minimum(tally.sizes, 2))
    if total <= least.sum():
        return forecast.drawn + (least - forecast.drawn) * (total - forecast.labels) / (
            float(least.sum()) - forecast.labels
        )

    def fill(level: float) -> Floats:
        return np.clip(level * tally.sizes * forecast.spreads, least, tally.sizes)

    return fill(optimize.brentq(lambda level: fill(level).sum() - total, 0.0, 1 / forecast.spreads.min()))


def _half_width(tally: Tally) -> float:
    low, high = tally.interval()
    return (high - low) / 2


def _fewest(least: int, most: int, suffices: Callable[[int], bool]) -> int | None:
    if suffices(least):
        return least
    count = least + bisect_left(range(least, most + 1), True, key=suffices)
    return count if count <= most else None
