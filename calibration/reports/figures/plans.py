"""What more labels would buy."""

from collections.abc import Hashable, Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from calibration.reports.frames import Frame
from calibration.reports.model_rates import ModelPart
from calibration.stats.allocation import PILOT_LABELS
from calibration.stats.arrays import Flags
from calibration.stats.estimates import Estimate, rescale
from calibration.stats.planning import Forecast, LabelsNeeded, half_width_at, labels_needed, labels_saved, make_forecast
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean
from judging.kinds import KindSpec

_STEPS = 10


@dataclass(frozen=True)
class Target:
    """The labels still needed for a half-width, and their range. Each is None if the batch would not be enough."""

    half_width: float
    more: int | None
    fewest: int | None
    most: int | None


@dataclass(frozen=True)
class Plan:
    model: str  # whose rate it is about; empty for the batch's own
    targets: list[Target]
    narrowest: float  # the half-width with every item labelled
    saved: int | None
    past: dict[int, Estimate]  # by the number of labels
    future: dict[int, float]  # the half-width expected


@dataclass(frozen=True)
class Basis:
    """What a rate's plans start from."""

    sample: StratifiedSample
    spreads: Mapping[Hashable, float]
    skipped: Flags
    share: float = 1.0  # of the queue's labels, those that bear on this rate
    model: str = ""

    def forecast(self, *, strict: bool = False) -> Forecast | None:
        """Skipped rows are the next to be labelled, so they will not widen the interval for good."""
        return make_forecast(self.sample.without_labels(self.skipped), self.spreads, strict=strict)

    def count(self, needed: LabelsNeeded, least: int) -> LabelsNeeded:
        """In labels from the queue."""
        counts = (None if more is None else max(round(more / self.share), least) for more in astuple(needed))
        return LabelsNeeded(*counts)


def make_basis(frame: Frame, sample: StratifiedSample, spreads: Mapping[Any, float]) -> Basis:
    return Basis(sample, spreads, frame.skipped)


def make_model_basis(frame: Frame, part: ModelPart, spreads: Mapping[Any, float], model: str) -> Basis:
    own = {key: spreads[origin] for key, origin in part.strata.items() if origin in spreads}
    # Labels so far show how the queue favours the model's items. The items themselves stand in until there are some.
    share = part.sample.drawn.sum() / drawn if (drawn := frame.sample.drawn.sum()) >= PILOT_LABELS else 0
    return Basis(
        part.sample, own, frame.skipped[part.items], float(share or max(part.items.sum(), 1) / len(frame)), model
    )


def make_plan(basis: Basis, known: int, spec: KindSpec) -> Plan | None:
    """`known` of the sample's values are ties between equal answers, and cost no label."""
    if (forecast := basis.forecast()) is None:
        return None
    now, targets = estimate_mean(basis.sample), []
    for target in spec.targets:
        width = target / spec.length
        least = int(basis.skipped.sum()) if now and now.half_width > width else 0
        targets.append(Target(target, *astuple(basis.count(labels_needed(forecast, width), least))))
    narrowest = half_width_at(forecast, forecast.items) * spec.length
    if now is None:
        return Plan(basis.model, targets, narrowest, None, {}, {})
    horizon = min(forecast.items, known + max(3 * (forecast.labels - known), 100))
    totals = np.unique(np.linspace(forecast.labels, horizon, _STEPS + 1).round().astype(int))[1:].tolist()
    past = {total: rate for total, rate in _replay(basis.sample).items() if total < forecast.labels}
    return Plan(
        basis.model,
        targets,
        narrowest,
        labels_saved(forecast),
        {
            round((total - known) / basis.share): rescale(rate, *spec.span)
            for total, rate in (past | {forecast.labels: now}).items()
        },
        {round((total - known) / basis.share): half_width_at(forecast, total) * spec.length for total in totals},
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
        then = sample.without_labels(progress >= step / _STEPS)
        if estimate := estimate_mean(then):
            past[len(then.labelled) + int(then.unsure.sum())] = estimate
    return past
