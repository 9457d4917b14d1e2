"""Rows of cells, as CSV files and spreadsheets have them: finding the header and naming the columns."""

from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from itertools import chain, islice

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.readers.cells import is_blank, read_string
from judging.formats.readers.columns import PLACES, is_known, simplify
from judging.formats.readers.sources import Source
from judging.formats.writers import FORMULA_GUARD

Rows = Generator[tuple[int, dict[str, object]], None, None]
Cells = tuple[int, Sequence[object]]

HEAD_ROWS = 20


def is_empty(cells: Sequence[object]) -> bool:
    return all(map(is_blank, cells))


def count_names(cells: Sequence[object], named: Collection[str]) -> int:
    """How many of the cells look like the name of a column."""
    chosen = {simplify(name) for name in named if name}
    words = {cell for cell in cells[: limits.COLUMNS] if isinstance(cell, str) and len(cell) < 100}
    return sum(is_known(word) or simplify(word) in chosen for word in words)


def name_cells(source: Source, grid: Iterable[Cells], named: Collection[str], separator: str = "") -> Rows:
    """Pair each row's cells with the header. With a `separator`, a row that is too short has lost one."""
    filled = (row for row in grid if not is_empty(row[1]))
    head = _read_head(filled)
    if not head:
        return
    start, header = _find_header(head, named)
    columns = _name_columns(source, header)
    width = max(columns) + 1
    faults = Faults()
    for number, cells in chain(head[start:], filled):
        if cells == header:  # files that were joined end to end
            continue
        if (separator and len(cells) < width) or not is_empty(cells[width:]):
            faults.add_or_stop(source.name_row(number), _explain_width(len(cells), width, separator))
        elif not faults.count:
            row = {name: _unguard(cells[at]) if at < len(cells) else "" for at, name in columns.items()}
            yield number, row
    faults.raise_if_any()


def _read_head(rows: Iterator[Cells]) -> list[Cells]:
    head, size = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        size += sum(len(cell) + 8 if isinstance(cell, str) else 8 for cell in row[1])
        if size > limits.CELL_CHARACTERS:
            break
    return head


def _find_header(head: list[Cells], named: Collection[str]) -> tuple[int, Sequence[object]]:
    """Return where the data starts, and the header. Titles and notes may stand above it."""
    widths = [sum(not is_blank(cell) for cell in cells) for _number, cells in head]
    usual = max(Counter(widths).items(), key=lambda entry: (entry[0] > 1, entry[1], entry[0]))[0]
    first = next(at for at, width in enumerate(widths) if width >= usual)
    untitled = next((at for at, width in enumerate(widths) if width > 1), 0)
    if header := _make_question_header([cells for _number, cells in head[untitled:]]):
        return untitled, header
    scores = [count_names(cells, named) for _number, cells in head]
    # A row of data can hold a column's name by chance, so it takes two to stand out, and the earliest wins a draw.
    at = scores.index(max(scores)) if max(scores) > 1 else first
    return at + 1, head[at][1]


def _make_question_header(rows: list[Sequence[object]]) -> list[str] | None:
    """MMLU's files have no header: a question, its options, and the right option's letter."""
    filled = [at for at, cell in enumerate(rows[0]) if not is_blank(cell)]
    first, last = filled[0], filled[-1]
    letters = PLACES[: max(last - first - 1, 0)]
    keyed = [len(row) > last and str(row[last]).strip().lower() in list(letters) for row in rows]
    if len(letters) < 2 or not keyed[0] or sum(keyed) * 2 <= len(rows) or count_names(rows[0][: first + 1], ()):
        return None
    return [""] * first + ["prompt", *(f"option_{letter}" for letter in letters), "correct"]


def _name_columns(source: Source, header: Sequence[object]) -> dict[int, str]:
    """By position. A column with no name, such as the index that pandas writes, is left out."""
    if len(header) > limits.COLUMNS and not is_empty(header[limits.COLUMNS :]):
        raise source.refuse(_("A row may have up to %(limit)s columns.") % {"limit": f"{limits.COLUMNS:,}"})
    columns = {at: read_string(_unguard(cell)).strip() for at, cell in enumerate(header) if not is_blank(cell)}
    name, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise source.refuse(_("Two columns are called “%(name)s”. Rename or remove one.") % {"name": quote(name)})
    return columns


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
