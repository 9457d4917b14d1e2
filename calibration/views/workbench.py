"""Where judge and people disagree, beside an editor for the judge's prompt."""

from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from calibration.versions.comparison_goals import prove_draft
from calibration.views.comparison_actions import read_form
from calibration.views.proofs import spell_query
from calibration.views.suggestions import describe_suggestions
from calibration.workbench.bench import Bench, open_bench
from calibration.workbench.cases import Case, Details, doubt_case, read_details
from calibration.workbench.drafts import list_drafts, suggest_name
from calibration.workbench.trials import draft_like, find_trial_run, try_prompt
from judging.access import MANAGE, may_manage, may_view
from judging.answers.material import gather_material
from judging.answers.texts import clean_text
from judging.batches.lookups import annotate_failures, choose_run
from judging.batches.scope import Scope, read_scope
from judging.errors import InputError, errors_on
from judging.judges.replies.reasons import read_reason
from judging.kinds.orders import uploaded_order
from judging.kinds.values import LETTERS
from judging.models import Call, Judge, Run
from judging.runs.cost_forecast import forecast_run, list_figures
from judging.runs.descriptions import list_common_errors
from judging.runs.starting import find_same_run
from judging.templatetags.prose import Typeset, typeset
from reviews.views.queues import account_of

_CASES_A_PAGE = 10
_DRAFTS_SHOWN = 20


class CapForm(forms.Form):
    spending_cap = forms.FloatField(label=gettext_lazy("Spending cap"), required=False, min_value=0)


class PromptForm(CapForm):
    prompt = forms.CharField(label=gettext_lazy("The judge's prompt"), widget=forms.Textarea({"rows": 13}))
    name = forms.CharField(
        label=gettext_lazy("Save as"),
        max_length=200,
        help_text=gettext_lazy("A judge of its own, with a version for each try. The one in use does not change."),
    )


@dataclass(frozen=True)
class ShownCase:
    details: Details
    material: Typeset
    answers: list[tuple[str, SafeString]]  # with their letters
    said: list[tuple[Judge, str, list[tuple[Call, str]]]]  # each judge, its outcome, and its calls with their reasons
    gold: str
    opinions: list[str]  # empty text for one that is awaited


def _read_draft(request: HttpRequest, base: Run) -> Judge | None:
    named = request.GET.get("draft")
    draft = next((each for each in list_drafts(base.judge) if str(each.pk) == named), None)
    if named and not draft:
        raise Http404
    return draft


def _find_base_of_draft(request: HttpRequest, scope: Scope) -> Run | None:
    """For an address that names a draft and no run."""
    named = request.GET.get("draft", "")
    bases = Judge.objects.filter(drafts=int(named)) if named.isdecimal() and len(named) < 10 else Judge.objects.none()
    return choose_run(annotate_failures(scope.runs.filter(judge__name__in=bases.values("name"))))


def _locate(scope: Scope, draft: Judge | None) -> str:
    return scope.url("workbench") + (f"&draft={draft.pk}" if draft else "")


@may_view
@require_safe
def workbench(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "workbench")
    if not scope.run:
        return render(request, "calibration/workbench/page.html", {"scope": scope})
    if "run" not in request.GET and (base := _find_base_of_draft(request, scope)):
        scope = replace(scope, run=base)
    assert scope.run
    bench = open_bench(scope.run, _read_draft(request, scope.run))
    name = bench.draft.name if bench.draft else suggest_name(scope.run.judge)
    return _show(request, scope, bench, PromptForm(initial={"name": name, "prompt": bench.prompt}))


@may_manage
@require_POST
def try_draft(request: HttpRequest, batch_id: int) -> HttpResponse:
    """A prompt that is refused comes back in its box."""
    scope = read_scope(request, batch_id, "workbench")
    if not scope.run:
        raise Http404
    draft, form = _read_draft(request, scope.run), PromptForm(request.POST)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            run = try_prompt(scope.run, clean_text(given["name"]), clean_text(given["prompt"]), given["spending_cap"])
            return redirect(_locate(scope, run.judge))
    return _show(request, scope, open_bench(scope.run, draft), form)


def _show(request: HttpRequest, scope: Scope, bench: Bench, form: PromptForm) -> HttpResponse:
    context = {
        "scope": scope,
        "bench": bench,
        "form": form,
        "query": _locate(scope, bench.draft).partition("?")[2],
        "drafts": list_drafts(bench.run.judge)[:_DRAFTS_SHOWN],
        "errors": list_common_errors(bench.trial.run) if bench.trial else [],
    }
    if bench.trusted and bench.is_editable and account_of(request).has_perm(MANAGE):
        context |= _forecast(bench)
    return render(
        request, "calibration/workbench/page.html", context | describe_suggestions(scope) | _list_cases(request, bench)
    )


