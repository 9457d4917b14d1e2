"""The forms of the upload page and of a batch's settings."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from judging.batches.saving import is_subject_fixed, subject_choices
from judging.formats.faults import quote
from judging.kinds import SPECS, KindSpec
from judging.kinds.values import Kind
from judging.models import Batch, Series
from judging.rubrics.library import offer_rubrics
from judging.series.membership import NAME_CHARACTERS
from judging.uploads.importing import ImportOptions
from judging.uploads.previews import Preview
from judging.views.criterion_forms import CriterionForm, check_scale_fields
from judging.views.upload_mapping import add_menus

_OWN_CRITERION = ("criterion", "scale", "question", "levels", "guidelines")


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class _SeriesInput(forms.TextInput):
    """Suggests the series that exist, and takes a new name too."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        names = format_html_join("", '<option value="{}">', Series.objects.values_list("name")[:200])
        field = super().render(name, value, {**(attrs or {}), "list": "known-series"}, renderer)
        return format_html('{}<datalist id="known-series">{}</datalist>', field, names)


def _ask_for_series() -> forms.CharField:
    return forms.CharField(
        label=gettext_lazy("Series"),
        max_length=NAME_CHARACTERS,
        required=False,
        widget=_SeriesInput,
        help_text=gettext_lazy(
            "Optional. Versions of one product share a series, and with it their criteria and judge."
        ),
    )


def _ask_for_period() -> forms.ChoiceField:
    return forms.ChoiceField(
        label=gettext_lazy("Batches of the series"),
        required=False,
        choices=[
            ("", gettext_lazy("As it has them, or one for each upload")),
            (Series.Every.DAY, gettext_lazy("One for each day")),
            (Series.Every.WEEK, gettext_lazy("One for each week")),
        ],
        help_text=gettext_lazy("For live traffic. Each row goes to the day or week of its time, and is stored once."),
    )


class FilesForm(forms.Form):
    file = _FilesField(
        label=gettext_lazy("Files"),
        widget=_FilesInput,
        allow_empty_file=True,
        help_text=gettext_lazy("JSON Lines, JSON, CSV, TSV, xlsx or Parquet, gzipped or not. You can choose several."),
    )
    name = forms.CharField(
        label=gettext_lazy("Name of the batch"),
        max_length=200,
        required=False,
        help_text=gettext_lazy("Leave it empty to use the first file's name."),
    )
    series = _ask_for_series()
    every = _ask_for_period()


class ContextForm(forms.Form):
    """A column is chosen by its place in a list, since its name can be any text at all."""

    def offer_context(self, columns: Sequence[str], current: Sequence[str]) -> None:
        self._offered, self._current = list(columns), current
        if columns:
            self.fields["context"] = forms.MultipleChoiceField(
                label=_("Context"),
                required=False,
                choices=[(str(at), quote(column, 40)) for at, column in enumerate(columns)],
                initial=[str(at) for at, column in enumerate(columns) if column in current],
                widget=forms.CheckboxSelectMultiple,
                help_text=_("The judge and reviewers see the ticked columns. The others are kept as metadata."),
            )
            # Without it, a request that leaves the boxes out would untick them all.
            self.fields["offered"] = forms.BooleanField(required=False, initial=True, widget=forms.HiddenInput)

    def chosen_context(self) -> list[str]:
        if not self.cleaned_data.get("offered"):
            return list(self._current)
        return [self._offered[int(at)] for at in self.cleaned_data["context"]]


