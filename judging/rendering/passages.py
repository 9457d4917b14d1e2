"""A piece of text that keeps its marks when it is cut and joined."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from judging.rendering.characters import escape

Marks = Sequence[tuple[int, int]]

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_RUN = re.compile(b"\0+|\1+")


@dataclass(slots=True)  # Not frozen, which would double the cost of each cut.
class Passage:
    text: str
    mask: bytes  # 1 for each marked character and 0 for the others, or empty if the whole text has no marks

    @classmethod
    def of(cls, text: str, marks: Marks) -> Self:
        mask = bytearray(len(text) if marks else 0)
        for start, end in marks:
            start, end = max(start, 0), min(end, len(text))
            if start < end:
                mask[start:end] = b"\1" * (end - start)
        # CR LF is one line break, which is marked if either half is.
        for ending in re.finditer("\r\n", text) if mask else ():
            at = ending.start()
            mask[at : at + 2] = 2, mask[at] | mask[at + 1]
        return cls(text.replace("\r\n", "\n"), bytes(mask.replace(b"\2", b"")))

    @classmethod
    def join(cls, parts: Sequence["Passage"]) -> Self:
        return cls("".join([part.text for part in parts]), b"".join([part.mask for part in parts]))

    def __getitem__(self, cut: slice) -> "Passage":
        return Passage(self.text[cut], self.mask[cut])

    @property
    def marked(self) -> bool:
        return 1 in self.mask

    @property
    def blank(self) -> bool:
        return not self.text.strip(" \t\n")

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t"))]

    def lines(self) -> list["Passage"]:
        """Split after each line feed."""
        return [Passage(line[0], self.mask[line.start() : line.end()]) for line in _LINE.finditer(self.text)]

    def split_ending(self) -> tuple["Passage", "Passage"]:
        """Return the passage without its last line break, and that break."""
        end = len(self.text) - self.text.endswith("\n")
        return self[:end], self[end:]

    def html(self) -> str:
        if 1 not in self.mask:
            return escape(self.text)
        parts = []
        for run in _RUN.finditer(self.mask):
            text = self.text[run.start() : run.end()]
            if not run[0][0]:
                parts.append(escape(text))
            else:
                # A line break has no width to colour, so the stylesheet draws a sign for it.
                bare_break = not text.strip() and "\n" in text
                parts.append(f"""<mark{' class="break"' * bare_break}>{escape(text)}</mark>""")
        return "".join(parts)

    def markup(self) -> str:
        """Show characters that only spell structure: not at all, unless a mark touches them."""
        return self.html() if self.marked else ""
