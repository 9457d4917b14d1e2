"""A batch's items, and everything that is known about one."""

import json
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from calibration.alerts.findings import TRAIT_ALERTS, AlertKind
from calibration.analysis.item_filters import ItemFilter, find_items
from calibration.results.probes import describe_call
from judging.access import may_view
from judging.answers.material import gather_material
from judging.answers.texts import Text, first_question, spell
from judging.batches.scope import read_scope
from judging.judges.providers import prepare
from judging.kinds.orders import uploaded_order
from judging.kinds.values import LETTERS
from judging.models import Call, Criterion, Item, Run
from judging.templatetags.prose import typeset
from reviews.models import Entry

_ANY = ("", _("Any"))
_LABELS = [("labelled", _("Labelled")), ("unlabelled", _("Not labelled")), ("disagrees", _("Differs from the judge"))]
_BIASES = {
    "position": AlertKind.POSITION_BIAS,
    **TRAIT_ALERTS,
    "anchoring": AlertKind.ANCHORING,
    "drift": AlertKind.DRIFT,
    "low": AlertKind.RATE_DROP,
}
_EXCERPT = 140
_PROBE_CALLS = 12


class ItemFilterForm(forms.Form):
    outcome = forms.ChoiceField(label=_("Outcome"), required=False)
    label = forms.ChoiceField(label=_("Label"), required=False, choices=[_ANY, *_LABELS])
    category = forms.ChoiceField(label=_("Category"), required=False)
    bias = forms.ChoiceField(label=_("Behind an alert"), required=False)
    id = forms.CharField(label=_("Id"), required=False)
    probe = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput)

    def __init__(self, data: Any, criterion: Criterion) -> None:
        super().__init__(data)
        batch, spec = criterion.batch, criterion.spec
        fields: dict[str, Any] = self.fields
        fields["outcome"].choices = [_ANY, *((value, spec.name_value(value)) for value in spec.outcomes())]
        fields["category"].choices = [_ANY, *((name, name) for name in batch.categories)]
        biases = [*_BIASES] if spec.has_sides else ["position", *["drift", "low"] * spec.has_rate]
        fields["bias"].choices = [_ANY, *((name, _BIASES[name].label) for name in biases)]
        unused = {"category": not batch.categories, "label": spec.exact_match}
        for name in filter(unused.get, unused):
            del fields[name]


@may_view
def items(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    form = ItemFilterForm(request.GET, scope.criterion)
    context: dict[str, Any] = {"scope": scope, "form": form}
    if form.is_valid():
        page, spec = find_items(scope, ItemFilter(**form.cleaned_data)), scope.criterion.spec
        rows = [
            (
                found,
                _excerpt(found.text.prompt),
                spec.name_outcome(found.outcome, found.score),
                spec.name_value(found.gold),
            )
            for found in page.items
        ]
        context |= {"rows": rows, "after": page.after, "probe": form.cleaned_data["probe"]}
    return render(request, "calibration/items.html", context)


def _excerpt(prompt: Text) -> str:
    words = first_question(prompt)
    return words if len(words) <= _EXCERPT else words[:_EXCERPT] + "…"


@may_view
def item(request: HttpRequest, batch_id: int, item_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    name_value = scope.criterion.spec.name_value
    found = get_object_or_404(scope.batch.items.select_related("text"), pk=item_id)
    calls = found.calls.filter(run=scope.run).select_related("reply", "judge").order_by("judge_id", "round", "order")
    outcomes = found.outcomes.filter(run__in=scope.runs).select_related("run__judge").order_by("-run_id")
    entry = Entry.objects.filter(item=found, sample__criterion=scope.criterion).select_related("sample").first()
    held_out = bool(entry and entry.sample.holds_out(found.pk, found.key))
    labels = entry.labels.all() if entry and not held_out else []
    material, raw = gather_material(found, scope.criterion.briefing, uploaded_order(found.size)), "raw" in request.GET
    shown = typeset(material, raw)
    stored = zip(found.text.answers, material.answers, strict=True)
    thoughtful = [spell(whole) if whole != answer else "" for whole, answer in stored]
    extra = {column: cell for column, cell in found.text.extra.items() if column not in scope.batch.context_columns}
    if found.text.correct and found.text.reference:
        extra["reference"] = found.text.reference
    context = {
        "scope": scope,
        "item": found,
        "shown": shown,
        "raw": raw,
        "extra": json.dumps(extra, ensure_ascii=False, indent=2) if extra else "",
        "answers": list(zip(LETTERS, shown.answers, found.model_names or [""] * found.size, thoughtful, strict=False)),
        "calls": [(call, name_value(call.verdict)) for call in calls],
        "outcomes": [
            (outcome, scope.criterion.spec.name_outcome(outcome.value, outcome.score)) for outcome in outcomes
        ],
        "probe_calls": _list_probe_calls(found, scope.criterion),
        "entry": entry,
        "held_out": held_out,
        "gold": name_value(entry.gold) if entry and not held_out else "",
        "labels": [(label, name_value(label.value)) for label in labels],
    }
    return render(request, "calibration/item.html", context)


def _list_probe_calls(item: Item, criterion: Criterion) -> list[tuple[Call, str, str, str]]:
    """The newest, each with its verdict, the answers' forms and the message that was sent."""
    calls = item.calls.filter(run__criterion=criterion, run__purpose__in=Run.PROBING).order_by("-run_id", "round")
    return [
        (
            call,
            criterion.spec.name_value(call.verdict),
            describe_call(call),
            prepare(call.judge, call.run, item, call.order, call.round).prompt.user,
        )
        for call in calls.select_related("reply", "judge", "run__judge", "run__criterion__batch")[:_PROBE_CALLS]
    ]
