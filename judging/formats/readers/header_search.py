"""Which of a table's first rows is its header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.readers.cells import is_blank
from judging.formats.readers.columns import is_known, simplify
from judging.formats.readers.sources import Source

Cells = tuple[int, Sequence[object]]

_MMLU = ["prompt", "option_a", "option_b", "option_c", "option_d", "correct"]
_KEYS = set("abcdefghij")


@dataclass(frozen=True)
class Header:
    cells: Sequence[object]
    titles: int  # how many of the first rows stand above the table
    is_supplied: bool = False  # by us, so that the table's first row is data
    rival: int | None = None  # the number of a row of data that looks more like a header


def count_names(cells: Sequence[object], named: Collection[str]) -> int:
    """How many of the cells look like the name of a column."""
    chosen = {simplify(name) for name in named if name}
    words = {cell for cell in cells[: limits.COLUMNS] if isinstance(cell, str) and len(cell) < 100}
    return sum(is_known(word) or simplify(word) in chosen for word in words)


def find_header(source: Source, head: Sequence[Cells], named: Collection[str]) -> Header:
    """The row with the most names of columns, unless the table has begun above it. Failing that, the table's first."""
    filled = [[at for at, cell in enumerate(cells) if not is_blank(cell)] for _number, cells in head]
    scores = [count_names(cells, named) for _number, cells in head]
    first = _find_first(head, filled)
    if header := _supply_header(source, [cells for _number, cells in head[first:]], filled[first], scores[first]):
        return Header(header, first, is_supplied=True)
    rival = None
    # A row of data can hold a column's name by chance, so it takes two to stand out, and the earliest wins a draw.
    while (most := max(scores)) > 1:
        at = scores.index(most)
        wide = [above for above in range(at) if len(filled[above]) >= len(filled[at]) - (above == first)]
        if len(wide) > 1 and not _stands_apart(head, at):
            rival, scores = rival or head[at][0], scores[:at]
        elif earlier := [above for above in wide if scores[above] > 1 and len(filled[above]) >= len(filled[at])]:
            cause = _("Row %(one)s and row %(other)s could each be the header. Delete the rows above the right one.")
            raise source.refuse(cause % {"one": head[earlier[0]][0], "other": head[at][0]})
        else:
            return Header(head[at][1], at, rival=rival)
    return Header(head[first][1], first, rival=rival)


def _find_first(head: Sequence[Cells], filled: Sequence[list[int]]) -> int:
    """Where the table begins. A header may leave its first columns without a name, or any one."""
    usual = max(Counter(map(len, filled)).items(), key=lambda entry: (entry[0] > 1, entry[1], entry[0]))[0]
    full = next(at for at, places in enumerate(filled) if len(places) >= usual)
    for at, places in enumerate(filled[:full]):
        nearly = places[-1] >= filled[full][-1] or (len(places) == usual - 1 and len(head[at][1]) > places[-1] + 1)
        if len(places) > 1 and nearly and not _stands_apart(head, at + 1):
            return at
    return full


def _stands_apart(head: Sequence[Cells], at: int) -> bool:
    """Whether more empty rows come before this row than between others."""
    gaps = [later[0] - earlier[0] for earlier, later in pairwise(head)]
    return gaps[at - 1] > min(gaps)


def _supply_header(source: Source, rows: list[Sequence[object]], filled: list[int], score: int) -> list[str] | None:
    """MMLU's files have no header: a question in words, four options, and the right option's letter."""
    first, last = filled[0], filled[-1]
    keys = [str(row[last]).strip().lower() if len(row) > last else "" for row in rows]
    keyed = keys[0] in _KEYS and 2 * sum(key in _KEYS for key in keys) > len(keys)
    if last - first < 3 or not keyed or count_names(rows[0][: first + 1], ()):
        return None
    questions = [str(row[first]).strip() for row in rows if len(row) > first]
    worded = 2 * sum(" " in question or not question.isascii() for question in questions) > len(questions)
    # Keys that are all A or B could as well say which of two answers won.
    if last - first + 1 == len(_MMLU) and worded and {*keys} <= {*"abcd", ""} and {*keys} & {*"cd"}:
        return [""] * first + _MMLU
    if score > 1:
        return None
    raise source.refuse(
        _(
            "The file seems to have no header, and the letter that ends each row could be the right option or the "
            "better answer. Add a header, such as prompt, A, B, C, D, correct or prompt, answer_a, answer_b, winner."
        )
    )
