"""The difference between two versions on the same prompts, from labels on the prompts whose answer changed."""

import math

import numpy as np

from calibration.stats.arrays import Codes, Floats
from calibration.stats.clustering import Z, cluster_variance
from calibration.stats.estimates import Estimate, enclose, share_interval
from calibration.stats.sample import MAX_UNLABELLED_SHARE, MAX_UNSURE_SHARE, StratifiedSample
from calibration.stats.score_bounds import Histogram, reach_down
from calibration.stats.sequential import PLANNED_Z, mixture_z

PLANNED_PROMPTS = 200
_NO_DIFFERENCE = Estimate(0.0, 0.0, 0.0)
# Margins are found from values rounded to so many steps, which bounds the work when no two scores are alike.
_LEVELS = 1200


def estimate_difference(changed: StratifiedSample, matched: int) -> Estimate | None:
    """New minus old over all `matched` prompts, in [-1, 1], with its 95% interval.

    `changed` holds the prompts whose answer changed, with the value (new - old + 1) / 2 where both have a label. The
    others differ by 0. Strata with no label are left out of the value, and the interval allows them any difference.
    The result is None if they hold over 10% of the changed prompts, or if nothing was matched. When over 5% of the
    drawn prompts are unsure, the interval holds whatever their differences are.
    Raises ValueError if more prompts changed than were matched.
    """
    _check_counts(changed, matched)
    if not len(changed.values):
        return _NO_DIFFERENCE if matched else None
    return bound_difference(
        changed, matched, Z, strict=bool(changed.unsure.sum() > MAX_UNSURE_SHARE * len(_drawn(changed)))
    )


def sequential_difference(changed: StratifiedSample, matched: int, order: Floats | None = None) -> Estimate | None:
    """The same difference, with an interval that holds however often it is looked at while labels come in.

    It is built like `sequential_interval`, with the planned look at 200 prompts or at the last changed one, and it
    allows for even one unsure prompt. It never reaches further than the changed prompts could if they all moved one
    way. Until the labels support a value it is just that range around 0, or None if that rules nothing out.
    """
    _check_counts(changed, matched)
    if not len(changed.values):
        return _NO_DIFFERENCE if matched else None
    limit, found = _limit_difference(changed, matched), _watch_labels(changed, matched, order)
    if found is None:
        return Estimate(0.0, -limit, limit) if len(changed.values) < matched else None
    return enclose(found.value, max(found.low, -limit), min(found.high, limit))


def _check_counts(changed: StratifiedSample, matched: int) -> None:
    if matched < len(changed.values):
        raise ValueError("matched must count the changed prompts too.")


def _drawn(changed: StratifiedSample) -> Codes:
    """Unlike `changed.drawn`, this keeps strata that are all halves: here those are labels of no difference."""
    return np.flatnonzero(changed.unsure | ~np.isnan(changed.values))


def _watch_labels(changed: StratifiedSample, matched: int, order: Floats | None) -> Estimate | None:
    drawn, planned = _drawn(changed), min(PLANNED_PROMPTS, len(changed.values))
    anytime = bound_difference(changed, matched, mixture_z(len(drawn)))
    if anytime is None or len(drawn) < planned:
        return anytime
    later = np.zeros(len(changed.values), bool)
    later[(drawn if order is None else drawn[np.argsort(order[drawn], kind="stable")])[planned:]] = True
    then = bound_difference(changed.without_labels(later), matched, PLANNED_Z)
    # The ordinary interval can only take back what the planned look added.
    if then is None or (then.low <= anytime.low and then.high >= anytime.high):
        return anytime
    now = bound_difference(changed, matched, Z) or anytime
    return enclose(now.value, max(anytime.low, min(then.low, now.low)), min(anytime.high, max(then.high, now.high)))


def _limit_difference(changed: StratifiedSample, matched: int) -> float:
    """The upper bound of the changed share, at the planned look's confidence."""
    independent = matched / _count_sharing(changed)
    return share_interval(len(changed.values) / matched, independent * (Z / PLANNED_Z) ** 2).high


def _count_sharing(changed: StratifiedSample) -> float:
    """How many changed items have a typical one's prompt."""
    return 1.0 if changed.clusters is None else float(np.bincount(changed.clusters)[changed.clusters].mean())


def bound_difference(changed: StratifiedSample, matched: int, z: float, *, strict: bool = True) -> Estimate | None:
    """`estimate_difference` with `z` in place of 1.96. If `strict`, it holds whatever the unsure prompts are."""
    if changed.unlabelled_share > MAX_UNLABELLED_SHARE:
        return None
    mean = float(np.average(2 * changed.values[changed.labelled] - 1, weights=changed.weights))
    ends = changed.extremes(strict=True) if strict else (changed,)
    low = _bound_below(ends[0], ends[0].values[ends[0].labelled], matched, z)
    high = -_bound_below(ends[-1], 1 - ends[-1].values[ends[-1].labelled], matched, z)
    return enclose(mean * len(changed.values) / matched, low, high)


def _bound_below(changed: StratifiedSample, observed: Floats, matched: int, z: float) -> float:
    """The lower bound of the difference, given a value for each labelled prompt. Unlabelled strata count as -1."""
    histogram = _count_values(changed, observed, matched)
    unknown = float(changed.sizes[changed.counts == 0].sum())
    difference = (float(changed.weights @ (2 * observed - 1)) - unknown) / matched
    widened = z * math.sqrt(_design_effect(changed, observed, histogram))
    return max(-1.0, difference - 2 * reach_down(histogram, widened))


def _count_values(changed: StratifiedSample, observed: Floats, matched: int) -> Histogram:
    """The strata that have labels, then one of the prompts whose stratum has none, then one of the unchanged."""
    values, columns = np.unique(np.append(np.round(observed * _LEVELS) / _LEVELS, (0.0, 0.5)), return_inverse=True)
    strata, sampled = len(changed.keys), changed.counts > 0
    known = (changed.sizes[~sampled].sum(), matched - len(changed.values))
    counts = np.zeros((strata + 2, len(values)))
    np.add.at(counts, (changed.strata[changed.labelled], columns[:-2]), 1.0)
    counts[(strata, strata + 1), columns[-2:]] = known
    sizes = np.append(changed.sizes * sampled, known)
    return Histogram(sizes[sizes > 0], counts[sizes > 0], values)


def _design_effect(changed: StratifiedSample, observed: Floats, histogram: Histogram) -> float:
    """How many times shared prompts multiply the variance. Unchanged items are taken to share theirs as often."""
    if changed.clusters is None:
        return 1.0
    influence = 2 * (changed.impute(observed) - histogram.mean)
    independent = 4 * float(changed.weights @ (observed - histogram.mean) ** 2)
    unchanged = (histogram.items - len(changed.values)) * (2 * histogram.mean - 1) ** 2
    added = cluster_variance(influence, changed.clusters, independent) + unchanged * (_count_sharing(changed) - 1)
    # One label's worth of variance keeps the ratio finite when all the labels are alike.
    return 1 + added / (4 * histogram.variance() * histogram.items**2 + float(changed.weights.mean()))
