"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.readers.columns import list_columns
from judging.formats.readers.header_search import Cells, count_names
from judging.formats.readers.headers import HEAD_ROWS, Rows, Scan, is_empty, name_cells, read_head
from judging.formats.readers.sources import Source, refuse_expansion

_SHEET_ROWS = 1_048_576  # Excel's own limit
_SHEETS = 100
_PERCENT = re.compile(r"0(?:\.(0+))?%")

# It warns of every style and extension that it drops, and only the values are wanted.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read_workbook(source: Source, scan: Scan) -> Rows:
    with source.open_seekable() as file:
        with _explaining(source):
            _check_sizes(source, file)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheets = [sheet for sheet in book.worksheets[:_SHEETS] if sheet.sheet_state == "visible"]
            if sheet := _choose_sheet(source, sheets, scan):
                yield from name_cells(source, _pad(_read_sheet(source, sheet)), scan)


def _explaining(source: Source) -> AbstractContextManager[None]:
    """openpyxl passes on whatever zipfile, the XML parser or its own code raises."""
    return source.refusing(_("This is not a readable .xlsx workbook (%(cause)s). Save it again as .xlsx or as CSV."))


def _check_sizes(source: Source, file: IO[bytes]) -> None:
    """zipfile never unpacks more than a part's stated size."""
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    held = sum(part.file_size for part in parts if "worksheets/" not in part.filename and "media/" not in part.filename)
    allowed = min(limits.WORKBOOK_BYTES, limits.expanded_bytes(source.size()))
    if held > limits.WORKBOOK_PART_BYTES or sum(part.file_size for part in parts) > allowed:
        raise refuse_expansion(source)


def _choose_sheet(source: Source, sheets: list[Any], scan: Scan) -> Any:
    """The one sheet whose columns are recognised, or else the first that is not empty."""
    scores = {}
    for sheet in sheets:
        head = islice((cells for _number, cells in _read_sheet(source, sheet) if not is_empty(cells)), HEAD_ROWS)
        if counts := [count_names(cells, scan.named) for cells in head]:
            scores[sheet] = max(counts)
    tables = [sheet for sheet, score in scores.items() if score > 1]
    if len(tables) > 1:
        cause = _("Several sheets hold a table (%(sheets)s). Save the one that you mean as a file of its own.")
        raise source.refuse(cause % {"sheets": list_columns(sheet.title for sheet in tables)})
    chosen = next(iter(tables or scores), None)
    for sheet in scores:
        if sheet is not chosen:
            scan.skips.add(f"{source.name}, {quote(sheet.title)}", _("Only one sheet of a workbook is read."))
    return chosen


def _pad(rows: Iterator[Cells]) -> Iterator[Cells]:
    """A sheet leaves out the empty cells that end a row. Put them back, as a CSV file would have them."""
    filled = (row for row in rows if not is_empty(row[1]))
    head = read_head(filled)
    width = max((len(cells) for _number, cells in head), default=0)
    for number, cells in chain(head, filled):
        yield number, [*cells, *[""] * (width - len(cells))]


def _read_sheet(source: Source, sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    with _explaining(source):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _SHEET_ROWS:
                raise refuse_expansion(source)
            yield number, [_read_cell(cell) for cell in cells]


def _read_cell(cell: Any) -> object:
    """The value as the sheet shows it, where Excel has retyped what was typed: 007, 10% or a date."""
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return value.date().isoformat()
    if type(value) in (int, float):
        shape = cell.number_format or ""
        if percent := _PERCENT.fullmatch(shape):
            return f"{value:.{len(percent[1] or '')}%}"
        if isinstance(value, int) and value >= 10**15:
            return float(value) if value % 10 == 0 else value  # Excel turns the digits after the 15th to zeros
        if isinstance(value, int) and len(shape) > 1 and not shape.strip("0"):
            return str(value).zfill(len(shape))
    return "" if value is None else value
