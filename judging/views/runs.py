"""A batch's runs, and following and steering one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from judging.access import may_manage, may_view
from judging.batches.scope import Scope, read_scope
from judging.errors import InputError
from judging.models import Provider, Run
from judging.runs import control
from judging.runs.cost_forecast import explain_basis, forecast_run, list_figures, write_cost
from judging.runs.descriptions import (
    RECENT_FAILURES,
    count_failures,
    describe_selection,
    describe_strategy,
    list_common_errors,
    write_duration,
    write_rate,
)
from judging.runs.engine import seconds_since_heartbeat
from judging.runs.progress import read_progress
from judging.runs.starting import Draft, visible_runs
from judging.runs.strategies import count_kept_in_order
from judging.views.run_forms import CapForm

_RUNS_A_PAGE = 50
_STALLED_SECONDS = 30


@may_view
@require_safe
def list_runs(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    runs = scope.criterion.runs.select_related("judge", "second_judge").prefetch_related("panel")
    page = Paginator(runs, _RUNS_A_PAGE).get_page(request.GET.get("page"))
    failures = count_failures(list(page))
    context = {
        "scope": scope,
        "page": page,
        "rows": [(run, describe_strategy(run), failures.get(run.pk, 0), write_cost(run.spent)) for run in page],
        "working": any(run.has_work for run in page),
    }
    return render(request, "runs/list.html", context)


@may_view
@require_safe
def show_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(visible_runs(), pk=run_id)
    draft = Draft.of(run)
    context = _describe_progress(run) | {
        "scope": Scope(run.criterion.batch, run.criterion, run if run.purpose == Run.Purpose.EVALUATION else None),
        "members": [run.judge, *draft.panel],
        "simulated": any(judge.simulated for judge in draft.judges),
        "strategy": describe_strategy(run),
        "selection": describe_selection(run),
        "kept_in_order": count_kept_in_order(run),
    }
    if run.state == Run.State.PAUSED and not run.live:
        forecast = forecast_run(draft)
        context |= {"figures": list_figures(forecast), "basis": explain_basis(forecast)}
    return render(request, "runs/run.html", context)


@may_view
@require_safe
def show_progress(request: HttpRequest, run_id: int) -> HttpResponse:
    """The buttons depend on the state, so a change of state reloads the whole page."""
    run = visible_runs().filter(pk=run_id).first()
    if run is None or run.state != request.GET.get("state"):
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", _describe_progress(run))


def _describe_progress(run: Run) -> dict[str, object]:
    progress = read_progress(run)
    stalled = (progress.seconds_idle or 0) > _STALLED_SECONDS
    heartbeat = seconds_since_heartbeat() if stalled else 0
    return {
        "run": run,
        "recorded": run.judge.provider == Provider.RECORDED,
        "progress": progress,
        "rate": "" if progress.rate is None else write_rate(progress.rate),
        "left": "" if progress.seconds_left is None else write_duration(progress.seconds_left),
        "idle": "" if progress.seconds_idle is None else write_duration(progress.seconds_idle),
        "spent": write_cost(run.spent),
        "cap": write_cost(run.spending_cap) if run.spending_cap else "",
        "stalled": stalled,
        "waiting_for": progress.waiting_for if progress.is_held_up else [],
        "faulty": [judge for judge in run.judges if str(judge.pk) in run.faults] if run.faults else [],
        "no_worker": heartbeat is None or heartbeat > _STALLED_SECONDS,
        "errors": list_common_errors(run) if progress.failed else [],
        "errors_counted": RECENT_FAILURES if progress.failed > RECENT_FAILURES else None,
    }


@may_manage
@require_POST
def steer_run(request: HttpRequest, run_id: int, action: str) -> HttpResponse:
    run = get_object_or_404(visible_runs(), pk=run_id)
    try:
        if action in ("resume", "cap"):
            _change_cap(request, run, action == "resume")
        elif action == "retry":
            control.retry_failed(run)
        else:
            (control.pause_run if action == "pause" else control.cancel_run)(run)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("run", run.pk)


@transaction.atomic
def _change_cap(request: HttpRequest, run: Run, resume: bool) -> None:
    """Only the button removes a cap: a browser also sends an empty field for a number that it cannot read."""
    form = CapForm(request.POST)
    if "no_cap" in request.POST:
        control.set_cap(run, None)
    elif form.is_valid() and (cap := form.cleaned_data["spending_cap"]) is not None:
        control.set_cap(run, cap)
    elif form.errors or not resume or (run.spending_cap and "spending_cap" in request.POST):
        raise InputError(_("The spending cap must be a number above zero."))
    if resume:
        control.resume_run(run)
