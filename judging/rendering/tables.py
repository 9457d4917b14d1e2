"""Markdown tables. One whose rows differ in their number of cells is shown as typed."""

import re
from itertools import pairwise

from judging.rendering.budget import Allowance
from judging.rendering.inline import render_inline
from judging.rendering.passages import Passage

_CELL_WORK = 20
_BAR = re.compile(r"(?<!\\)\|")
_DIVIDER_LINE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]++\n")
_DIVIDER = re.compile(r"(:?)-++(:?)")
_ALIGNMENTS = {(":", ":"): ' class="align-center"', ("", ":"): ' class="align-right"'}

# A cell's text, between the bars and spaces before and after it.
Cell = tuple[Passage, Passage, Passage]


def read_table(lines: list[Passage], at: int, allowance: Allowance) -> tuple[str, int] | None:
    """Return the HTML of a table that starts at this line, and the index of the line after it."""
    if "|" not in lines[at].text or at + 2 >= len(lines) or not _DIVIDER_LINE.fullmatch(lines[at + 1].text):
        return None
    end = at + 2
    while end < len(lines) and "|" in lines[end].text:
        end += 1
    whole = Passage.join(lines[at:end])
    allowance.spend(_CELL_WORK * (whole.text.count("|") + end - at))
    head, divider, *body = map(_split_row, lines[at:end])
    columns = [match for _, cell, _ in divider if (match := _DIVIDER.fullmatch(cell.text))]
    if not body or lines[at + 1].marked or any(len(row) != len(columns) for row in (head, divider, *body)):
        return f'<pre tabindex="0"><code>{whole.html()}</code></pre>', end
    alignments = [_ALIGNMENTS.get((column[1], column[2]), "") for column in columns]

    def render_row(row: list[Cell], tag: str) -> str:
        cells = (
            f"<{tag}{alignment}>{before.markup()}{render_inline(cell, allowance)}{after.markup()}</{tag}>"
            for (before, cell, after), alignment in zip(row, alignments, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    html = f"<thead>{render_row(head, 'th')}</thead><tbody>{''.join(render_row(row, 'td') for row in body)}</tbody>"
    return f'<div class="scroll" tabindex="0"><table>{html}</table></div>', end


def _split_row(line: Passage) -> list[Cell]:
    first, last = len(line.indent), len(line.split_ending()[0].text.rstrip(" \t"))
    bars = [bar.start() for bar in _BAR.finditer(line.text)]
    edges = [first - 1] * (first not in bars[:1]) + bars + [last] * (last - 1 not in bars[-1:])
    cells = []
    for left, right in pairwise(edges):
        start = left + 1 + len(line[left + 1 : right].indent)
        end = start + len(line.text[start:right].rstrip(" \t"))
        before = line[0 if left == edges[0] else left : start]
        cells.append((before, line[start:end], line[end : None if right == edges[-1] else right]))
    return cells
