"""JSON Lines, and JSON that is a list of rows, an object around such a list, or one object after another."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any, cast

import ijson
from django.utils.encoding import force_str
from django.utils.translation import gettext as _

from judging.answers.texts import clean_text
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.readers.cells import is_crowded, too_deep
from judging.formats.readers.columns import is_known, is_prompt
from judging.formats.readers.headers import Rows, Scan
from judging.formats.readers.lines import Lines, describe_long_row
from judging.formats.readers.sources import Source

_HEAD = _BLOCK = 1 << 18
_OPENING_EVENTS = 20_000
_PATH_STEPS = 3
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WHOLE_TOKENS = re.compile(rf'(?:[^"\[\]{{}}]*+(?:{_STRING}|[\[\]{{}}]))*+', re.DOTALL)
_LAX = re.compile(rf"({_STRING})|(NaN|-?Infinity)|(\d{{4300}})|(,)(?=\s*[\[{{])|\ufeff|,(?=\s*[\]}}])", re.DOTALL)
_PIECES = re.compile(rb"\0?[^\0\n]*\n?")


_Event = tuple[str, Any]
_LIST, _OBJECT = ("start_array", None), ("start_map", None)


class _RowError(InputError):
    """A fault whose message does not name its line yet."""


def _make_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _RowError(_("An object has the same key twice. Keep one of the two."))
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_make_object)


def read_json_file(source: Source, scan: Scan) -> Rows:
    by_line = _is_by_line(*_opening_lines(source))
    with source.open_text(newline=None) as text:
        yield from _read_lines(source, text) if by_line else _Document(source, text).rows()


def read_json_parts(source: Source, paths: Collection[str]) -> Iterator[tuple[str, dict[str, object]]]:
    """The objects at these paths, in which “item” stands for each member of a list."""
    with source.open_text(newline=None) as text:
        yield from _Document(source, text).parts(paths)


def list_opening_paths(source: Source) -> set[str]:
    """Of a file that is one object, the first paths into it. Whoever reads its rows reports any fault."""
    first, second = _opening_lines(source)
    paths: set[str] = set()
    if first[:1] == "{" and not _is_by_line(first, second):
        with suppress(InputError), source.open_text(newline=None) as text:
            paths.update(islice(_Document(source, text).paths(), _OPENING_EVENTS))
    return paths


def _is_by_line(first: str, second: str) -> bool:
    return not first or (first[0] == second[:1] == "{" and not first.endswith(("{", "[", ":")))


def _opening_lines(source: Source) -> tuple[str, str]:
    with source.open_text(newline=None) as text:
        lines = filter(None, (line.strip("\ufeff \t") for line in text.read(_HEAD).split("\n")))
    return next(lines, ""), next(lines, "")


def _read_lines(source: Source, text: IO[str]) -> Rows:
    lines, faults = Lines(source, text, source.refuse_line), Faults()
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
        raise _RowError(_('Each row must be a JSON object, such as {"prompt": "…", "answer": "…"}.'))
    return value


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return str(too_deep())
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        near = quote(error.doc[max(0, error.pos - 10) : error.pos + 20].strip())
        return _("This is not valid JSON near “%(text)s” (%(cause)s).") % {"text": near, "cause": cause}
    return str(error) if isinstance(error, InputError) else _("A number has too many digits. Put it in quotes.")


def _make_strict(found: re.Match[str]) -> str:
    """ijson refuses or garbles what the json module takes in a line of JSON Lines, such as pandas' NaN."""
    if string := found[1]:
        plain = string.isprintable() and "\\ud" not in string and "\\uD" not in string
        return string if plain else json.dumps(clean_text(_DECODER.decode(string)))
    if found[3]:
        raise ValueError  # ijson crashes on an integer with more digits than Python reads
    return "null" if found[2] else "\0" if found[4] else ""  # NUL marks a comma that may stand between documents


