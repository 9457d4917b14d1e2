"""Holding a file's rows on disk between checking them and storing them."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Generic, TypeVar

_T = TypeVar("_T")

_ROWS_AT_ONCE = 900
_CHARACTERS_AT_ONCE = 4_000_000
_TABLES = """
    CREATE TABLE items (item UNIQUE, seats);
    CREATE TABLE rows (item, seat, row, UNIQUE (item, seat));
"""
_TAKE_SEAT = "INSERT INTO items VALUES (?, 1) ON CONFLICT (item) DO UPDATE SET seats = seats + 1 RETURNING seats"
_READ_ALL = "SELECT i.item, row FROM items i CROSS JOIN rows r ON r.item = i.item ORDER BY i.rowid, r.rowid"


def in_portions(rows: Iterable[_T], weigh: Callable[[_T], int]) -> Iterator[list[_T]]:
    """Cut rows into lists that each fit one query and little memory. `weigh` gives a row's characters."""
    portion: list[_T] = []
    size = 0
    for row in rows:
        portion.append(row)
        size += weigh(row)
        if len(portion) == _ROWS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


class Spool(Generic[_T]):
    """Rows by item, at most one in each seat, such as an order or a reviewer. Closing it deletes its file."""

    def __init__(self) -> None:
        self._store = sqlite3.connect("")
        self._store.executescript(_TABLES)
        self.item_count = self.row_count = self.most_seats = 0

    def close(self) -> None:
        self._store.close()

    def add(self, item: int, seat: str, row: _T) -> _T | None:
        """If the seat is taken, return the row that keeps it."""
        if not self._store.execute(
            "INSERT OR IGNORE INTO rows VALUES (?, ?, ?)", (item, seat, pickle.dumps(row))
        ).rowcount:
            found = self._store.execute("SELECT row FROM rows WHERE item = ? AND seat = ?", (item, seat))
            return pickle.loads(found.fetchone()[0])
        [[seats]] = self._store.execute(_TAKE_SEAT, [item])
        self.item_count += seats == 1
        self.row_count += 1
        self.most_seats = max(self.most_seats, seats)
        return None

    def replace(self, item: int, seat: str, row: _T) -> None:
        self._store.execute("UPDATE rows SET row = ? WHERE item = ? AND seat = ?", (pickle.dumps(row), item, seat))

    def find(self, item: int) -> list[_T]:
        found = self._store.execute("SELECT row FROM rows WHERE item = ? ORDER BY rowid", [item])
        return [pickle.loads(row) for (row,) in found]

    def portions(self) -> Iterator[dict[int, list[_T]]]:
        """Each item's rows, in the order in which they first came."""
        found = groupby(self._store.execute(_READ_ALL), itemgetter(0))
        groups = ((item, [row for _item, row in rows]) for item, rows in found)
        for portion in in_portions(groups, lambda group: sum(map(len, group[1]))):
            yield {item: list(map(pickle.loads, rows)) for item, rows in portion}
