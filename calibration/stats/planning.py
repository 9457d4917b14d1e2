"""What more labels would buy, and what the judge has saved."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize

from calibration.stats.arrays import Floats, read_numbers
from calibration.stats.regression import assisted_tally
from calibration.stats.sample import StratifiedSample
from calibration.stats.tally import Tally


@dataclass(frozen=True)
class Forecast:
    """The labels so far, and the spreads by which the queue will allocate the next ones."""

    tally: Tally
    spreads: Floats

    @property
    def labels(self) -> int:
        return round(self.tally.counts.sum())

    @property
    def items(self) -> int:
        return round(self.tally.sizes.sum())


@dataclass(frozen=True)
class LabelsNeeded:
    """Labels in all and still to go, None when the batch is too small; and the half-width with every item labelled."""

    total: int | None
    more: int | None
    narrowest: float


def make_forecast(sample: StratifiedSample, spreads: Mapping[Any, float] | None = None) -> Forecast | None:
    """The basis for the plans below; None without items. A stratum with no label is planned for at its worst."""
    if not sample.keys:
        return None
    chosen = read_numbers([(spreads or {}).get(key, 1.0) for key in sample.keys], "spreads", bounds=(1e-6, 1e6))
    return Forecast(assisted_tally(sample, sample.sizes > 0), chosen[sample.sizes > 0])


def half_width_at(forecast: Forecast, total: int) -> float:
    """The expected half-width of the corrected rate's interval with this many labels in all."""
    return _half_width(_project(forecast, total))


def labels_needed(forecast: Forecast, half_width: float) -> LabelsNeeded:
    """The fewest labels that are expected to reach a half-width."""
    total = _fewest(forecast.labels, forecast.items, lambda count: half_width_at(forecast, count) <= half_width)
    more = None if total is None else total - forecast.labels
    return LabelsNeeded(total, more, half_width_at(forecast, forecast.items))


def labels_to_clear(forecast: Forecast, bar: float) -> int | None:
    """Roughly how many more labels would put the whole interval on one side of a bar, if the rate stays where it is.

    None when labelling the whole batch would not, or there are no labels to go by.
    """

    def clears(count: int) -> bool:
        low, high = _project(forecast, count, steady=True).interval()
        return low > bar or high < bar

    total = _fewest(forecast.labels, forecast.items, clears) if forecast.labels else None
    return None if total is None else total - forecast.labels


def labels_saved(forecast: Forecast) -> int | None:
    """How many more labels a simple random sample would need for today's width. Negative when it would need fewer."""
    tally = forecast.tally
    if not forecast.labels:
        return None
    labelled = tally.counts > 0
    known = replace(tally, **{name: getattr(tally, name)[labelled] for name in ("sizes", "counts", "sums", "squares")})
    mean, square = known.mean(), float(known.shares @ (known.squares / known.counts)) + known.explained
    items, reached = known.sizes.sum(keepdims=True), _half_width(known)

    def matches(count: int) -> bool:
        counts = np.array([float(count)])
        simple = Tally(items, counts, mean * counts, square * counts, tally.cluster_variance)
        return _half_width(simple) <= reached + 1e-12

    # Certain ties cost a simple sample no label either.
    needed = (_fewest(1, int(items[0]), matches) or int(items[0])) * (1 - tally.certain / items[0])
    return round(float(needed) - (forecast.labels - tally.certain))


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


def _project(forecast: Forecast, total: int, *, steady: bool = False) -> Tally:
    """The tally to expect at `total` labels. New labels vary a little more than those seen, unless `steady`."""
    tally = forecast.tally
    added = _allocate(forecast, total) - tally.counts
    means, variances = tally.smooth(np.where(steady & (tally.counts > 0), 0.0, tally.pseudo_labels))
    sums, squares = tally.sums + added * means, tally.squares + added * (variances + means**2)
    return replace(tally, counts=tally.counts + added, sums=sums, squares=squares)


def _allocate(forecast: Forecast, total: int) -> Floats:
    """Labels per stratum in proportion to size times spread, never fewer than it has or more than its items."""
    tally = forecast.tally
    if total >= forecast.items:
        return tally.sizes
    if total <= forecast.labels:
        return tally.counts
    least = np.maximum(tally.counts, np.minimum(tally.sizes, 2))
    if total <= least.sum():
        return tally.counts + (least - tally.counts) * (total - forecast.labels) / (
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
