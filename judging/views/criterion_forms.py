"""A criterion's fields, which a batch's settings, the upload's preview and a rubric's form share."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from judging.batches.criteria import TEXT_CHARACTERS
from judging.batches.definitions import Definition
from judging.errors import errors_on
from judging.kinds.scales import read_levels, read_scale, write_levels
from judging.models import Criterion


class CriterionForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    question = forms.CharField(
        label=_("Question"),
        max_length=TEXT_CHARACTERS,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("Put to the judge and to reviewers alike, such as “Which answer is more accurate?”"),
    )
    scale = forms.CharField(
        label=_("Scale"),
        max_length=20,
        required=False,
        help_text=_("The lowest and highest score, such as 1-5. Leave it empty for pass or fail."),
    )
    levels = forms.CharField(
        label=_("Levels"),
        max_length=5000,
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text=_("What the scores mean, one a line, such as “1 = Cannot be followed”. You may leave some out."),
    )
    guidelines = forms.CharField(
        label=_("Guidelines"),
        max_length=TEXT_CHARACTERS,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Reviewers see them at once, and the judge from the next run on. Markdown works."),
    )

    def __init__(self, data: Any = None, *, scaled: bool = True, settled: bool = False, **options: Any) -> None:
        super().__init__(data, **options)
        for name in ("question", "scale", "levels"):
            self.fields[name].disabled = settled
        if scaled:
            example = _("Put to the judge and to reviewers alike, such as “How accurate is the answer?”")
            self.fields["question"].help_text = example
        else:
            del self.fields["scale"], self.fields["levels"]

    def clean(self) -> None:
        check_scale_fields(self)


def check_scale_fields(form: forms.BaseForm) -> None:
    """Show a mistake beside the one of the two fields that holds it, and scroll to it: these forms are long."""
    if "scale" in form.cleaned_data:
        with errors_on(form, "scale"):
            read_scale(form.cleaned_data["scale"])
    if {"scale", "levels"} <= form.cleaned_data.keys():
        with errors_on(form, "levels"):
            read_scale(form.cleaned_data["scale"], read_levels(form.cleaned_data["levels"].splitlines()))
    for name in form.errors.keys() & form.fields.keys():
        form.fields[name].widget.attrs["autofocus"] = True


def read_criterion(form: forms.BaseForm) -> Definition:
    given = form.cleaned_data
    scale = read_scale(given.get("scale", ""), read_levels(given.get("levels", "").splitlines()))
    return Definition(given["name"], given["question"], given["guidelines"], scale)


def fill_criterion(criterion: Criterion | Definition) -> dict[str, str]:
    texts = {name: getattr(criterion, name) for name in ("name", "question", "guidelines")}
    return texts | {"scale": str(criterion.scale or ""), "levels": write_levels(criterion.scale)}
