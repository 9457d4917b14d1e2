"""A batch's items, and everything that is known about one."""

import json
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from calibration.alerts.findings import TRAIT_ALERTS
from calibration.analysis.item_filters import ItemFilter, find_items
from calibration.models import Alert
from judging.access import may_view
from judging.answers.texts import Text
from judging.batches.lookups import evaluations
from judging.batches.scope import read_scope
from judging.kinds import CONFLICT, FAIL, FAILED, LETTERS, PASS, TIE, Kind
from judging.models import Batch
from reviews.models import UNSURE, WITHDRAWN, Entry

_ANY = ("", _("Any"))
_LABELS = [("labelled", _("Labelled")), ("unlabelled", _("Not labelled")), ("disagrees", _("Differs from the judge"))]
_BIASES = {"position": Alert.Kind.POSITION_BIAS, **TRAIT_ALERTS, "anchoring": Alert.Kind.ANCHORING}
_OUTCOMES: dict[str, list[str]] = {
    Kind.PAIR: ["a", "b", TIE],
    Kind.SINGLE: [PASS, FAIL],
    Kind.RANKING: list(LETTERS),
    Kind.CHOICE: [PASS, FAIL],
}
_EXCERPT = 140


def name_value(value: str | None, kind: str) -> str:
    """Name a verdict, an outcome or a label as it is stored: by the answer's letter in the file."""
    words = {
        TIE: gettext("tie"),
        PASS: gettext("pass"),
        FAIL: gettext("fail"),
        CONFLICT: gettext("conflict"),
        FAILED: gettext("no verdict"),
        UNSURE: gettext("cannot tell"),
        WITHDRAWN: gettext("withdrawn"),
    }
    if kind == Kind.CHOICE:
        words |= {PASS: gettext("right"), FAIL: gettext("wrong"), CONFLICT: gettext("right in some orders")}
    return words.get(value, value.upper()) if value else ""


class ItemFilterForm(forms.Form):
    outcome = forms.ChoiceField(label=_("Outcome"), required=False)
    label = forms.ChoiceField(label=_("Label"), required=False, choices=[_ANY, *_LABELS])
    category = forms.ChoiceField(label=_("Category"), required=False)
    bias = forms.ChoiceField(
        label=_("Behind a bias"),
        required=False,
        choices=[_ANY, *((name, kind.label) for name, kind in _BIASES.items())],
    )
    id = forms.CharField(label=_("Id"), required=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput)

    def __init__(self, data: Any, batch: Batch) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        outcomes = [*_OUTCOMES[batch.kind], CONFLICT, FAILED]
        fields["outcome"].choices = [_ANY, *((value, name_value(value, batch.kind)) for value in outcomes)]
        fields["category"].choices = [_ANY, *((name, name) for name in batch.categories)]
        unused = {"category": not batch.categories, "bias": batch.kind != Kind.PAIR, "label": batch.kind == Kind.CHOICE}
        for name in filter(unused.get, unused):
            del fields[name]


@may_view
def items(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    form = ItemFilterForm(request.GET, scope.batch)
    context: dict[str, Any] = {"scope": scope, "runs": evaluations(scope.criterion), "form": form}
    if form.is_valid():
        page, kind = find_items(scope, ItemFilter(**form.cleaned_data)), scope.batch.kind
        rows = [
            (found, _excerpt(found.text.prompt), name_value(found.outcome, kind), name_value(found.gold, kind))
            for found in page.items
        ]
        context |= {"rows": rows, "after": page.after}
    return render(request, "calibration/items.html", context)


def _excerpt(prompt: Text) -> str:
    if not isinstance(prompt, str):
        prompt = next((turn["content"] for turn in prompt if turn["role"] == "user"), "")
    return prompt if len(prompt) <= _EXCERPT else prompt[:_EXCERPT] + "…"


@may_view
def item(request: HttpRequest, batch_id: int, item_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    kind = scope.batch.kind
    found = get_object_or_404(scope.batch.items.select_related("text"), pk=item_id)
    calls = found.calls.filter(run=scope.run).select_related("reply", "judge").order_by("judge_id", "round", "order")
    outcomes = found.outcomes.filter(run__in=evaluations(scope.criterion)).select_related("run__judge").order_by("-run")
    entry = Entry.objects.filter(item=found, sample__criterion=scope.criterion).select_related("sample").first()
    held_out = bool(entry and entry.sample.holds_out(found.key))
    labels = entry.labels.all() if entry and not held_out else []
    context = {
        "scope": scope,
        "item": found,
        "extra": json.dumps(found.text.extra, ensure_ascii=False, indent=2) if found.text.extra else "",
        "answers": list(zip(LETTERS, found.text.answers, found.model_names or [""] * found.size, strict=False)),
        "calls": [(call, name_value(call.verdict, kind)) for call in calls],
        "outcomes": [(outcome, name_value(outcome.value, kind)) for outcome in outcomes],
        "entry": entry,
        "held_out": held_out,
        "gold": name_value(entry.gold, kind) if entry and not held_out else "",
        "labels": [(label, name_value(label.value, kind)) for label in labels],
    }
    return render(request, "calibration/item.html", context)
