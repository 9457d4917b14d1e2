"""A run for each of a rubric's criteria: checked together, forecast together, and under one spending cap."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.models import Batch, Criterion, Judge, Run
from judging.rubrics.applying import Application, apply_rubric, plan_rubric
from judging.rubrics.contents import Contents
from judging.runs.cost_forecast import Forecast, Usage, forecast_run, write_cost
from judging.runs.starting import Draft, carry_on, draft_run, find_same_run, list_warnings, start_or_find


@dataclass(frozen=True)
class JointDraft:
    """Runs that have passed every check. Nothing of them, or of their criteria, is stored yet."""

    rubric: Contents
    batch: Batch
    judge: Judge
    options: dict[str, Any]  # of `draft_run`, but for the cap
    caps: list[float | None]  # for each criterion
    forecast: Forecast  # of all that is left to do
    notes: list[str]
    warnings: list[str]
    existing: int  # how many of the runs were started before
    spent: float  # by those


@dataclass(frozen=True)
class JointStart:
    application: Application
    runs: list[Run]  # for each criterion
    started: int  # how many of them are new


def draft_rubric(
    rubric: Contents, batch: Batch, judge: Judge | str, *, spending_cap: float | None = None, **options: Any
) -> JointDraft:
    """`options` are those of `draft_run`, and hold for every run. The cap is on what all of them spend together."""
    plan = plan_rubric(rubric, batch)
    drafts = [draft_run(criterion, judge, spending_cap=spending_cap, **options) for criterion in plan.criteria]
    same = list(map(find_same_run, drafts))
    forecasts = [forecast_run(Draft.of(run) if run else draft) for run, draft in zip(same, drafts, strict=True)]
    spent = [run.spent if run else 0.0 for run in same]
    return JointDraft(
        rubric,
        batch,
        drafts[0].run.judge,
        options,
        caps=[None] * len(drafts) if spending_cap is None else _split_cap(spending_cap, spent, forecasts),
        forecast=_add_forecasts(forecasts),
        notes=plan.notes,
        warnings=list(dict.fromkeys(warning for draft in drafts for warning in list_warnings(draft))),
        existing=sum(map(bool, same)),
        spent=sum(spent),
    )


@transaction.atomic
def start_rubric(joint: JointDraft) -> JointStart:
    """Apply the rubric and start every run, or do none of it. A run that exists is resumed instead."""
    application = apply_rubric(joint.rubric, joint.batch)
    runs = [_start(joint, criterion, cap) for criterion, cap in zip(application.criteria, joint.caps, strict=True)]
    return JointStart(application, [run for run, _new in runs], sum(new for _run, new in runs))


def _start(joint: JointDraft, criterion: Criterion, cap: float | None) -> tuple[Run, bool]:
    draft = draft_run(criterion, joint.judge, spending_cap=cap, **joint.options)
    run, started = start_or_find(draft)
    if run.state == Run.State.PAUSED and run.spending_cap is not None and run.spent >= run.spending_cap:
        raise _ask_for_more(joint.spent)
    if not started:
        carry_on(run, draft)
    return run, started


def _ask_for_more(spent: float) -> InputError:
    cause = _("The rubric's runs have spent %(spent)s together. Give a spending cap that is higher than that.")
    return InputError(cause % {"spent": write_cost(spent)})


def _split_cap(cap: float, spent: Sequence[float], forecasts: Sequence[Forecast]) -> list[float | None]:
    """Each run with items left gets what it has spent, and a part of the rest that goes with its forecast cost."""
    if not (unfinished := [forecast for forecast in forecasts if forecast.items]):
        return [None] * len(forecasts)
    if (left := cap - sum(spent)) <= 0:
        raise _ask_for_more(sum(spent))
    priced = all(forecast.most.cost for forecast in unfinished)
    weights = [forecast.most.cost if priced else forecast.items for forecast in forecasts]
    return [
        own + left * (weight / sum(weights)) if weight else None for own, weight in zip(spent, weights, strict=True)
    ]


def _add_forecasts(forecasts: Sequence[Forecast]) -> Forecast:
    """An item counts once, however many criteria it has yet to be judged on."""

    def add(usages: Sequence[Usage]) -> Usage:
        return Usage(*map(sum, zip(*map(astuple, usages), strict=True)))

    return Forecast(
        max(forecast.items for forecast in forecasts),
        add([forecast.least for forecast in forecasts]),
        add([forecast.most for forecast in forecasts]),
        measured=all(forecast.measured for forecast in forecasts),
        priced=any(forecast.priced for forecast in forecasts),
    )