class ReadingForm(ContextForm):
    name = forms.CharField(label=gettext_lazy("Name of the batch"), max_length=200)
    series = _ask_for_series()
    every = _ask_for_period()
    kind = forms.ChoiceField(
        label=gettext_lazy("Kind"),
        required=False,
        choices=[("", gettext_lazy("As the columns suggest")), *Kind.choices],
    )
    encoding = forms.CharField(
        label=gettext_lazy("Text encoding"),
        max_length=39,
        required=False,
        widget=forms.TextInput({"placeholder": "utf-8"}),
    )

    keeps_thinking = forms.BooleanField(
        label=gettext_lazy("Count a <think> block as part of its answer"), required=False
    )

    def __init__(self, data: Any, preview: Preview, options: ImportOptions, **initial: str) -> None:
        super().__init__(
            data,
            initial={name: getattr(options, name) for name in ("series", "every", "kind", "subject", "keeps_thinking")}
            | initial,
        )
        current = [*preview.usual_context, *options.context]
        self.offer_context(list(preview.extra_columns), [name for name in current if name not in options.hidden])
        self._options, self._is_streamed, self._usual = options, preview.is_streamed, preview.usual_context
        self.fields["name"].required = not preview.is_streamed  # A stream names its own batches.
        if preview.kind and SPECS[preview.kind].has_sides and len(preview.models) == 2:
            models = [
                ("", _("As in the last version") if preview.last else _("The first model")),
                *zip(preview.models, preview.models, strict=True),
            ]
            self.fields["subject"] = forms.ChoiceField(
                label=_("Report the win rate of"), required=False, choices=models
            )
        self.prominent, self.folded, *self.by_file = add_menus(self, preview, options)
        self._offer_criteria(SPECS.get(preview.kind), options)

    def _offer_criteria(self, spec: KindSpec | None, options: ImportOptions) -> None:
        """A field that holds a choice stays even if the kind has no use for it, so that it can be emptied."""
        scaled = not spec or spec.takes_scale or bool(options.scale)
        fields = CriterionForm(None, scaled=scaled).fields
        fields["criterion"] = first = fields.pop("name")
        first.label, first.required = _("Name of the criterion"), False
        first.widget.attrs["placeholder"] = _("overall quality")
        self.fields |= fields
        if not spec or spec.takes_rubric or options.rubric:
            self.fields["rubric"] = forms.ChoiceField(
                label=_("Rubric"),
                required=False,
                choices=[("", _("None")), *offer_rubrics(options.rubric)],
                help_text=_("The batch gets all of its criteria. You choose a judge for them on the next page."),
            )
        self.initial = {
            **self.initial,
            **{name: getattr(options, name) for name in ("rubric", *_OWN_CRITERION)},
            "levels": "\n".join(options.levels),
        }

    def own_criterion(self) -> list[forms.BoundField]:
        return [self[name] for name in _OWN_CRITERION if name in self.fields]

    def has_own_criterion(self) -> bool:
        return any(field.value() for field in self.own_criterion())

    def clean(self) -> None:
        check_scale_fields(self)

    def basics(self) -> list[forms.BoundField]:
        names = ("name", "series", "every", "kind", "subject", "encoding")
        return [self[name] for name in names if name in self.fields and not (name == "name" and self._is_streamed)]

    def options(self) -> ImportOptions:
        menus = [self.prominent, self.folded, *self.by_file]
        columns = {key: column for each in menus for key, column in each.read(self.cleaned_data).items()}
        context = [name for name in self.chosen_context() if name not in columns.values()]
        usual = [name for name in self._usual if name in self._offered and name not in columns.values()]
        return ImportOptions(
            self.cleaned_data["kind"],
            columns,
            self.cleaned_data.get("subject", ""),
            self._options.seed,
            [name for name in context if name not in usual],
            [name for name in usual if name not in context] if self._offered else self._options.hidden,
            self.cleaned_data["keeps_thinking"],
            **{
                key: self.cleaned_data.get(key, "")
                for key in ("criterion", "question", "guidelines", "scale", "rubric", "series", "every")
            },
            levels=self.cleaned_data.get("levels", "").splitlines(),
        )


class BatchForm(ContextForm):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)

    def __init__(self, data: Any, batch: Batch) -> None:
        super().__init__(data, initial={"name": batch.name, "subject": batch.subject, "series": batch.series})
        if not (batch.live or (batch.series and batch.series.every)):
            self.fields["series"] = _ask_for_series()
        self.offer_context(list(dict.fromkeys([*batch.extra_columns, *batch.context_columns])), batch.context_columns)
        if batch.spec.has_sides and (models := subject_choices(batch)):
            self.fields["subject"] = forms.ChoiceField(
                label=_("Subject"),
                required=False,
                choices=[*zip(models, models, strict=True), ("", _("Side A, whichever model is on it"))],
                disabled=is_subject_fixed(batch),
                help_text=_("The model whose win rate is reported. It is fixed once the batch has a run."),
            )
