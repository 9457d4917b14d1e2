"""Turning a file's values into names, strings and lists without retyping anything."""

import ast
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress

from django.utils.translation import gettext as _

from judging.answers.texts import clean_text
from judging.errors import InputError
from judging.formats import limits

_ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"""
_PYTHON_OPENING = re.compile(r"""[\s\[{]{1,20}+['"]""")
_PYTHON_TOKEN = re.compile(
    rf"""('(?:[^'\\\n]++|{_ESCAPE})*+'|"(?:[^"\\\n]++|{_ESCAPE})*+"|[\]}}]|True|False|None)(\s++(?=['"\[{{]))?|['"]"""
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def read_string(value: object) -> str:
    """Text stays as it is, nothing is empty text, and any other value becomes its JSON spelling."""
    if value is None:
        return ""
    if not isinstance(value, str):
        value = read_json(value)
        if not isinstance(value, str):
            value = "" if value is None else json.dumps(value, ensure_ascii=False)
    if len(value) > limits.CELL_CHARACTERS:
        raise too_long()
    try:
        value.encode()  # finds a lone surrogate ten times faster than a search for one
    except UnicodeEncodeError:
        return clean_text(value)
    return clean_text(value) if "\0" in value else value


def read_name(value: object) -> str:
    """Read an id, a model or a category. A spreadsheet's number 1.0 is the id 1."""
    if value is None or value == "":
        return ""
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 10**15:
            raise InputError(
                _("The number %(value)s is too long to have kept its digits. Save the column as text.")
                % {"value": value}
            )
        value = int(value)
    name = read_string(value).strip()
    if len(name) > limits.NAME_CHARACTERS:
        raise InputError(
            _("An id, a model or a category may have up to %(limit)s characters.") % {"limit": limits.NAME_CHARACTERS}
        )
    return name


def read_json(value: object, depth: int = 0) -> object:
    """Return the value as JSON that both databases store."""
    if depth > limits.NESTING:
        raise too_deep()
    if isinstance(value, str):
        return read_string(value)
    if isinstance(value, Mapping):
        return {read_string(key): read_json(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [read_json(inner, depth + 1) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    return read_string(value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value))


def too_deep() -> InputError:
    return InputError(_("Values may be nested up to %(limit)s levels deep.") % {"limit": limits.NESTING})


def too_long() -> InputError:
    return InputError(_("A cell may have up to %(limit)s characters.") % {"limit": f"{limits.CELL_CHARACTERS:,}"})


def is_crowded(spelling: str) -> bool:
    """Whether this JSON may hold more values than a row is allowed."""
    return len(spelling) > limits.ROW_VALUES and sum(map(spelling.count, ",[{")) > limits.ROW_VALUES


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def unpack(value: object) -> object:
    """Return the list or object that a cell spells, in JSON or as Python prints it, or else the cell."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{") and not is_crowded(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
        if _PYTHON_OPENING.match(value) and value.rstrip()[-1] in "]}":
            with suppress(ValueError, RecursionError, SyntaxError):
                return json.loads(_PYTHON_TOKEN.sub(_respell, value))
    return value


def _respell(found: re.Match[str]) -> str:
    """One token as JSON. NumPy prints no commas, so Python's own parser would run ['a' 'b'] together."""
    if not (token := found[1]):
        raise ValueError("A quote is never closed.")
    spelled = json.dumps(ast.literal_eval(token)) if token[0] in "'\"" else _PYTHON_WORDS.get(token, token)
    return spelled + "," * bool(found[2])


def read_list(value: object, column: str) -> list[object]:
    found = unpack(value)
    if not isinstance(found, list):
        raise InputError(
            _('“%(column)s” must be a JSON list with double quotes, such as ["one", "two"].') % {"column": column}
        )
    return found
