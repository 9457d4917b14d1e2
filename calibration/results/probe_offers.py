"""The batches and probes that a judge's page offers."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from judging.batches.lookups import not_archived
from judging.judges.prompts.variants import VARIATIONS
from judging.kinds import SPECS
from judging.models import Criterion
from judging.runs.strategies import STRATEGIES

_OFFERED = 200


class ProbeForm(forms.Form):
    criterion = forms.TypedChoiceField(label=_("Batch"), coerce=int)
    strategy = forms.ChoiceField(choices=[(name, STRATEGIES[name].label) for name in VARIATIONS])

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        kinds = [kind for kind, spec in SPECS.items() if all(STRATEGIES[name].fits(spec) for name in VARIATIONS)]
        found = Criterion.objects.filter(not_archived(), batch__ready=True, batch__kind__in=kinds)
        self.criteria = {each.pk: each for each in found.select_related("batch").order_by("-batch_id", "pk")[:_OFFERED]}
        fields: dict[str, Any] = self.fields
        fields["criterion"].choices = [(pk, criterion.title) for pk, criterion in self.criteria.items()]
