"""CSV and TSV, with whichever separator the spreadsheet chose."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count, islice

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.readers.cells import too_long
from judging.formats.readers.header_search import Cells, count_names
from judging.formats.readers.headers import HEAD_ROWS, Rows, Scan, is_empty, name_cells
from judging.formats.readers.lines import Lines
from judging.formats.readers.sources import SEPARATORS, Source

_SAMPLE = 1 << 16

# The default of 131,072 is less than a long answer. The module has one limit for the whole process.
csv.field_size_limit(limits.CELL_CHARACTERS)


def read_delimited(source: Source, scan: Scan) -> Rows:
    with source.open_text() as text:
        sample = text.read(_SAMPLE)
    heads = {separator: _parse_head(sample, separator) for separator in SEPARATORS}
    separator = max(heads, key=lambda candidate: _rate(heads[candidate], scan.named))
    header = max(heads[separator], key=lambda cells: count_names(cells, scan.named), default=[])
    # In a file typed as "prompt, answer", the space belongs to the separator. In any other it is the cell's own.
    unquoted = [cell for cell in header[1:] if {separator, '"', "\n"}.isdisjoint(cell)]
    spaced = bool(unquoted) and all(cell.startswith(" ") for cell in unquoted)
    with source.open_text() as text:
        yield from name_cells(
            source, _parse(source, Lines(source, text, source.refuse_row), separator, spaced), scan, separator
        )


def _parse_head(sample: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        parsed = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        rows.extend(islice((cells for cells in parsed if not is_empty(cells)), HEAD_ROWS))
    return rows


def _rate(head: list[list[str]], named: Collection[str]) -> tuple[int, int, int]:
    """The right separator brings out the columns' names, or failing that gives rows of one width."""
    names = max((count_names(cells, named) for cells in head), default=0)
    widths = [len(cells) for cells in head if len(cells) > 1]
    alike, width = max(((widths.count(width), width) for width in widths), default=(0, 0))
    return names if names > 1 else 0, alike, width


def _parse(source: Source, lines: Lines, separator: str, spaced: bool) -> Iterator[Cells]:
    """Rows are numbered as in a spreadsheet: an empty line is a row, and a line break inside a cell is not."""
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    for row in count(1):
        start = lines.number + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise source.refuse_row(row, too_long()) from None
            if separator != "\t" or lines.number != start:
                cause = _('A cell opens with a double quote and does not end with one. Inside quotes, write " as "".')
                raise source.refuse_row(row, cause) from None
            cells = lines.last.rstrip("\r\n").split("\t")  # many TSV files quote nothing, so this quote is text
        if separator == "\t" and lines.number != start and _is_rows(cells):
            cause = _(
                "A double quote here either opens a cell of several lines, or is text in the first of several rows. "
                "Save the file as CSV or JSON Lines."
            )
            raise source.refuse_row(row, cause)
        yield row, cells
        lines.end_row()


def _is_rows(cells: list[str]) -> bool:
    """Whether each line of a row of TSV has tabs enough to be a whole row."""
    return len(cells) > 1 and all(line.count("\t") == len(cells) - 1 for line in "\t".join(cells).split("\n"))
