"""Recognising what a file holds from its columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.layouts.known import LAYOUTS, Layout, Role
from judging.formats.readers.cells import unpack
from judging.formats.readers.columns import bind, list_columns, simplify
from judging.formats.readers.tables import Record, Table

_NEAR_MISSES = [
    ({"answer_a", "answer_b"}, ["prompt", "answer_a", "answer_b"]),
    ({"options"}, ["prompt", "options", "correct"]),
]

MAPPABLE = sorted({field for layout in LAYOUTS for field in layout.fields})


@dataclass(frozen=True)
class Input:
    """A file, with how it is to be read."""

    table: Table
    layout: Layout
    chosen: Mapping[str, str]
    bound: Mapping[str, str]

    @property
    def exported(self) -> bool:
        """Our own exports keep an item's other columns inside `extra`. Those beside it are results."""
        own = {"id", "prompt", "category", "reference", "extra"}
        return own <= set(self.table.columns) and isinstance(unpack(self.table.first.get("extra")), dict)

    @property
    def judged(self) -> bool:
        return "g1_winner" in self.bound

    @property
    def others(self) -> list[str]:
        return [column for column in self.table.columns if column not in self.bound.values()]

    def records(self) -> Iterator[Record]:
        exported = self.exported
        for record in self.table.records(self.layout.fields, self.chosen):
            if exported:
                record.others.clear()
            yield record


def recognise(table: Table, kind: str, mapping: Mapping[str, str]) -> Input:
    """A mapping serves all the files of an upload, so each takes the part that names its own columns."""
    present = {simplify(column) for column in table.columns}
    chosen = {field: column for field, column in mapping.items() if not column or simplify(column) in present}
    wanted = {field for field, column in chosen.items() if column}
    for layout in LAYOUTS:
        if (kind in ("", layout.kind) or layout.role is not Role.ITEMS) and wanted <= set(layout.fields):
            try:
                bound = bind(layout.fields, table.columns, chosen)
            except InputError as error:
                raise table.source.refuse(str(error)) from None
            if layout.fits(bound):
                return Input(table, layout, chosen, bound)
    raise refuse_columns(table, chosen)


def refuse_columns(table: Table, mapped: Mapping[str, str]) -> InputError:
    present = {simplify(column) for column in table.columns}
    found = bind(["prompt", "verdict", "label", "judge", "answer_a", "answer_b", "options", "correct"], present, {})
    lacking = ""
    if found.keys() & {"verdict", "label", "judge"} and found.keys().isdisjoint({"prompt", "answer_a"}):
        cause = _(
            "This file has verdicts or labels (%(columns)s) but no prompts or answers. "
            "Upload the items first, then import it as verdicts or as labels."
        )
    else:
        if usual := next((needs for marks, needs in _NEAR_MISSES if found.keys() & marks), None):
            missing = [field for field in usual if field not in found and field not in mapped]
            lacking = _("No column was found for: %(fields)s.") % {"fields": ", ".join(missing)} if missing else ""
        cause = _(
            "The columns are: %(columns)s. A file needs prompt, answer_a and answer_b (pairs); prompt and answer "
            "(pass or fail); prompt and answers (rankings); or prompt, options and correct (multiple choice). "
            "Map its columns on the page, or with --map prompt=COLUMN and so on."
        )
    return table.source.refuse(f"{lacking} {cause % {'columns': list_columns(table.columns)}}".strip())
