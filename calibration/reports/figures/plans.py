"""What more labels would buy."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from calibration.stats.estimates import Estimate
from calibration.stats.planning import half_width_at, labels_needed, labels_saved, make_forecast
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean

TARGETS = (0.05, 0.03, 0.02, 0.01)
_STEPS = 10


@dataclass(frozen=True)
class Target:
    half_width: float
    more: int | None  # None when the batch is too small


@dataclass(frozen=True)
class Plan:
    targets: list[Target]
    narrowest: float  # the half-width with every item labelled
    saved: int | None
    past: dict[int, Estimate]  # by the number of labels
    future: dict[int, float]  # the half-width expected


def make_plan(
    sample: StratifiedSample, spreads: Mapping[int, float], corrected: Estimate | None, known: int
) -> Plan | None:
    """`known` of the sample's values are ties between equal answers, and cost no label."""
    forecast = make_forecast(sample, spreads)
    if forecast is None:
        return None
    needs = {target: labels_needed(forecast, target) for target in TARGETS}
    targets = [Target(target, need.more) for target, need in needs.items()]
    narrowest = needs[TARGETS[0]].narrowest
    if corrected is None:
        return Plan(targets, narrowest, None, {}, {})
    horizon = min(forecast.items, known + max(3 * (forecast.labels - known), 100))
    totals = np.unique(np.linspace(forecast.labels, horizon, _STEPS + 1).round().astype(int))[1:].tolist()
    return Plan(
        targets,
        narrowest,
        labels_saved(forecast),
        {total - known: rate for total, rate in (_replay(sample) | {forecast.labels: corrected}).items()},
        {total - known: half_width_at(forecast, total) for total in totals},
    )


def _replay(sample: StratifiedSample) -> dict[int, Estimate]:
    """The estimate from the first tenth of each stratum's drawn items, the first two tenths, and so on."""
    drawn, progress = sample.unsure | ~np.isnan(sample.values), np.full(len(sample.values), np.inf)
    for stratum in np.unique(sample.strata[drawn]):
        members = np.flatnonzero(drawn & (sample.strata == stratum))
        progress[members] = np.arange(len(members)) / len(members)
    progress[sample.certain] = 0
    past = {}
    for step in range(1, _STEPS):
        seen = progress < step / _STEPS
        then = replace(sample, values=np.where(seen, sample.values, np.nan), unsure=sample.unsure & seen)
        if estimate := estimate_mean(then):
            past[len(then.labelled)] = estimate
    return past
