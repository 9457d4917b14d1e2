"""JSON Lines, and JSON that is a list of rows, an object around such a list, or one object after another."""

import json
import re
from collections.abc import Collection, Iterator
from typing import IO

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.readers.cells import is_crowded, too_deep
from judging.formats.readers.columns import is_known, is_prompt
from judging.formats.readers.headers import Rows
from judging.formats.readers.lines import Lines, describe_long_row
from judging.formats.readers.sources import Source

_BLOCK = 1 << 18
_MARGIN = 32  # longer than any number or word that the end of a block could have cut in two
_SPACE = re.compile(r"[\s\ufeff]*")


def _make_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InputError(_("An object has the same key twice. Keep one of the two."))
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_make_object)


def read_json_file(source: Source, named: Collection[str]) -> Rows:
    with source.open_text(newline=None) as text:
        first, second = _opening_lines(text)
    by_line = first.startswith("{") and not first.endswith(("{", "[", ":")) and second.startswith("{")
    with source.open_text(newline=None) as text:
        yield from _read_lines(source, text) if by_line else _Document(source, text).rows()


def _opening_lines(text: IO[str]) -> tuple[str, str]:
    lines = filter(None, (line.strip("\ufeff \t") for line in text.read(_BLOCK).split("\n")))
    return next(lines, ""), next(lines, "")


def _read_lines(source: Source, text: IO[str]) -> Rows:
    lines, faults = Lines(source, text), Faults()
    for line in lines:
        lines.end_row()
        if not (spelling := line.strip().removeprefix("\ufeff").removesuffix(",")):
            continue
        try:
            if is_crowded(spelling):
                raise InputError(describe_long_row())
            row = _check_row(_DECODER.decode(spelling))
        except (InputError, ValueError, RecursionError) as error:
            faults.add_or_stop(source.name_line(lines.number), _explain(error))
        else:
            if not faults.count:
                yield lines.number, row
    faults.raise_if_any()


def _check_row(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InputError(_('Each row must be a JSON object, such as {"prompt": "…", "answer": "…"}.'))
    return value


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return str(too_deep())
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        near = quote(error.doc[max(0, error.pos - 10) : error.pos + 20].strip())
        return _("This is not valid JSON near “%(text)s” (%(cause)s).") % {"text": near, "cause": cause}
    return str(error) if isinstance(error, InputError) else _("A number has too many digits. Put it in quotes.")


class _Document:
    """Walks the outer brackets and hands each row to the json module, so that a long list is never in memory."""

    def __init__(self, source: Source, text: IO[str]) -> None:
        self._source, self._text = source, text
        self._buffer, self._at, self._line, self._ended = "", 0, 1, False
        self._size = 0  # of the last value, in characters

    def rows(self) -> Rows:
        while opening := self._peek():
            if opening == "[":
                yield from self._list()
            elif opening == "{":
                yield from self._object()
            else:
                yield self._row()
            self._skip(",")

    def _list(self) -> Rows:
        self._expect("[")
        for _member in self._members("]"):
            yield self._row()

    def _row(self) -> tuple[int, dict[str, object]]:
        line = self._line
        value = self._value()
        try:
            return line, _check_row(value)
        except InputError as error:
            raise self._source.refuse_line(line, error) from None

    def _object(self) -> Rows:
        """Either one row, or a wrapper such as {"version": 1, "questions": [rows]}."""
        line, wrapped, size = self._line, None, 0
        row: dict[str, object] = {}
        self._expect("{")
        for _member in self._members("}"):
            key = str(self._value() if self._peek() == '"' else self._expect('"'))
            self._expect(":")
            if not is_known(key) and not any(map(is_prompt, row)) and self._opens_rows():
                if wrapped is not None:
                    cause = _("The file has two lists of rows, “%(one)s” and “%(other)s”. Save each as its own file.")
                    raise self._source.refuse(cause % {"one": quote(wrapped), "other": quote(key)})
                wrapped = key
                yield from self._list()
            else:
                row[key] = self._value()
                size += self._size
                if size > limits.ROW_CHARACTERS or len(row) > limits.COLUMNS:
                    raise self._source.refuse_line(
                        line, _("This object is too large for a row. Save the rows as a list.")
                    )
        if wrapped is None:
            yield line, row

    def _members(self, closer: str) -> Iterator[None]:
        while not self._skip(closer):
            self._peek()
            yield
            if self._peek() != closer:
                self._expect(",")

    def _opens_rows(self) -> bool:
        self._peek()
        if len(self._buffer) - self._at < _BLOCK // 2:
            self._fill(_BLOCK)
        return bool(re.compile(r"\[\s*\{").match(self._buffer, self._at))

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated string") or error.pos + _MARGIN > len(self._buffer)
                if self._ended or not cut:
                    self._move(error.pos)
                    raise self._source.refuse_line(self._line, _explain(error)) from None
            except (InputError, ValueError, RecursionError) as error:
                raise self._source.refuse_line(self._line, _explain(error)) from None
            else:
                if self._ended or end + _MARGIN < len(self._buffer):
                    self._size = end - self._at
                    self._move(end)
                    return value
            held = len(self._buffer) - self._at
            self._fill(max(_BLOCK, min(held, limits.ROW_CHARACTERS - held)))
            if held > limits.ROW_CHARACTERS or is_crowded(self._buffer):
                raise self._source.refuse_line(self._line, describe_long_row())

    def _peek(self) -> str:
        """The next character that is not space; empty at the end."""
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._move(space.end())
            if self._at < len(self._buffer) or self._ended:
                return self._buffer[self._at : self._at + 1]
            self._fill(_BLOCK)

    def _skip(self, mark: str) -> bool:
        if found := self._peek() == mark:
            self._at += 1
        return found

    def _expect(self, mark: str) -> str:
        if self._skip(mark):
            return mark
        if not self._peek():
            raise self._source.refuse_line(self._line, _("The JSON stops before its end. The file may be cut off."))
        cause = _("This is not valid JSON (“%(mark)s” should come next).") % {"mark": mark}
        raise self._source.refuse_line(self._line, cause)

    def _move(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self, count: int) -> None:
        more = self._text.read(count)
        self._buffer, self._at, self._ended = self._buffer[self._at :] + more, 0, not more
