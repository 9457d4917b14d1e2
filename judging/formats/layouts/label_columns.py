"""A file of labels with a column for each criterion."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from judging.formats.faults import quote
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow, is_annotator, make_label, read_batch
from judging.formats.readers.columns import bind, find_columns, list_columns, simplify
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Record, Table

DONE = "done"  # in a sheet's cell that needs no label
_HEADED = re.compile(r"\s*(label|note)\s*[:：]\s*(.+?)\s*", re.IGNORECASE | re.DOTALL)
_SHARED = ["id", "ticket", "reviewer", "note"]
# What a draw's own file shows of an item.
_MATERIAL = re.compile(
    r"(batch|criteria|context|prompt|reference|left|right|answer(s|_[a-h])?|option_\d)(_continued_\d+)?"
)

_Criteria = Sequence[Sequence[str]]  # each by its name, and then by any earlier one


class LabelColumns(NamedTuple):
    rows: dict[int, FileRows[LabelRow]]  # by a criterion's place in the list; empty for any other kind of file
    notes: list[str]


def head_column(field: str, criterion: str) -> str:
    return f"{field}: {criterion}"


def read_label_columns(source: Source, criteria: _Criteria) -> LabelColumns:
    """A criterion's column is headed “label: NAME” or, in a file with no plain label and no raters, just NAME."""
    table = Table(source, [name for names in criteria for name in names])
    is_plain = any(_is_plain_label(column, criteria) for column in table.columns)
    columns = table.columns if is_plain else table.list_all_columns()
    labels, notes = _find_headed(columns, "label"), _find_headed(columns, "note")
    others = [
        column for column in columns if column not in labels | notes and not (labels and _MATERIAL.fullmatch(column))
    ]
    bound = bind(_SHARED, others, {})
    others = [column for column in others if column not in bound.values()]
    bare = [column for column in others if _find(column, criteria) and not _is_plain_label(column, criteria)]
    if is_plain and not any(_find(name, criteria) for name in labels.values()):
        return LabelColumns({}, _note_unread(bare))
    if not (matched := _match(source, labels | dict(zip(bare, bare, strict=True)), criteria)):
        return LabelColumns({}, [])
    if is_plain or not bound.keys() & {"id", "ticket"}:
        cause = _(
            "A file with a column for each criterion needs the column id, and no plain label. It has: %(columns)s."
        )
        raise source.refuse(cause % {"columns": list_columns(columns)})
    noted = {at: {"note": column} for at, column in _match(source, notes, criteria).items()}
    readers = {at: partial(_make_row, bound | {"label": column}, noted.get(at, {})) for at, column in matched.items()}
    # The first reading ends at the column's first label.
    filled = [at for at in matched if any(row.label for row in FileRows(table, [], readers[at]))]
    if not filled:
        raise source.refuse(_("The file has no labels."))
    unread = [column for column in others if column not in bare and not _MATERIAL.fullmatch(column)]
    return LabelColumns({at: FileRows(table, [], readers[at]) for at in filled}, _note_unread(unread))


def _is_plain_label(column: str, criteria: _Criteria) -> bool:
    """“winner” is a name for the label, unless it is a criterion's."""
    if _HEADED.fullmatch(column):
        return False
    is_label = find_columns("label", [column]) and (simplify(column) == "label" or not _find(column, criteria))
    return bool(is_label) or is_annotator(column)


def _find_headed(columns: Sequence[str], field: str) -> dict[str, str]:
    found = {column: _HEADED.fullmatch(column) for column in columns}
    return {column: match[2] for column, match in found.items() if match and match[1].lower() == field}


def _make_row(columns: Mapping[str, str], own: Mapping[str, str], record: Record) -> list[LabelRow]:
    """The criterion's `own` cells, where they hold anything, stand in for the row's."""
    cells = record.others
    fields = {field: cells.get(column) for field, column in columns.items()}
    fields |= {field: cells[column] for field, column in own.items() if cells.get(column)}
    [row] = make_label(replace(record, fields=fields, others={}))
    return [replace(row, label="" if row.label in (DONE, "nan") else row.label, batch=read_batch(record))]


def _note_unread(columns: Sequence[str]) -> list[str]:
    return [_("These columns were not read: %(columns)s.") % {"columns": list_columns(columns)}] if columns else []


def _find(name: str, criteria: _Criteria) -> list[int]:
    """The criteria with just this name or, failing that, with it in another spelling or as an earlier name."""
    exact = [at for at, names in enumerate(criteria) if name == names[0]]
    return exact or [at for at, names in enumerate(criteria) if simplify(name) in filter(None, map(simplify, names))]


def _match(source: Source, names: dict[str, str], criteria: _Criteria) -> dict[int, str]:
    columns: dict[int, str] = {}
    for column, name in names.items():
        if len(found := _find(name, criteria)) != 1 or found[0] in columns:
            cause = _(
                "The column “%(name)s” must name one criterion, which no other column names. They are: %(known)s."
            )
            raise source.refuse(cause % {"name": quote(column), "known": list_columns(names[0] for names in criteria)})
        columns[found[0]] = column
    return columns
