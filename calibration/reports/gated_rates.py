"""The rate that a gate or a goal is about, with the interval that holds for any number of looks."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db.models import Q
from django.utils.translation import gettext as _

from calibration.reports.allocation import choose_spreads
from calibration.reports.building import measure_passed_over, speaks_for_batch
from calibration.reports.figures.plans import Basis, make_basis, make_model_basis
from calibration.reports.frames import Frame, in_units, load_frame
from calibration.reports.model_rates import has_model_rates, list_models, name_models, select_model
from calibration.reports.predictors import read_estimator_input
from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate, allow_for_unknown, enclose, mean_rate
from calibration.stats.planning import LabelsNeeded, labels_to_decide
from calibration.stats.sample import read_sample
from calibration.stats.sequential import sequential_interval
from calibration.stats.stratified import estimate_mean
from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds import KindSpec
from judging.kinds.values import FAILED
from judging.models import Criterion, Run
from reviews.models import AWAITED, Sample
from reviews.sampling.samples import find_sample


@dataclass(frozen=True)
class GatedRate:
    """`rate` is the report's. Both estimates are None without enough labels, or a run that `speaks` for the batch."""

    speaks: bool = True
    rate: Estimate | None = None
    interval: Estimate | None = None
    labels: int = 0
    is_complete: bool = False  # no label and no outcome is still to come
    basis: Basis | None = None  # None where nobody labels
    planned: int = 0

    @property
    def labels_left(self) -> int:
        return round((self.basis.sample.open_items - self.labels) / self.basis.share) if self.basis else 0

    def count_labels_needed(self, bar: float, spec: KindSpec) -> LabelsNeeded:
        if not (self.basis and (forecast := self.basis.forecast(strict=True))):
            return LabelsNeeded(None, None, None)
        return self.basis.count(
            labels_to_decide(forecast, (bar - spec.span[0]) / spec.length, self.planned), int(self.basis.skipped.sum())
        )


def choose_model(criterion: Criterion, model: str | None) -> str:
    """Check the name. The result is empty for side A, and where the batch names no model."""
    batch, spec = criterion.batch, criterion.spec
    several = has_model_rates(batch, spec)
    known = name_models(batch, spec) if spec.ranks else batch.model_names if several or batch.subject else []
    if not model and (spec.has_sides or not several):
        return batch.subject
    if model and model in known:
        return model
    cause = _("Name the model to gate on. This batch has a result for: %(known)s.")
    raise InputError(cause % {"known": quote(", ".join(known), 500) or _("none")})


def read_gated_rate(run: Run, model: str) -> GatedRate:
    """Only the batch's own labels count: never the judge's word, and never a borrowed calibration."""
    sample, spec = find_sample(run.criterion), run.criterion.spec
    if not len(frame := load_frame(run, sample)):
        return GatedRate()
    passed_over = measure_passed_over(run, frame)
    if not speaks_for_batch(run, passed_over):
        return GatedRate(speaks=False)
    if sample is None:
        return _read_accuracy(run, frame, passed_over)
    estimated, spreads = read_estimator_input(frame, run, sample), choose_spreads(sample)
    basis, items = make_basis(frame, estimated, spreads), np.ones(len(frame), bool)
    if model != run.criterion.batch.subject:
        if model not in list_models(frame, spec):
            return GatedRate()
        part = select_model(frame, estimated, spec, model)
        basis, items = make_model_basis(frame, part, spreads, model), part.items
    is_whole = run.state == Run.State.FINISHED
    planned = min(sample.planned, basis.sample.open_items) if is_whole else sample.planned
    interval = sequential_interval(basis.sample, planned, _order_draws(frame, sample)[items])
    return GatedRate(
        rate=in_units(estimate_mean(basis.sample), spec),
        interval=in_units(interval and allow_for_unknown(interval, passed_over), spec),
        labels=int(frame.labelled[items].sum()),
        is_complete=is_whole and not (frame.ballots.equals("") | frame.skipped)[items].any(),
        basis=basis,
        planned=planned,
    )


def _read_accuracy(run: Run, frame: Frame, passed_over: float) -> GatedRate:
    """Each question stands for a label, and the planned look is the run's end. A failed call may be an outage."""
    rate = mean_rate(frame.scores, frame.prompts) if frame.has_verdicts else None
    failed = frame.outcomes.equals(FAILED)
    marked = read_sample(frame.strata, np.where(failed, np.nan, frame.scores), frame.prompts, failed)
    if not (rate and (found := sequential_interval(marked, run.total))):
        return GatedRate()
    interval = enclose(rate.value, min(found.low, rate.low), max(found.high, rate.high))
    return GatedRate(rate=rate, interval=allow_for_unknown(interval, passed_over))


def _order_draws(frame: Frame, sample: Sample) -> Floats:
    """For each item, a number that rises with when it was drawn. One draw goes down all its strata in step."""
    asked = sample.entries.filter(Q(labelled=True) | AWAITED, drawn=True)
    serials = dict(asked.values_list("item", "draw_serial"))
    order = np.full(len(frame), np.inf)
    groups = defaultdict(list)
    for index in np.flatnonzero(np.isin(frame.ids, list(serials))).tolist():
        groups[serials[frame.ids.item(index)], frame.strata.item(index)].append(index)
    for (serial, _stratum), members in groups.items():
        order[members] = serial + (np.arange(len(members)) + 0.5) / len(members)
    return order
