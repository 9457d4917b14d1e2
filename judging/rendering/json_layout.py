"""Laying out a tool's arguments or result, which come as one line of JSON."""

import json
import re
from collections.abc import Iterator

_MOST_CHARACTERS = 20_000
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\[\]|\{\}|[^\s"\[\]{},:]++|\S')


def indent_json(words: str) -> str:
    """Change only the spaces between tokens. Loading and dumping would respell numbers and drop repeated keys."""
    return words if "\n" in words or not is_json(words) else "".join(_break_lines(words))


def is_json(words: str) -> bool:
    try:
        return len(words) <= _MOST_CHARACTERS and isinstance(json.loads(words), dict | list)
    except (ValueError, RecursionError):
        return False


def _break_lines(words: str) -> Iterator[str]:
    """Give each value of the two outer levels a line."""
    depth = 0
    for token in _TOKEN.findall(words):
        if token in ("]", "}"):
            depth -= 1
            yield "\n" + "  " * depth if depth < 2 else ""
        yield token
        depth += token in ("[", "{")
        if token in ("[", "{", ",") and depth <= 2:
            yield "\n" + "  " * depth
        elif token in (",", ":"):
            yield " "
