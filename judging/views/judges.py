"""The pages that list, show, add, edit and test judges."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from judging.access import may_manage, may_view
from judging.batches.lookups import find_judge, ready_batches
from judging.errors import errors_on
from judging.judges.connection_check import list_examples, prepare_example, try_judge
from judging.judges.forms import JudgeForm, form_class, list_settings
from judging.judges.providers.presets import PRESETS
from judging.judges.versions import is_frozen, runs_of, save_judge
from judging.models import Judge, Provider, Run
from judging.runs.starting import visible_runs

_FIRST = ["name", "provider", "base_url", "model", "key_variable", "seed", "noise"]
_FOLDED = {
    gettext_lazy("Prompt and defences"): [
        "language",
        "prompt",
        "scores",
        "letter_only",
        "strip_markdown",
        "length_penalty",
        "ideal_length",
    ],
    gettext_lazy("Limits and prices"): [
        "concurrency",
        "requests_per_minute",
        "input_price",
        "output_price",
        "cache_write_price",
        "timeout",
    ],
    gettext_lazy("Request"): ["temperature", "max_tokens", "structured_output", "probabilities", "extra_body"],
}
# An alert and the page on biases link to each of these.
_DEFENCES: dict[str, tuple[dict[str, object], object]] = {
    "length": (
        {"length_penalty": True},
        gettext_lazy("The length penalty is switched on below. Check the ideal length, then save."),
    ),
    "style": ({"strip_markdown": True}, gettext_lazy("Stripping Markdown is switched on below. Save to keep it.")),
    "rules": (
        {"prompt": ""},
        gettext_lazy("Your own prompt is cleared below, so the built-in one and its rules apply. Save to keep that."),
    ),
}
_RUNS_SHOWN = 10
_BATCHES_SHOWN = 5


@may_view
def list_judges(request: HttpRequest) -> HttpResponse:
    newest = {judge.name: judge for judge in Judge.objects.order_by("name", "version")}
    counts = Counter[str]()
    for part in ("runs", "panel_runs", "second_runs"):
        counts.update(dict(Judge.objects.values_list("name").annotate(Count(part))))
    archived = bool(request.GET.get("archived"))
    rows = [(judge, counts[name]) for name, judge in newest.items() if judge.archived == archived]
    return render(request, "judges/list.html", {"rows": rows, "archived": archived, "others": len(newest) - len(rows)})


@may_view
def show_judge(request: HttpRequest, judge_id: int) -> HttpResponse:
    return render(request, "judges/judge.html", _describe(request, get_object_or_404(Judge, pk=judge_id)))


@may_manage
@require_POST
def test_judge(request: HttpRequest, judge_id: int) -> HttpResponse:
    judge = _find_callable(judge_id)
    trial = try_judge(judge)
    if request.headers.get("HX-Request"):
        return render(request, "judges/trial.html", {"trial": trial})
    return render(request, "judges/judge.html", _describe(request, judge) | {"trial": trial})


@may_manage
@sensitive_post_parameters()
def add_judge(request: HttpRequest) -> HttpResponse:
    chosen = request.GET.get("preset", "")
    start = Judge(**PRESETS[chosen].judge_fields()) if chosen in PRESETS else Judge()
    if chosen == Provider.SIMULATED:
        start.provider = Provider.SIMULATED
    form = form_class(start.provider)(request.POST or None, initial=list_settings(start))
    if form.is_valid() and Judge.objects.filter(name=form.cleaned_data["name"]).exists():
        form.add_error("name", _("There is a judge of this name already. Choose another name, or edit that judge."))
    if judge := _save(form):
        messages.success(request, _("The judge is added. Test it before you start a run."))
        return redirect("judge", judge.pk)
    context = {"presets": PRESETS, "chosen": chosen if chosen in PRESETS or start.simulated else ""}
    return render(request, "judges/form.html", context | _lay_out(form, start))


@may_manage
@sensitive_post_parameters()
def edit_judge(request: HttpRequest, judge_id: int) -> HttpResponse:
    judge = find_judge(_find_callable(judge_id).name)
    settings = list_settings(judge)
    defence, notice = _DEFENCES.get(request.GET.get("defence", ""), ({}, ""))
    if defence and all(settings.get(name, value) == value for name, value in defence.items()):
        notice = _("This judge has that defence already.")
    form = form_class(judge.provider)(request.POST or None, initial=settings | defence)
    form.fields["name"].disabled = True
    if saved := _save(form):
        if saved.pk == judge.pk:
            messages.success(request, _("The judge is saved."))
        else:
            said = _("Saved as version %(new)s. Earlier runs and their calibration stay with version %(old)s.")
            messages.success(request, said % {"new": saved.version, "old": judge.version})
        if stalled := _find_named_run(request, "stalled"):
            return redirect("run", stalled.pk)
        return redirect(_find_rerun_url(request, saved) or reverse("judge", args=[saved.pk]))
    context = {"judge": judge, "frozen": is_frozen(judge), "defence": notice}
    return render(request, "judges/form.html", context | _lay_out(form, judge, unfold=set(defence)))


def _find_named_run(request: HttpRequest, parameter: str) -> Run | None:
    named = request.GET.get(parameter, "")
    return visible_runs().filter(pk=named).first() if named.isdecimal() and len(named) < 10 else None


def _find_rerun_url(request: HttpRequest, judge: Judge) -> str:
    """A defence that began at a run's alert goes on to the same run with the new version."""
    if not (run := _find_named_run(request, "run")):
        return ""
    options = {"criterion": run.criterion_id, "judge": judge.pk, "strategy": run.strategy, "rounds": run.rounds}
    options |= {"panel": [*run.panel.values_list("pk", flat=True)], "context_columns": run.context_columns}
    options |= {
        name: value for name in ("recuse", "conflicts_as_ties", "spending_cap") if (value := getattr(run, name))
    }
    options["second_judge"] = run.second_judge_id or ""
    return f"{reverse('run-new', args=[run.criterion.batch_id])}?{urlencode(options, doseq=True)}"


