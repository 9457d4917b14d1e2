"""A column's values as the bytes of JSON or CSV cells.

These are the bytes that `json.dumps` and `csv.writer` give, which take several times as long over long texts.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from types import NoneType
from typing import Any

from pydantic_core import to_json

# An apostrophe keeps a spreadsheet from running the cell. The word joiner after it is in no ordinary file,
# so the reader can take the pair off again without touching a cell that really starts with an apostrophe.
FORMULA_GUARD = "'\u2060"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_GUARDED_STARTS = (FORMULA_GUARD, "\t", "\r")

_encode = json.JSONEncoder(ensure_ascii=False).encode
_Speller = Callable[[Any], bytes]


def spell_json(values: Sequence[Any]) -> list[bytes]:
    if values and all(type(value) is list for value in values) and _are_finite(list(chain.from_iterable(values))):
        return repr(list(values))[1:-1].encode().replace(b"], [", b"]\n[").split(b"\n")
    return _spell_all(values, _JSON)


def spell_csv(values: Sequence[object]) -> list[bytes]:
    """Text stays text in a spreadsheet, None is empty, and anything else is spelled in JSON."""
    return _spell_all(values, _CSV)


def _spell_all(values: Sequence[object], spellers: dict[type, _Speller]) -> list[bytes]:
    kinds = set(map(type, values))
    if len(kinds) != 1:
        return [spellers[type(value)](value) for value in values]
    kind = kinds.pop()
    if kind is float and _are_finite(values):
        return repr(list(values))[1:-1].encode().split(b", ")
    # Many columns repeat a few words. Floats are left out because 0.0 equals -0.0.
    if kind in (str, bool, NoneType) and values[0] in values[1:10]:
        spelled = {value: spellers[kind](value) for value in set(values)}
        return list(map(spelled.__getitem__, values))
    return list(map(spellers[kind], values))


def _are_finite(values: Sequence[Any]) -> bool:
    """Python spells such floats, and lists of them, as JSON does."""
    return set(map(type, values)) <= {float} and math.isfinite(sum(values))


def spell_text(value: object) -> str:
    """In JSON."""
    return _JSON[type(value)](value).decode()


def _spell_any(value: object) -> bytes:
    return _encode(value).encode()


def _spell_float(value: float) -> bytes:
    return b"%r" % value if math.isfinite(value) else _spell_any(value)


def _spell_list(values: list[object]) -> bytes:
    return b"[%b]" % b", ".join([_JSON[type(value)](value) for value in values])


def _spell_dict(value: dict[object, object]) -> bytes:
    return _spell_any(value) if value else b"{}"


def _guard(text: str) -> bytes:
    runs = text.startswith(_GUARDED_STARTS) or text.lstrip().startswith(_FORMULA_STARTS)
    return _quote(FORMULA_GUARD + text if runs else text)


def _quote(text: str) -> bytes:
    if "," in text or "\n" in text or '"' in text or "\r" in text:
        return b'"%b"' % text.encode().replace(b'"', b'""')
    return text.encode()


def _spell_cell(value: object) -> bytes:
    return _guard(value) if isinstance(value, str) else _quote(spell_text(value))


_WORDS = {None: b"null", True: b"true", False: b"false"}
_NUMBERS: dict[type, _Speller] = {bool: _WORDS.__getitem__, int: b"%d".__mod__, float: _spell_float}
_JSON: dict[type, _Speller] = defaultdict(lambda: _spell_any, _NUMBERS)
_JSON |= {str: to_json, NoneType: _WORDS.__getitem__, list: _spell_list, dict: _spell_dict}
_CSV: dict[type, _Speller] = defaultdict(lambda: _spell_cell, _NUMBERS)
_CSV |= {str: _guard, NoneType: {None: b""}.__getitem__}
