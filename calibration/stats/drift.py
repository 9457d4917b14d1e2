"""Has the judge, or what it is given, changed?"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calibration.stats.arrays import Keys, read_numbers
from calibration.stats.clustering import read_clusters
from calibration.stats.estimates import Estimate, mean_rate, rescale
from calibration.stats.paired import mcnemar

_Kind = TypeVar("_Kind", bound=Hashable)
_MIN_EXPECTED_COUNT = 5


@dataclass(frozen=True)
class Change:
    """The mean of after - before, the share of items whose value differs, and the p-value for no change."""

    difference: Estimate
    changed: Estimate
    p_value: float


@dataclass(frozen=True)
class MixShift:
    """The share of items that would have to change kind for two mixes to match, and the p-value for no shift."""

    distance: float
    p_value: float


def paired_change(before: ArrayLike, after: ArrayLike, clusters: Keys | None = None) -> Change | None:
    """Compare two judgings of the same items by a value in [0, 1], such as the score or agreement with the label."""
    earlier = read_numbers(before, "before")
    differences = read_numbers(after, "after", size=len(earlier)) - earlier
    codes = read_clusters(clusters, len(earlier))
    shift, changed = mean_rate((1 + differences) / 2, codes), mean_rate(differences != 0, codes)
    if shift is None or changed is None:
        return None
    return Change(rescale(shift, -1.0, 1.0), changed, mcnemar(differences, codes))


def mix_shift(
    before: Mapping[_Kind, float], after: Mapping[_Kind, float], design_effects: tuple[float, float] = (1.0, 1.0)
) -> MixShift | None:
    """Compare two counts of items by kind with the G-test. Kinds too rare to test are pooled, for both figures.

    Items that share prompts count for less: each count is divided by its design effect, as Rao and Scott do.
    """
    kinds = list(dict.fromkeys([*before, *after]))
    table = np.array(
        [read_numbers([mix.get(kind, 0) for kind in kinds], "counts", bounds=(0, math.inf)) for mix in (before, after)]
    )
    table /= np.array(design_effects)[:, None]
    totals = table.sum(axis=1, keepdims=True)
    if not totals.all():
        return None
    rare = table.sum(axis=0) * totals.min() / totals.sum() < _MIN_EXPECTED_COUNT
    table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
    table = table[:, table.any(axis=0)]
    shares = table / totals
    distance = float(np.abs(shares[0] - shares[1]).sum()) / 2
    if table.shape[1] < 2:
        return MixShift(distance, 1.0)
    expected = totals * table.sum(axis=0) / totals.sum()
    # The pool itself may still be rare; Yates's correction keeps one stray item in it from looking like a shift.
    table += np.clip(expected - table, -0.5, 0.5) * (expected.min(axis=0) < _MIN_EXPECTED_COUNT)
    statistic = 2 * max(0.0, float(special.kl_div(table, expected).sum()))
    return MixShift(distance, float(special.chdtrc(table.shape[1] - 1, statistic)))
