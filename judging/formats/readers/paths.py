"""Columns that are named by a path into a nested value, such as output.choices.0.text."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from judging.answers.material import find_cell
from judging.formats.readers.cells import unpack
from judging.formats.readers.columns import simplify
from judging.formats.readers.messages import is_message

_OFFERED = 50
_DEPTH = 6


def follow_paths(row: dict[str, object], paths: Collection[str]) -> dict[str, object]:
    """Add a column for each path that leads somewhere."""
    found = {}
    for path in paths:
        head, _dot, rest = path.partition(".")
        column = next((column for column in row if simplify(column) == simplify(head)), None)
        if column is not None and path not in row:
            found[path] = find_cell({"": unpack(row[column])}, f".{rest}")
    return row | {path: cell for path, cell in found.items() if cell is not None}


def list_paths(row: Mapping[str, object]) -> list[str]:
    """The paths that a page offers: those into the row's objects."""
    cells = ((column, unpack(cell)) for column, cell in row.items())
    return list(
        islice((path for column, cell in cells if isinstance(cell, dict) for path in _walk(column, cell)), _OFFERED)
    )


def _walk(path: str, cell: object) -> Iterator[str]:
    is_conversation = isinstance(cell, list) and any(map(is_message, cell))
    if isinstance(cell, dict | list) and not is_conversation and path.count(".") < _DEPTH:
        for step, part in cell.items() if isinstance(cell, dict) else enumerate(cell[:2]):
            if not isinstance(part, dict):
                yield f"{path}.{step}"
            yield from _walk(f"{path}.{step}", part)
