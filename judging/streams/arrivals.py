"""Reading rows for a stream: each gets its day, and a key by which it is known when it comes again."""

import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from operator import itemgetter

from django.utils import timezone
from django.utils.translation import gettext as _

from judging.answers.material import find_cell
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.layouts.known import Role
from judging.formats.layouts.reading import MappedTable, Reading
from judging.formats.layouts.rows import ItemRow, clean_row
from judging.formats.readers.cells import is_blank, read_name, read_string
from judging.formats.readers.columns import simplify
from judging.formats.spools import in_portions
from judging.kinds.orders import stable_key
from judging.kinds.values import Kind
from judging.streams.times import read_time

TIME = "time"  # the field, in a mapping
_TIME_NAMES = ("time", "timestamp", "createdat", "datetime", "date", "时间", "日期")


@dataclass(frozen=True)
class Arrival(ItemRow):
    day: date = date.min
    key: int = 0  # of all that the row says


def split_time(mapping: Mapping[str, str]) -> tuple[dict[str, str], str | None]:
    """The mapping of the item's own fields, and the column of its time: None for the usual ones, "" for none."""
    return {field: column for field, column in mapping.items() if field != TIME}, mapping.get(TIME)


def find_time_column(columns: Iterable[str], names: Sequence[str] = _TIME_NAMES) -> str:
    spelled = {simplify(column): column for column in columns}
    return next((spelled[name] for name in names if name in spelled), "")


class StreamReading(Reading):
    """Rows need no id, and may repeat. The time stays among a row's extra columns."""

    numbers_rows = False

    def __init__(self, files: Sequence[MappedTable], kind: str, time_column: str | None) -> None:
        super().__init__(files, kind)
        self._time_column, self._today = time_column, timezone.localdate()
        self._has_ids = not self._joined or all("id" in given.bound for given in self._parts)
        self.untimed = 0
        self.extra_columns: dict[str, None] = {}  # an ordered set

    def _plan(self, kind: str) -> tuple[str, bool]:
        """Several files of single answers are more rows, and not the sides of pairs."""
        answers = [given for given in self._parts if given.layout.role is Role.ANSWERS]
        if not (kind in ("", Kind.SINGLE) and answers == self._parts):
            return super()._plan(kind)
        return super()._plan(Kind.SINGLE)[0], False

    def _accept(self, given: ItemRow, seen: set[int]) -> Arrival:
        own_id = read_name(given.id) if self._has_ids else ""
        row = clean_row(replace(given, id=own_id or "none"), self.kind)
        column = self._find_time(row.extra)
        cell = find_cell(row.extra, column) if column else None
        time = None if is_blank(cell) else read_time(cell)
        self.untimed += time is None
        if len(self.extra_columns) < limits.COLUMNS:
            self.extra_columns.update(dict.fromkeys(row.extra))
        # As text, so that the same row is the same in JSON and in CSV.
        extra = {
            name: read_string(value) for name, value in row.extra.items() if name != column and not is_blank(value)
        }
        said = vars(row) | {"id": own_id, "extra": extra, "time": time and time.isoformat()}
        key = stable_key(json.dumps(said, sort_keys=True))
        day = min(timezone.localdate(time), self._today) if time else self._today
        return replace(Arrival(**vars(row), day=day, key=key), id=own_id or f"{key:016x}")

    def _find_time(self, extra: Mapping[str, object]) -> str:
        if self._time_column == "":
            return ""
        if self._time_column is None:
            return find_time_column(extra)
        column = find_time_column(extra, [simplify(self._time_column)]) or self._time_column
        if column not in extra and find_cell(extra, column) is None:
            raise InputError(_("The row has no “%(column)s”.") % {"column": quote(column)})
        return column

    def by_day(self) -> Iterator[list[Arrival]]:
        """Check every row before the first comes out. Each portion is of one day, and the oldest come first."""
        with closing(sqlite3.connect("")) as store:
            store.execute("CREATE TABLE rows (day, row)")
            for row in self.rows():
                assert isinstance(row, Arrival)
                store.execute("INSERT INTO rows VALUES (?, ?)", (row.day.toordinal(), pickle.dumps(row)))
            for _day, group in groupby(store.execute("SELECT day, row FROM rows ORDER BY day, rowid"), itemgetter(0)):
                for portion in in_portions(map(itemgetter(1), group), len):
                    yield list(map(pickle.loads, portion))