def _forecast(bench: Bench) -> dict[str, Any]:
    """What a try would take, and what judging the whole batch would unless that is done."""
    try:
        trial = draft_like(bench.run, bench.draft or bench.run.judge, bench.trusted)
        whole = draft_like(bench.run, bench.draft) if bench.draft else None
    except InputError as error:
        return {"misfit": str(error)}
    same = whole and find_same_run(whole)
    return {
        "trial_figures": list_figures(forecast_run(trial)),
        "whole_figures": list_figures(forecast_run(whole)) if whole and not same else [],
        "has_prices": any(judge.has_prices for judge in trial.judges),
    }


def _list_cases(request: HttpRequest, bench: Bench) -> dict[str, Any]:
    lists = {"disagreements": (_("Disagreements"), bench.disagreements)}
    if (trial := bench.trial) and trial.cases:
        still = [case for case in trial.wrong if not case.backs(case.outcome)]
        lists = {
            "broken": (_("Broken"), trial.broken),
            "mended": (_("Mended"), trial.mended),
            "still": (_("Still wrong"), still),
        }
    if bench.doubted:
        lists["doubted"] = _("Label in doubt"), bench.doubted
    chosen = request.GET.get("list", "")
    chosen = chosen if chosen in lists else max(lists, key=lambda name: bool(lists[name][1]))
    page = Paginator(lists[chosen][1], _CASES_A_PAGE).get_page(request.GET.get("page"))
    return {
        "lists": [(name, title, len(cases)) for name, (title, cases) in lists.items()],
        "chosen": chosen,
        "page": page,
        "cases": _describe_cases(bench, list(page)),
    }


def _describe_cases(bench: Bench, cases: list[Case]) -> list[ShownCase]:
    criterion, runs = bench.run.criterion, [(bench.run, {case.item_id: case.outcome for case in cases})]
    runs += [(bench.trial.run, bench.trial.outcomes)] if bench.trial else []
    name, details, shown = criterion.spec.name_value, [read_details(run, cases) for run, _outcomes in runs], []
    for case, *own in zip(cases, *details, strict=True):
        item = own[0].item
        material = typeset(gather_material(item, criterion.briefing, uploaded_order(item.size)))
        said = [
            (run.judge, name(outcomes[item.pk]), [(call, read_reason(call.reply.text)) for call in each.calls])
            for (run, outcomes), each in zip(runs, own, strict=True)
            if item.pk in outcomes
        ]
        answers = list(zip(LETTERS.upper(), material.answers, strict=False))
        opinions = [name(each.value) for each in case.second_opinions]
        shown.append(ShownCase(own[0], material, answers, said, name(case.gold), opinions))
    return shown


@may_view
def show_progress(request: HttpRequest, batch_id: int) -> HttpResponse:
    """Once the trial has stopped, the whole page is loaded again."""
    scope = read_scope(request, batch_id, "workbench")
    draft = scope.run and _read_draft(request, scope.run)
    run = find_trial_run(scope.run, draft) if scope.run and draft else None
    if not run or run.state != Run.State.RUNNING:
        return HttpResponseClientRefresh()
    context = {"scope": scope, "run": run, "query": request.GET.urlencode()}
    return render(request, "calibration/workbench/progress.html", context)


@may_manage
@require_POST
def doubt(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "workbench")
    if not scope.run:
        raise Http404
    try:
        doubt_case(scope.run, clean_text(request.POST.get("item", "")), account_of(request).get_username())
    except InputError as error:
        messages.error(request, str(error))
    else:
        if request.headers.get("HX-Request"):  # The prompt that is being edited stays on the page.
            return render(request, "calibration/workbench/awaited.html")
    if request.headers.get("HX-Request"):
        return HttpResponseClientRefresh()
    return redirect(f"{reverse('workbench', args=[batch_id])}?{request.GET.urlencode()}")


@may_manage
@require_POST
def prove(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "workbench")
    if not (scope.run and (draft := _read_draft(request, scope.run))):
        return redirect(_locate(scope, None))
    try:
        rivals = prove_draft(scope.run, draft, read_form(CapForm(request.POST))["spending_cap"])
    except InputError as error:
        messages.error(request, str(error))
        return redirect(_locate(scope, draft))
    return redirect(f"{reverse('proof', args=[batch_id])}?{spell_query(rivals)}")
