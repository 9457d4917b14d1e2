"""A file of labels with a column for each criterion."""

import re
from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from judging.formats.faults import quote
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow, make_column_label
from judging.formats.readers.columns import bind, list_columns, simplify
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Table

_HEADED = re.compile(r"\s*(label|note)\s*[:：]\s*(.+?)\s*", re.IGNORECASE | re.DOTALL)
_SHARED = ["id", "ticket", "reviewer", "note"]


def head_column(field: str, criterion: str) -> str:
    return f"{field}: {criterion}"


def read_label_columns(source: Source, criteria: Sequence[Sequence[str]]) -> dict[int, FileRows[LabelRow]]:
    """The rows by a criterion's place in the list, where it has a column with any label. Empty for any other file.

    Each criterion is given by its names. Its column is headed “label: NAME” or, in a file with no other, just NAME.
    """
    table = Table(source, [name for names in criteria for name in names])
    headed = {column: found for column in table.columns if (found := _HEADED.fullmatch(column))}
    labels, notes = (
        {column: found[2] for column, found in headed.items() if found[1].lower() == field}
        for field in ("label", "note")
    )
    bound = bind([*_SHARED, "label"], table.columns, {})
    if "label" in bound and not labels:
        return {}
    bare = {column: column for column in table.columns if column not in bound.values() and _find(column, criteria)}
    if not (columns := _match(source, labels or bare, criteria)):
        return {}
    if "label" in bound or not bound.keys() & {"id", "ticket"}:
        cause = _(
            "A file with a column for each criterion needs the column id, and no plain label. It has: %(columns)s."
        )
        raise source.refuse(cause % {"columns": list_columns(table.columns)})
    noted = _match(source, notes, criteria)
    filled = {at: column for at, column in columns.items() if not table.is_empty(column)}
    if not filled:
        raise source.refuse(_("The file has no labels."))
    return {
        at: FileRows(table, _SHARED, partial(make_column_label, column=column, notes=noted.get(at, "")))
        for at, column in filled.items()
    }


def _find(name: str, criteria: Sequence[Sequence[str]]) -> list[int]:
    """The criteria with just this name or, failing that, with it in another spelling or as an earlier name."""
    exact = [at for at, names in enumerate(criteria) if name == names[0]]
    return exact or [at for at, names in enumerate(criteria) if simplify(name) in filter(None, map(simplify, names))]


def _match(source: Source, names: dict[str, str], criteria: Sequence[Sequence[str]]) -> dict[int, str]:
    columns: dict[int, str] = {}
    for column, name in names.items():
        if len(found := _find(name, criteria)) != 1 or found[0] in columns:
            cause = _(
                "The column “%(name)s” must name one criterion, which no other column names. They are: %(known)s."
            )
            raise source.refuse(cause % {"name": quote(column), "known": list_columns(names[0] for names in criteria)})
        columns[found[0]] = column
    return columns
