"""A text's lines, none of them longer than a row may be."""

from collections.abc import Callable, Iterator
from typing import IO

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats import limits
from judging.formats.readers.sources import Source


class Lines:
    """Call `end_row` after each row: in CSV one can span any number of lines."""

    def __init__(self, source: Source, text: IO[str], refuse: Callable[[int, str], InputError]) -> None:
        self._source, self._text, self._refuse = source, text, refuse
        self.number, self.last = 0, ""
        self._rows = self._row_characters = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(limits.ROW_CHARACTERS + 1):
            self.number, self.last = self.number + 1, line
            self._row_characters += len(line)
            if self._row_characters > limits.ROW_CHARACTERS:
                raise self._refuse(self._rows + 1, describe_long_row())
            yield line

    def end_row(self) -> None:
        self._row_characters = 0
        self._rows += 1
        if self._rows > limits.LINES:
            raise self._source.refuse(
                _("A file may have up to %(limit)s rows. Split it.") % {"limit": f"{limits.ROWS:,}"}
            )


def describe_long_row() -> str:
    return _("A row may have up to %(characters)s characters and %(values)s values.") % {
        "characters": f"{limits.ROW_CHARACTERS:,}",
        "values": f"{limits.ROW_VALUES:,}",
    }