def _find_callable(judge_id: int) -> Judge:
    judge = get_object_or_404(Judge, pk=judge_id)
    if judge.provider == Provider.RECORDED:
        raise Http404
    return judge


def _save(form: JudgeForm) -> Judge | None:
    if form.is_valid():
        with errors_on(form):
            return save_judge(form.cleaned_data["name"], **form.judge_fields())
    return None


def _lay_out(form: JudgeForm, judge: Judge, unfold: set[str] | None = None) -> dict[str, Any]:
    """Show what a judge cannot do without, and fold the rest away unless it needs attention."""
    wanted = {*form.errors, *(unfold or ())}
    sections = [
        {"title": title, "fields": fields, "open": not wanted.isdisjoint(names)}
        for title, names in _FOLDED.items()
        if (fields := [form[name] for name in names if name in form.fields])
    ]
    placed = set(_FIRST).union(*_FOLDED.values())
    first = [form[name] for name in _FIRST if name in form.fields] + [each for each in form if each.name not in placed]
    return {"form": form, "first": first, "sections": sections, "simulated": judge.simulated}


def _describe(request: HttpRequest, judge: Judge) -> dict[str, Any]:
    versions = list(Judge.objects.filter(name=judge.name))
    runs = runs_of(judge).filter(criterion__batch__ready=True).select_related("criterion__batch")
    context: dict[str, Any] = {"judge": judge, "newest": versions[0], "runs": runs[:_RUNS_SHOWN]}
    context["used"] = any(runs_of(version).exists() for version in versions)
    if judge.provider == Provider.RECORDED:
        return context | {"versions": [(version, []) for version in versions]}
    older = [*versions[1:], None]
    context |= {
        "settings": _list_shown_settings(judge),
        "batches": ready_batches().order_by("-pk")[:_BATCHES_SHOWN],
        "versions": [(new, _list_changes(new, old)) for new, old in zip(versions, older, strict=True)],
    }
    if not judge.simulated:
        examples = list_examples(judge)
        shown = next((example for example in examples if example.name == request.GET.get("kind")), examples[0])
        context |= {"kinds": examples, "kind": shown, "prompt": prepare_example(judge, shown.spec).prompt}
    return context


def _list_shown_settings(judge: Judge) -> list[tuple[str, object]]:
    """List the server, the limits and whatever differs from the defaults. The prompt is shown on its own."""
    settings = list_settings(judge)
    form = form_class(judge.provider)(initial=settings)
    defaults = list_settings(Judge(provider=judge.provider))
    rows: list[tuple[str, object]] = []
    for name in dict.fromkeys([*_FIRST, *settings]):
        always = name in ("provider", "seed", "noise", "concurrency", "timeout")
        if name in settings and name not in ("name", "prompt") and (always or settings[name] != defaults[name]):
            rows.append((str(form[name].label), _show(form[name])))
    return rows


def _show(field: forms.BoundField) -> object:
    value = field.value()
    if isinstance(field.field, forms.ChoiceField):
        return dict(field.field.widget.choices)[value]
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    return f"{value:g}" if isinstance(value, float) else value


def _list_changes(new: Judge, old: Judge | None) -> list[str]:
    if old is None:
        return []
    before, labels = list_settings(old), form_class(new.provider).base_fields
    return [str(labels[name].label) for name, value in list_settings(new).items() if value != before[name]]
