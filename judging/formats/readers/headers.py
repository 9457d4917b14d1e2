"""Rows of cells, as CSV files and spreadsheets have them: each is the header, a row of data, or reported as skipped."""

from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.readers.cells import is_blank, read_string
from judging.formats.readers.header_search import Cells, find_header
from judging.formats.readers.sources import Source
from judging.formats.writers import FORMULA_GUARD

Rows = Generator[tuple[int, dict[str, object]], None, None]

HEAD_ROWS = 20


@dataclass
class Scan:
    """One reading of a file: the columns that the user says it has, and what the reader has to say beside its rows."""

    named: Collection[str] = ()
    skips: Faults = field(default_factory=Faults)
    assumption: str = ""  # to be told whenever the file is read
    hint: str = ""  # to be told if its columns are not recognised

    @property
    def notes(self) -> list[str]:
        skipped = [_("Not read as data: %(places)s") % {"places": " ".join(self.skips.describe())}]
        return [self.assumption] * bool(self.assumption) + skipped * bool(self.skips.count)


def is_empty(cells: Sequence[object]) -> bool:
    return all(map(is_blank, cells))


def name_cells(source: Source, grid: Iterable[Cells], scan: Scan, separator: str = "") -> Rows:
    """Pair each row's cells with the header. With a `separator`, a row that is too short has lost one."""
    filled = (row for row in grid if not is_empty(row[1]))
    head = read_head(filled)
    if not head:
        return
    header = find_header(source, head, scan.named)
    for number, _cells in head[: header.titles]:
        scan.skips.add(source.name_row(number), _("It stands above the table."))
    if header.is_supplied:
        scan.assumption = _("With no header, rows were read as MMLU's: a question, four options and the right letter.")
    if header.rival:
        scan.hint = _("If the header is row %(number)s, delete the rows above it.") % {"number": header.rival}
    body = head[header.titles + (not header.is_supplied) :]
    columns = _name_columns(source, header.cells, [cells for _number, cells in body])
    width = max(columns) + 1
    spare = [at for at in range(width) if at not in columns]
    first_named = next(at for at, cell in enumerate(header.cells) if not is_blank(cell))
    faults = Faults()
    for number, cells in chain(body, filled):
        if _repeats(cells, header.cells):  # files that were joined end to end
            scan.skips.add(source.name_row(number), _("It repeats the header."))
        elif (separator and len(cells) < width) or not is_empty(cells[width:]):
            is_padded = width < len(cells) <= len(header.cells)
            cause = _explain_width(len(cells), width, "" if is_padded else separator)
            faults.add_or_stop(source.name_row(number), cause)
        elif not faults.count:
            row = {name: _unguard(cells[at]) if at < len(cells) else "" for at, name in columns.items()}
            if spare:
                row |= {_number(at): _unguard(cells[at]) for at in spare if _holds_data(cells, at, first_named)}
            yield number, row
    faults.raise_if_any()


def _repeats(cells: Sequence[object], header: Sequence[object]) -> bool:
    """A later file may bring its byte-order mark along."""
    return cells[1:] == header[1:] and str(cells[0]).lstrip("\ufeff") == str(header[0])


def read_head(rows: Iterator[Cells]) -> list[Cells]:
    head, size = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        size += sum(len(cell) + 8 if isinstance(cell, str) else 8 for cell in row[1])
        if size > limits.CELL_CHARACTERS:
            break
    return head


def _name_columns(source: Source, header: Sequence[object], rows: list[Sequence[object]]) -> dict[int, str]:
    """By position. A column with no name goes by its number, if most of the first rows fill it."""
    if len(header) > limits.COLUMNS and not is_empty(header[limits.COLUMNS :]):
        raise source.refuse(_("A row may have up to %(limit)s columns.") % {"limit": f"{limits.COLUMNS:,}"})
    columns = {at: read_string(_unguard(cell)).strip() for at, cell in enumerate(header) if not is_blank(cell)}
    first = min(columns)
    for at in set(range(min(len(header), limits.COLUMNS))) - set(columns):
        # Past the last name, a stray cell is more likely the end of a text that was cut at a separator.
        if 2 * sum(_holds_data(row, at, first) for row in rows) > len(rows):
            columns[at] = _number(at)
    name, count = Counter(columns.get(at, _number(at)) for at in range(max(columns) + 1)).most_common(1)[0]
    if count > 1:
        raise source.refuse(_("Two columns are called “%(name)s”. Rename or remove one.") % {"name": quote(name)})
    return dict(sorted(columns.items()))


def _holds_data(cells: Sequence[object], at: int, first_named: int) -> bool:
    """Of a cell whose column has no name. A number ahead of the named columns is the index that pandas writes."""
    return not is_empty(cells[at : at + 1]) and not (at < first_named and str(cells[at]).strip().isdigit())


def _number(at: int) -> str:
    """The same in every language, since a mapping may name it."""
    return f"column {at + 1}"


def _unguard(cell: object) -> object:
    return cell.removeprefix(FORMULA_GUARD) if isinstance(cell, str) else cell


def _explain_width(found: int, width: int, separator: str) -> str:
    if not separator:
        return _("A cell lies to the right of the last named column. Name its column or empty it.")
    sizes = {"found": found, "width": width, "separator": _("tab") if separator == "\t" else f"“{separator}”"}
    if found < width:
        cause = _(
            "The header has %(width)s cells and this row has %(found)s. "
            "A %(separator)s is missing, or a cell with a line break needs double quotes around it."
        )
    else:
        cause = _(
            "The header has %(width)s cells and this row has %(found)s. "
            "A cell with a %(separator)s in it needs double quotes around it."
        )
    return cause % sizes
