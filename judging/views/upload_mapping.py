"""The preview's menus for saying which column is which: one set for all the files, and one for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from judging.formats.faults import quote
from judging.formats.layouts.known import Role
from judging.formats.layouts.mappings import spell_key
from judging.formats.layouts.reading import MappedTable
from judging.kinds import SPECS
from judging.kinds.values import LETTERS, RANKED_LETTERS
from judging.streams.arrivals import TIME, find_time_column
from judging.uploads.importing import ImportOptions
from judging.uploads.previews import Preview, offer_columns

_NO_COLUMN = "none"
_FILE_MENUS = 600  # Django takes 1,000 fields in a request.
_FIELDS = [
    *["id", "prompt", "input", "system", "messages", "answer"],
    *(f"answer_{letter}" for letter in RANKED_LETTERS),
    *["answers", "chosen", "rejected", "claim", "model", "models"],
    *(f"model_{letter}" for letter in RANKED_LETTERS),
    "options",
    *(f"option_{letter}" for letter in LETTERS),
    *["correct", "correct_index", "correct_number", "correct_text", "category", "reference"],
]


@dataclass
class Menus:
    """A column is chosen by its place in `columns`, since its name can be any text at all."""

    form: forms.Form
    columns: list[str]
    file: MappedTable | None = None
    names: list[str] = field(default_factory=list)  # of the fields that have a menu

    def add(self, name: str, chosen: Mapping[str, str], found: Mapping[str, str]) -> None:
        unset = _("As for all files") if self.file else _("Automatic")
        if name in found and name not in chosen:
            unset = _("%(column)s (automatic)") % {"column": quote(found[name], 40)}
        choices = [("", unset), (_NO_COLUMN, _("No column"))]
        choices += [(str(at), quote(column, 40)) for at, column in enumerate(self.columns)]
        menu = forms.ChoiceField(label=name, required=False, choices=choices)
        if self.file:
            menu.widget.attrs["aria-label"] = f"{self.file.table.source.name}: {name}"
        if name in chosen:
            menu.initial = str(self.columns.index(chosen[name])) if chosen[name] in self.columns else _NO_COLUMN
        self.form.fields[self._name_menu(name)] = menu
        self.names.append(name)

    def _name_menu(self, name: str) -> str:
        return f"map_{self.file.number}_{name}" if self.file else f"map_{name}"

    def show(self) -> list[forms.BoundField]:
        return [self.form[self._name_menu(name)] for name in self.names]

    def read(self, cleaned: Mapping[str, Any]) -> dict[str, str]:
        return {
            spell_key(self.file.number, name) if self.file else name: "" if at == _NO_COLUMN else self.columns[int(at)]
            for name in self.names
            if (at := cleaned[self._name_menu(name)])
        }


def add_menus(form: forms.Form, preview: Preview, options: ImportOptions) -> list[Menus]:
    """Return the likely fields' menus, then the other fields', then each file's if there are several."""
    inputs = [given for given in preview.inputs if given.layout.role is not Role.JUDGMENTS]
    found = {name: column for given in reversed(inputs) for name, column in given.bound.items()}
    own = SPECS[options.kind].columns if options.kind in SPECS else ["answer_a", "answer_b", "answer"]
    likely = {"id", "category", *([] if found else ["prompt", *own]), *found, *options.columns}
    needless = {f"option_{letter}" for letter in LETTERS[len(preview.columns) :]}
    menus = [Menus(form, preview.columns), Menus(form, preview.columns)]
    # Where the files differ, no one column is the automatic choice.
    agreed = {name: found[name] for name in found if all(i.bound.get(name, found[name]) == found[name] for i in inputs)}
    for name in _FIELDS:
        if name in likely or name not in needless:
            menus[name not in likely].add(name, options.columns, agreed)
    if preview.is_streamed or TIME in options.columns:
        menus[0].add(TIME, options.columns, {TIME: column} if (column := find_time_column(preview.columns)) else {})
    bound = {given.table: given.bound for given in preview.inputs}
    for file in preview.files if len(preview.files) > 1 or any(file.own for file in preview.files) else []:
        if sum(len(each.names) for each in menus[2:]) < _FILE_MENUS:
            menus.append(Menus(form, offer_columns([file.table]), file))
            for name in _FIELDS:
                if name in {*likely, *file.own, "prompt", "model", "reference"}:
                    menus[-1].add(name, file.own, bound.get(file.table, {}))
    return menus
