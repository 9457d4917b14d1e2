"""Recognising what a file holds from its columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.known import LAYOUTS, Layout, Role
from judging.formats.readers.cells import is_blank, unpack
from judging.formats.readers.columns import bind, find_columns, list_columns, simplify
from judging.formats.readers.tables import Record, Table

_NEAR_MISSES = [
    ({"answer_a", "answer_b"}, ["prompt", "answer_a", "answer_b"]),
    ({"options"}, ["prompt", "options", "correct"]),
]
_PREDICTIONS = {"prediction", "modelanswer"}


@dataclass(frozen=True)
class Input:
    """A file, with how it is to be read."""

    table: Table
    layout: Layout
    chosen: Mapping[str, str]
    bound: Mapping[str, str]
    assumptions: Sequence[str] = ()

    @property
    def exported(self) -> bool:
        """Our own exports keep an item's other columns inside `extra`. Those beside it are results."""
        own = {"id", "prompt", "category", "reference", "extra"}
        has_extra = isinstance(unpack(self.table.first.get("extra")), dict)
        return own <= set(self.table.columns) and has_extra and not self.table.tool

    @property
    def title(self) -> str:
        return f"{self.table.tool.name}: {self.layout.title}" if self.table.tool else str(self.layout.title)

    @property
    def judged(self) -> bool:
        return "g1_winner" in self.bound

    @property
    def others(self) -> list[str]:
        return [column for column in self.table.columns if column not in self.bound.values()]

    def records(self, skips: Faults) -> Iterator[Record]:
        """Those that have an item."""
        exported = self.exported
        for record in self.table.records(self.layout.fields, self.chosen):
            if exported:
                record.others.clear()
            if record.tool_row and record.tool_row.error:
                skips.add(f"{record.where} ({quote(record.tool_row.cells['id'])})", record.tool_row.error)
            elif not (record.tool_row and record.tool_row.is_repeat):
                yield record


def recognise(table: Table, kind: str, chosen: Mapping[str, str]) -> Input:
    wanted = {field for field, column in chosen.items() if column}
    for layout in LAYOUTS:
        allowed = (kind in ("", layout.kind) or layout.role is not Role.ITEMS) and wanted <= set(layout.fields)
        if allowed and layout.fits(bound := _bind(table, layout, chosen)):
            settled, assumptions = _settle_rivals(table, chosen, bound)
            return Input(table, layout, settled, _bind(table, layout, settled), assumptions)
    raise refuse_columns(table, chosen)


def _bind(table: Table, layout: Layout, chosen: Mapping[str, str]) -> dict[str, str]:
    try:
        bound = bind(layout.fields, table.columns, chosen)
    except InputError as error:
        raise table.source.refuse(str(error)) from None
    fields: dict[str, str] = {}
    for field, column in bound.items():
        if fields.setdefault(column, field) != field:
            cause = _("The column “%(name)s” is mapped to both %(one)s and %(other)s. A column fills one field.")
            raise table.source.refuse(cause % {"name": quote(column), "one": fields[column], "other": field})
    return bound


def _settle_rivals(
    table: Table, chosen: Mapping[str, str], bound: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Add to the mapping where several columns go by one field's names and the first is not the right one."""
    settled, notes = dict(chosen), []
    free = [column for column in table.columns if column not in bound.values()]
    for field, column in bound.items():
        rivals = [] if field in chosen else find_columns(field, free)
        predictions = [rival for rival in rivals if simplify(rival) in _PREDICTIONS]
        if simplify(column) == field == "answer" and predictions:
            settled[field] = predictions[0]
            note = _("%(file)s: “%(taken)s” is the model's answer, and “%(other)s” is metadata.")
            if "reference" not in {*bound, *chosen}:
                settled["reference"] = column
                note = _("%(file)s: “%(taken)s” is the model's answer, and “%(other)s” is the reference.")
        elif rivals and is_blank(table.first.get(column)) and table.is_empty(column):
            if not (taken := _find_filled(table, rivals)):
                continue
            settled[field], note = taken, _("%(file)s: “%(taken)s” is read in place of “%(other)s”, which is empty.")
        elif field == "answer" and (taken := _find_filled(table, rivals)):
            cause = _(
                "Either “%(one)s” or “%(other)s” could be the model's answer. Map answer to the one that is, and "
                "reference to the other if that is the right answer."
            )
            raise table.source.refuse(cause % {"one": quote(column), "other": quote(taken)})
        else:
            continue
        free.remove(settled[field])
        notes.append(note % {"file": table.source.name, "taken": quote(settled[field]), "other": quote(column)})
    return settled, notes


def _find_filled(table: Table, rivals: Sequence[str]) -> str:
    return next((rival for rival in rivals if not table.is_empty(rival)), "")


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
            "(single answers); prompt and answers (rankings); or prompt, options and correct (multiple choice). "
            "Map its columns on the page, or with --map prompt=COLUMN and so on."
        )
    return table.source.refuse(
        f"{lacking} {cause % {'columns': list_columns(table.columns)}} {table.scan.hint}".strip()
    )
