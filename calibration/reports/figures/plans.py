"""What more labels would buy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calibration.reports.frames import Frame
from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate
from calibration.stats.planning import Forecast, half_width_at, labels_needed, labels_saved, make_forecast
from calibration.stats.stratified import corrected_rate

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


def forecast_labels(frame: Frame, spreads: Mapping[int, float], predictors: Floats | None) -> Forecast | None:
    return make_forecast(
        frame.strata, frame.labels, clusters=frame.prompts, spreads=dict(spreads.items()), predictors=predictors
    )


def make_plan(
    frame: Frame, spreads: Mapping[int, float], predictors: Floats | None, corrected: Estimate | None
) -> Plan | None:
    forecast = forecast_labels(frame, spreads, predictors)
    if forecast is None:
        return None
    needs = {target: labels_needed(forecast, target) for target in TARGETS}
    targets = [Target(target, need.more) for target, need in needs.items()]
    narrowest = needs[TARGETS[0]].narrowest
    if corrected is None:
        return Plan(targets, narrowest, None, {}, {})
    horizon = min(forecast.items, max(3 * forecast.labels, 100))
    totals = np.unique(np.linspace(forecast.labels, horizon, _STEPS + 1).round().astype(int))[1:].tolist()
    return Plan(
        targets,
        narrowest,
        labels_saved(forecast),
        _replay(frame, predictors) | {forecast.labels: corrected},
        {total: half_width_at(forecast, total) for total in totals},
    )


def _replay(frame: Frame, predictors: Floats | None) -> dict[int, Estimate]:
    """The estimate from the first tenth of each stratum's labels, the first two tenths, and so on."""
    progress = np.full(len(frame), np.inf)
    for stratum in np.unique(frame.strata[frame.labelled]):
        members = np.flatnonzero(frame.labelled & (frame.strata == stratum))
        progress[members] = np.arange(len(members)) / len(members)
    past = {}
    for step in range(1, _STEPS):
        seen = progress < step / _STEPS
        labels = np.where(seen, frame.labels, np.nan)
        if estimate := corrected_rate(frame.strata, labels, clusters=frame.prompts, predictors=predictors):
            past[int(seen.sum())] = estimate
    return past
