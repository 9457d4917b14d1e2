"""The forms of the Labelling tab."""

from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth import get_user_model
from django.utils.translation import gettext_lazy as _

from judging.access import MANAGE, REVIEW
from judging.models import Batch
from reviews.models import Sample
from reviews.offline.draws import MAX_DRAW
from reviews.queue.assignments import ADJUDICATES, BOTH, LABELS, Rights
from reviews.sampling.samples import list_judged_criteria

_PARTS = {
    "labels": (_("Labels"), LABELS),
    "adjudicates": (_("Labels and adjudicates"), BOTH),
    "only": (_("Adjudicates only"), ADJUDICATES),
}


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Sample
        fields = ["audit_size", "overlap_percent", "overlap_reviewers", "held_out_percent", "adaptive"]
        widgets = {"overlap_reviewers": forms.Select(choices=[(2, "2"), (3, "3")])}
        help_texts = {
            "audit_size": _(
                "How many of the items that the judge settled are checked by people. More narrows the interval."
            ),
            "overlap_percent": _("They cannot see each other's labels. This measures how far people agree."),
            "held_out_percent": _("Kept from whoever tunes the judge's prompt, to check the result on."),
            "adaptive": _("Draw more from the outcomes on which people's labels vary most."),
        }


class DrawForm(forms.Form):
    count = forms.IntegerField(label=_("Items"), min_value=1, max_value=MAX_DRAW, initial=50)
    format = forms.ChoiceField(
        label=_("File"),
        choices=[("sheet", _("Blind sheet (CSV), sides shuffled")), ("jsonl", _("JSON Lines with ids"))],
    )
    all_criteria = forms.BooleanField(
        label=_("The same items for all criteria, in one file"), required=False, initial=True
    )
    # New with each showing of the form, so that a double click draws once.
    key = forms.CharField(max_length=40, required=False, initial=uuid4, widget=forms.HiddenInput)

    def __init__(self, batch: Batch | None, *args: Any) -> None:
        """Without a batch, it draws a comparison's prompts."""
        super().__init__(*args)
        if batch is None:
            self.fields["count"].label = _("Prompts")
        if batch is None or len(list_judged_criteria(batch)) < 2:
            del self.fields["all_criteria"]


class ReleaseForm(forms.Form):
    number = forms.IntegerField(required=False)
    count = forms.IntegerField(required=False, min_value=1)


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_("A filled-in sheet, or the column id with label or with a column for each criterion."),
    )
    sampling = forms.ChoiceField(
        label=_("How were the items chosen?"),
        required=False,
        choices=[
            ("", _("Drawn here, and any others picked")),
            ("drawn", _("All drawn here")),
            ("random", _("At random from the whole batch")),
            ("picked", _("Picked by someone")),
        ],
        help_text=_("A picked label settles its item, and enters the estimate only when the draw reaches it."),
    )
    reviewer = forms.CharField(
        label=_("Reviewer"), max_length=200, required=False, help_text=_("For the rows that name nobody.")
    )
    column = forms.CharField(
        label=_("Column"),
        max_length=500,
        required=False,
        help_text=_("For another tool's file that has several, such as a Label Studio export."),
    )
    encoding = forms.CharField(
        label=_("Text encoding"), max_length=39, required=False, widget=forms.TextInput({"placeholder": "utf-8"})
    )
    replace = forms.BooleanField(label=_("Replace earlier votes that name nobody"), required=False)
    overrule = forms.BooleanField(label=_("These are rulings, which overrule the gold labels"), required=False)
    simulated = forms.BooleanField(label=_("These labels are simulated"), required=False)


class AssignmentsForm(forms.Form):
    """A choice for each reviewer's account."""

    def __init__(self, batch: Batch, *args: Any) -> None:
        super().__init__(*args)
        names = {rights: name for name, (_title, rights) in _PARTS.items()}
        assigned = {each.user_id: names[Rights(each.labels, each.adjudicates)] for each in batch.assignments.all()}
        parts = [("", _("Not assigned")), *((name, title) for name, (title, _rights) in _PARTS.items())]
        self._accounts = {}
        for account in get_user_model().objects.order_by("username"):
            if account.pk in assigned or (account.has_perm(REVIEW) and not account.has_perm(MANAGE)):
                part = assigned.get(account.pk, "")
                name = f"account_{account.pk}"
                self._accounts[name] = account.pk
                self.fields[name] = forms.ChoiceField(label=str(account), choices=parts, initial=part, required=False)

    def chosen(self) -> dict[int, Rights]:
        return {self._accounts[name]: _PARTS[part][1] for name, part in self.cleaned_data.items() if part}