class _Document:
    """Builds one row at a time from ijson's events, so that a long list is never in memory."""

    def __init__(self, source: Source, text: IO[str]) -> None:
        self._source, self._events = source, self._parse(text)
        self._line, self._characters, self._values = 1, 0, 0

    def rows(self) -> Rows:
        with self._explaining():
            for event in self._events:
                if event == _LIST:
                    yield from self._read_rows(self._until("end_array"))
                else:
                    yield from self._read_object() if event == _OBJECT else self._read_rows([event])

    def parts(self, paths: Collection[str]) -> Iterator[tuple[str, dict[str, object]]]:
        with self._explaining():
            for path, event in self._walk(paths):
                self._characters = self._values = 0
                if path in paths:
                    yield path, _check_row(self._build(*event))

    def paths(self) -> Iterator[str]:
        with self._explaining():
            yield from (path for path, _event in self._walk(()))

    def _walk(self, taken: Collection[str]) -> Iterator[tuple[str, _Event]]:
        """The start of each value, with its path as far as anyone asks. The caller reads those at `taken` whole."""
        steps: list[str] = []
        for event in self._events:
            if event[0] == "map_key":
                steps[-1] = event[1]
            elif event[0] in ("end_map", "end_array"):
                steps.pop()
            else:
                path = ".".join(steps) if len(steps) <= _PATH_STEPS else ""
                yield path, event
                if event in (_LIST, _OBJECT) and path not in taken:
                    steps.append("item")
                if len(steps) > sys.getrecursionlimit():  # as deep as a row could be built
                    raise RecursionError

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (_RowError, ValueError, ArithmeticError, RecursionError) as error:
            raise self._source.refuse_line(self._line, _explain(error)) from None

    def _read_rows(self, events: Iterable[_Event]) -> Rows:
        for event in events:
            self._characters = self._values = 0
            yield self._line, _check_row(self._build(*event))

    def _read_object(self) -> Rows:
        """Either one row, or a wrapper such as {"version": 1, "questions": [rows]}."""
        line, self._characters, self._values = self._line, 0, 0
        pairs: list[tuple[str, object]] = []
        wrapped = None
        for _event, key in self._until("end_map"):
            if (event := next(self._events)) != _LIST:
                pairs.append((key, self._build(*event)))
                continue
            members = self._until("end_array")
            first = list(islice(members, 1))
            if first != [_OBJECT] or is_known(key) or any(is_prompt(name) for name, _value in pairs):
                pairs.append((key, [self._build(*member) for member in chain(first, members)]))
            elif wrapped is None:
                wrapped = key
                yield from self._read_rows(chain(first, members))
            else:
                cause = _("The file has two lists of rows, “%(one)s” and “%(other)s”. Save each as its own file.")
                raise self._source.refuse(cause % {"one": quote(wrapped), "other": quote(key)})
        if wrapped is None:
            yield line, _make_object(pairs)

    def _until(self, end: str) -> Iterator[_Event]:
        return iter(self._events.__next__, (end, None))

    def _build(self, event: str, value: Any) -> object:
        if event == "start_array":
            return [self._build(*member) for member in self._until("end_array")]
        if event == "start_map":
            return _make_object([(key, self._build(*next(self._events))) for _event, key in self._until("end_map")])
        return float(value) if isinstance(value, Decimal) else value

    def _parse(self, text: IO[str]) -> Iterator[_Event]:
        """Feed ijson a line at a time, since its errors do not say where they are."""
        events, rest, depth = ijson.sendable_list(), "", 0
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        while block := text.read(_BLOCK):
            whole = cast(re.Match[str], _WHOLE_TOKENS.match(rest + block))
            rest = whole.string[whole.end() :]
            for line in filter(None, _PIECES.findall(_LAX.sub(_make_strict, whole[0]).encode())):
                try:
                    parser.send(line.replace(b"\0", b"," if depth else b" "))
                except ijson.JSONError as error:
                    cause, _break, near = force_str(error.args[0], errors="ignore").partition("\n")
                    raise json.JSONDecodeError(cause.rstrip("."), near.partition("\n")[0], 40) from None
                for event in events:
                    self._values += event[0] not in ("map_key", "end_map", "end_array")
                    self._characters += len(event[1]) if isinstance(event[1], str) else 0
                    depth += event[0].startswith("start") - event[0].startswith("end")
                    yield event
                events.clear()
                self._line += line.endswith(b"\n")
            crowded = self._values > limits.ROW_VALUES or (is_crowded(rest) and '"' not in rest)
            if crowded or max(self._characters, len(rest)) > limits.ROW_CHARACTERS:
                raise _RowError(describe_long_row())
        try:
            parser.send(b"[" if rest.strip(",\ufeff \t\n") else b" ")  # Anything that is left over was cut off.
            parser.close()
        except ijson.JSONError:
            raise _RowError(_("The JSON stops before its end. The file may be cut off.")) from None
