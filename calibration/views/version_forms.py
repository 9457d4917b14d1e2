"""The forms on the page of versions."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from judging.batches.lookups import ready_batches
from judging.errors import errors_on
from judging.models import Batch, Criterion
from judging.series.membership import find_previous, list_earlier
from reviews.versions.sides import Sides, choose_sides

_BATCHES_OFFERED = 200


class SidesForm(forms.Form):
    """Always bound. A valid form has `sides`, which are None while nothing is chosen."""

    baseline: "forms.ModelChoiceField[Batch]" = forms.ModelChoiceField(
        None, label=gettext_lazy("Baseline"), required=False
    )
    model = forms.CharField(label=gettext_lazy("This batch's model"), required=False, strip=False)
    baseline_model = forms.CharField(label=gettext_lazy("The baseline's model"), required=False, strip=False)

    def __init__(self, criterion: Criterion, given: QueryDict) -> None:
        self._criterion, batch, data = criterion, criterion.batch, given.copy()
        self.sides: Sides | None = None
        has_models = len(batch.model_names) > batch.spec.sizes[-1]
        if not data.get("baseline") and (usual := find_previous(batch) or (batch if has_models else None)):
            data["baseline"] = str(usual.pk)
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        alike = fields["baseline"].queryset = ready_batches().filter(kind=batch.kind)
        named = str(data.get("baseline", ""))
        chosen = alike.filter(pk=named).first() if named.isdecimal() and len(named) < 19 else None
        others = [*list_earlier(batch)[:_BATCHES_OFFERED], *alike.exclude(archived=True)[:_BATCHES_OFFERED]]
        offered = dict.fromkeys(each for each in [*others, chosen] if each and (each != batch or has_models))
        fields["baseline"].widget.choices = [
            *([] if chosen else [("", _("Choose a batch"))]),
            *((each.pk, _("This batch itself") if each == batch else each.name) for each in offered),
        ]
        self.has_choices = bool(offered)
        self._offer_models("model", batch)
        self._offer_models("baseline_model", chosen)

    def _offer_models(self, name: str, batch: Batch | None) -> None:
        models = batch.model_names if batch else []
        if self.data.get(name) not in models:  # It was chosen for another baseline.
            self.data.pop(name, None)  # type: ignore[attr-defined]
        if batch and len(models) > 1:
            self.fields[name].widget = forms.Select(
                choices=[("", batch.subject or _("All")), *zip(models, models, strict=True)]
            )
        else:
            del self.fields[name]

    def clean(self) -> None:
        given = self.cleaned_data
        baseline, models = given.get("baseline"), (given.get("model"), given.get("baseline_model"))
        if baseline and (baseline != self._criterion.batch or all(models)):
            with errors_on(self):
                self.sides = choose_sides(self._criterion, baseline, *models)


class DropForm(forms.Form):
    points = forms.FloatField(label=gettext_lazy("Largest drop allowed, in points"), min_value=0)
