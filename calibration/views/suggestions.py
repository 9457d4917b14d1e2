"""Asking for a suggestion, and following one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from calibration.models import Suggestion
from calibration.suggestions.budgets import DEFAULT_CALLS, MAX_CALLS
from calibration.suggestions.standing import Standing, visible_suggestions
from calibration.suggestions.steering import (
    is_cut_short,
    start_suggestion,
    stop_suggestion,
    suggest_free_name,
)
from calibration.suggestions.summaries import summarise_suggestion, write_share
from calibration.workbench.drafts import check_base
from judging.access import may_manage, may_view
from judging.batches.lookups import find_judge
from judging.batches.scope import Scope, read_scope
from judging.errors import InputError, errors_on
from judging.judges.providers.api_formats import API_FORMATS
from judging.models import Judge, Run
from judging.runs.cost_forecast import write_cost
from judging.runs.engine import seconds_since_heartbeat

_RECENT = 5
_STALLED_SECONDS = 30


class _ResumeForm(forms.Form):
    writer = forms.ChoiceField(label=_("Writer"))
    calls = forms.IntegerField(label=_("Calls at most"), min_value=1, max_value=MAX_CALLS, initial=DEFAULT_CALLS)
    spending_cap = forms.FloatField(label=_("Spending cap"), required=False, min_value=0)

    def __init__(self, base: Run, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.auto_id = "suggestion-%s"
        served = Judge.objects.filter(provider__in=API_FORMATS, archived=False).values_list("name", flat=True)
        names = dict.fromkeys([base.judge.name, *served])
        self.fields["writer"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]

    def start(self, base: Run, name: str) -> Suggestion:
        given = self.cleaned_data
        return start_suggestion(base, find_judge(given["writer"]), name, given["calls"], given["spending_cap"])[0]


class _StartForm(_ResumeForm):
    name = forms.CharField(label=_("Name of the new judge"), max_length=200)
    field_order = ["name"]


def describe_suggestions(scope: Scope) -> dict[str, Any]:
    """What calibration/suggestions/card.html needs beside `scope`."""
    recent = visible_suggestions().filter(base__criterion=scope.criterion)[:_RECENT]
    context: dict[str, Any] = {"suggestions": [_describe_briefly(Standing(each)) for each in recent]}
    if scope.run is None:
        return context
    try:
        check_base(scope.run)
    except InputError as error:
        return context | {"suggestion_obstacle": str(error)}
    return context | {"suggestion_form": _StartForm(scope.run, initial={"name": suggest_free_name(scope.run.judge)})}


def _describe_briefly(standing: Standing) -> dict[str, Any]:
    return {
        "suggestion": standing.suggestion,
        "name": standing.name,
        "before": write_share(standing.agreement_before),
        "after": write_share(standing.best.agreement) if standing.best else "",
    }


@may_manage
@require_POST
def start(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    if scope.run is None:
        raise Http404
    form = _StartForm(scope.run, request.POST)
    if form.is_valid():
        with errors_on(form):
            return redirect("suggestion", form.start(scope.run, form.cleaned_data["name"]).pk)
    context = describe_suggestions(scope) | {"scope": scope, "suggestion_form": form}
    return render(request, "calibration/suggestions/new.html", context)


@may_view
@require_safe
def show(request: HttpRequest, suggestion_id: int) -> HttpResponse:
    suggestion = get_object_or_404(visible_suggestions(), pk=suggestion_id)
    context = _describe(suggestion)
    if suggestion.state in (Suggestion.State.SPENT, Suggestion.State.CAPPED) or is_cut_short(Standing(suggestion)):
        limits = {"calls": suggestion.calls, "spending_cap": suggestion.spending_cap}
        context["form"] = _ResumeForm(suggestion.base, initial=limits | {"writer": context["summary"].writer})
    return render(request, "calibration/suggestions/suggestion.html", context)


@may_view
@require_safe
def show_progress(request: HttpRequest, suggestion_id: int) -> HttpResponse:
    suggestion = visible_suggestions().filter(pk=suggestion_id, state=Suggestion.State.RUNNING).first()
    if suggestion is None:
        return HttpResponseClientRefresh()
    return render(request, "calibration/suggestions/progress.html", _describe(suggestion))


def _describe(suggestion: Suggestion) -> dict[str, Any]:
    base, summary = suggestion.base, summarise_suggestion(Standing(suggestion))
    heartbeat = seconds_since_heartbeat()
    quiet = (timezone.now() - suggestion.created_at).total_seconds() if heartbeat is None else heartbeat
    return {
        "scope": Scope(base.criterion.batch, base.criterion, base),
        "suggestion": suggestion,
        "summary": summary,
        "before": write_share(summary.agreement_before),
        "spent": write_cost(summary.spent),
        "cap": write_cost(suggestion.spending_cap) if suggestion.spending_cap else "",
        "no_worker": suggestion.is_running and quiet > _STALLED_SECONDS,
    }


@may_manage
@require_POST
def stop(request: HttpRequest, suggestion_id: int) -> HttpResponse:
    stop_suggestion(get_object_or_404(visible_suggestions(), pk=suggestion_id))
    return redirect("suggestion", suggestion_id)


@may_manage
@require_POST
def resume(request: HttpRequest, suggestion_id: int) -> HttpResponse:
    suggestion = get_object_or_404(visible_suggestions(), pk=suggestion_id)
    form = _ResumeForm(suggestion.base, request.POST)
    if form.is_valid():
        with errors_on(form):
            if not form.start(suggestion.base, suggestion.name).is_running:
                messages.error(request, _("To go on, raise the limit at which it ended."))
            return redirect("suggestion", suggestion_id)
    return render(request, "calibration/suggestions/suggestion.html", _describe(suggestion) | {"form": form})


urlpatterns = [
    path("batches/<int:batch_id>/suggestions/", start, name="suggestion-start"),
    path("suggestions/<int:suggestion_id>/", show, name="suggestion"),
    path("suggestions/<int:suggestion_id>/progress/", show_progress, name="suggestion-progress"),
    path("suggestions/<int:suggestion_id>/stop/", stop, name="suggestion-stop"),
    path("suggestions/<int:suggestion_id>/resume/", resume, name="suggestion-resume"),
]
