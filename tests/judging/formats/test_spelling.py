"""The writers spell their cells themselves, and must give the bytes that the standard library gives."""

import csv
import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from judging.formats.writers import FORMULA_GUARD, write_rows
from judging.kinds.values import Kind

TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from(',"\r\n\t\\ =%\x7f\x85\u2028\u2029'), max_size=8)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=5)
ROWS = st.dictionaries(TEXTS, VALUES, min_size=1, max_size=5)
ODD = {"%b": "".join(map(chr, range(200))), "kind": Kind.PAIR, "votes": ("a", 1e-5), "big": 10**30, "": -1e16}


def write(row, format):
    return b"".join(write_rows([row] * 2, dict.fromkeys(row, object), format)).decode()


@settings(max_examples=50)
@given(ROWS)
@example(ODD)
def test_json_lines(row):
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    assert write(row, "jsonl") == 2 * (json.dumps(row, ensure_ascii=False).translate(escapes) + "\n")


@settings(max_examples=50)
@given(ROWS)
@example(ODD)
@example({"alone": None})
def test_csv(row):
    def spell(value):
        if not isinstance(value, str):
            return None if value is None else json.dumps(value, ensure_ascii=False)
        runs = value.startswith((FORMULA_GUARD, "\t", "\r")) or value.lstrip().startswith(tuple("=+-@＝＋－＠"))
        return FORMULA_GUARD * runs + value

    expected = io.StringIO()
    csv.writer(expected).writerows([map(spell, row), map(spell, row.values()), map(spell, row.values())])
    assert write(row, "csv") == "\ufeff" + expected.getvalue()


@pytest.mark.parametrize(
    "column",
    [
        [0.0, 0.0, -0.0, 1e-5],
        [1, 1, True, 1.0],
        ["a", "a", "b"],
        [True, True, False],
        [1.0, float("inf")],
        [[0.0, -0.0], [], [1e16]],
        [[1.0], [True]],
        [[0.5], [float("nan")]],
        [[1.0], None],
    ],
)
def test_each_value_in_a_column_keeps_its_own_spelling(column):
    written = b"".join(write_rows([{"x": value} for value in column], {"x": object}, "jsonl"))
    assert written.decode().splitlines() == [json.dumps({"x": value}) for value in column]
