"""The forms that edit a rubric, upload one, and apply one to a batch."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from judging.errors import errors_on
from judging.models import Batch
from judging.rubrics.applying import Application, plan_rubric
from judging.rubrics.contents import DESCRIPTION_CHARACTERS, MAX_CRITERIA, NAME_CHARACTERS, Contents, make_contents
from judging.rubrics.joint_runs import JointDraft, draft_rubric
from judging.rubrics.library import find_rubric, offer_rubrics
from judging.views.criterion_forms import CriterionForm, fill_criterion, read_criterion
from judging.views.run_forms import RunForm, offer_judges


class _RubricCriterionForm(CriterionForm):
    field_order = ["name", "scale", "question", "levels", "guidelines"]

    def __init__(self, data: Any, number: int, initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial, prefix=str(number))
        self.fields["question"].widget.attrs["rows"] = 5
        self.fields["guidelines"].help_text = _("The judge and reviewers both follow them. Markdown works.")


class RubricForm(forms.Form):
    """The buttons that add, remove and move a criterion post the form, which comes back rearranged and unchecked."""

    name = forms.CharField(label=_("Name of the rubric"), max_length=NAME_CHARACTERS)
    description = forms.CharField(label=_("What it is for"), max_length=DESCRIPTION_CHARACTERS, required=False)

    def __init__(self, data: QueryDict | None, rubric: Contents) -> None:
        initial = {"name": rubric.name, "description": rubric.description}
        rows = list(map(fill_criterion, rubric.criteria)) or [{}]
        self.focus = 0  # the number of the criterion that was added or moved, if any
        if data is not None:
            rows = _read_rows(data)
            if data.keys() & {"add", "remove", "up"}:
                self._rearrange(rows, data)
                initial, data = {name: str(data.get(name, "")) for name in initial}, None
            else:
                rows = [row for row in rows if any(map(str.strip, row.values()))] or [{}]
        super().__init__(data, initial=initial)
        self.criteria = [
            _RubricCriterionForm(None if data is None else {f"{number}-{name}": row[name] for name in row}, number, row)
            for number, row in enumerate(rows, 1)
        ]
        if self.focus:
            self.criteria[self.focus - 1].fields["name"].widget.attrs["autofocus"] = True

    def _rearrange(self, rows: list[dict[str, str]], data: QueryDict) -> None:
        numbers = {str(number): number for number in range(1, len(rows) + 1)}
        if (number := numbers.get(str(data.get("up")), 0)) > 1:
            rows.insert(number - 2, rows.pop(number - 1))
            self.focus = number - 1
        elif number := numbers.get(str(data.get("remove")), 0):
            del rows[number - 1]
            self.focus = min(number, len(rows))
        if not rows or ("add" in data and len(rows) < MAX_CRITERIA):
            rows.append({})
            self.focus = len(rows)

    @property
    def has_room(self) -> bool:
        return len(self.criteria) < MAX_CRITERIA

    def clean(self) -> None:
        if self.errors or not all(form.is_valid() for form in self.criteria):
            raise forms.ValidationError(_("Nothing was saved. Correct the fields that are marked below."))
        with errors_on(self):
            self.rubric = make_contents(**self.cleaned_data, criteria=list(map(read_criterion, self.criteria)))


def _read_rows(data: QueryDict) -> list[dict[str, str]]:
    numbers = [number for number in range(1, 5 * MAX_CRITERIA) if f"{number}-name" in data]
    return [{name: str(data.get(f"{number}-{name}", "")) for name in CriterionForm.base_fields} for number in numbers]


class RubricFileForm(forms.Form):
    file = forms.FileField(label=_("File"), help_text=_("A TOML file, like those that you can download here."))
    name = forms.CharField(
        label=_("Name of the rubric"),
        max_length=NAME_CHARACTERS,
        required=False,
        help_text=_("Leave it empty to use the name in the file."),
    )
    replace = forms.BooleanField(label=_("Replace a rubric of the same name"), required=False)


class ApplyForm(forms.Form):
    """Always bound, like RunForm. A valid one has a `chosen` rubric, a `plan` and, to judge, a `joint` draft."""

    rubric = forms.ChoiceField(label=_("Rubric"))
    judge = RunForm.base_fields["judge"]
    sample = forms.IntegerField(
        label=_("Size of a random sample"),
        required=False,
        min_value=1,
        help_text=_("Every criterion is judged on the same items. Leave it empty for all of them."),
    )
    spending_cap = forms.FloatField(
        label=_("Spending cap"),
        required=False,
        help_text=_("For all of the runs together. Each gets a share, and pauses once it has spent that."),
    )

    def __init__(self, batch: Batch, given: QueryDict) -> None:
        self._batch = batch
        self.plan: Application | None = None
        self.joint: JointDraft | None = None
        data = given.copy()
        if batch.series and batch.series.judge_id:
            data.setdefault("judge", str(batch.series.judge_id))
        judges, rubrics = offer_judges(data.getlist("judge")), offer_rubrics(str(given.get("rubric", "")))
        data.setdefault("rubric", rubrics[0][1][0][0])
        data.setdefault("judge", str(judges[0].pk) if judges else "")
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["rubric"].choices, fields["judge"].queryset = rubrics, judges
        fields["rubric"].error_messages["invalid_choice"] = _("There is no such rubric. It may have been deleted.")
        self.has_judges = bool(judges)
        self._judging = self.has_judges and "only" not in given

    def clean(self) -> None:
        if not self._judging:
            for name in ("judge", "sample", "spending_cap"):
                self.errors.pop(name, None)
        if self.errors:
            return
        given = dict(self.cleaned_data)
        with errors_on(self):
            self.chosen = find_rubric(given.pop("rubric"))
            self.plan = plan_rubric(self.chosen, self._batch)
            if self._judging:
                self.joint = draft_rubric(self.chosen, self._batch, **given)
