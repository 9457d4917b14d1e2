"""The buttons on a batch's result."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from calibration.goals.settling import remove_goal, set_goal
from calibration.reports.allocation import size_audit
from calibration.reports.borrowing import borrow_calibration
from calibration.reports.drift_checks import set_watch, start_check
from judging.access import may_manage
from judging.batches.scope import read_scope
from judging.errors import InputError
from judging.kinds import KindSpec
from judging.models import Run
from reviews.models import MAX_AUDIT


def _run_action(act: Callable[[HttpRequest, Run], str]) -> Callable[..., HttpResponse]:
    """Make a view that acts on the page's run, says how it went, and returns to the page."""

    @may_manage
    @require_POST
    @wraps(act)
    def view(request: HttpRequest, batch_id: int) -> HttpResponse:
        scope = read_scope(request, batch_id)
        if scope.run is None:
            raise Http404
        try:
            messages.success(request, act(request, scope.run))
        except InputError as error:
            messages.error(request, str(error))
        return redirect(scope.url("batch"))

    return view


def _read_number(request: HttpRequest, name: str, most: int) -> int:
    text = request.POST.get(name, "")
    if not (text.isdecimal() and len(text) < 19 and int(text) <= most):
        raise InputError(_("Give a whole number from 0 to %(most)s.") % {"most": f"{most:,}"})
    return int(text)


@_run_action
def plan_labels(request: HttpRequest, run: Run) -> str:
    size = size_audit(run.criterion, _read_number(request, "more", min(MAX_AUDIT, 100_000)))
    return _("The audit now holds %(size)s items, beside the conflicts.") % {"size": f"{size:,}"}


class _GoalForm(forms.Form):
    aim = forms.ChoiceField(choices=[(name, name) for name in ("min_rate", "half_width")])
    percent = forms.FloatField()
    model = forms.CharField(required=False)


@may_manage
@require_POST
def change_goal(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope, form = read_scope(request, batch_id), _GoalForm(request.POST)
    try:
        if "remove" in request.POST:
            remove_goal(scope.criterion)
            messages.success(request, _("The goal is removed. The queue serves its audit and conflicts."))
        else:
            set_goal(scope.criterion, **_read_goal(form, scope.criterion.spec))
            messages.success(request, _("The goal is set."))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(scope.url("batch"))


def _read_goal(form: _GoalForm, spec: KindSpec) -> dict[str, Any]:
    if not form.is_valid():
        raise InputError(str(spec.goal_error))
    aim, number = form.cleaned_data["aim"], round(form.cleaned_data["percent"] / spec.points, 8)
    low, high = (0, spec.length / 2) if aim == "half_width" else spec.span
    if not low < number < high:
        raise InputError(str(spec.goal_error))
    bars = dict(zip(("min_rate", "min_score"), spec.as_rate_and_mean(number), strict=True))
    return {"model": form.cleaned_data["model"], **({aim: number} if aim == "half_width" else bars)}


@_run_action
def borrow(request: HttpRequest, run: Run) -> str:
    lender = Run.objects.filter(pk=_read_number(request, "lender", 2**62)).first()
    borrow_calibration(run, lender, request.POST.get("category", "").strip())
    return _("The calibration is borrowed. The first labels from the queue will test it.")


@_run_action
def watch(request: HttpRequest, run: Run) -> str:
    days = _read_number(request, "days", 365)
    saved = set_watch(run, days or None)
    if "now" in request.POST:
        start_check(saved)
        return _("The drift check has started, on %(count)s items.") % {"count": len(saved.item_ids)}
    return _("Drift checks are scheduled.") if days else _("Scheduled drift checks are off.")
