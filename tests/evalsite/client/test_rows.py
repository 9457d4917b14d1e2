import json
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pydantic import BaseModel

from evalsite.client import EvalsiteError
from evalsite.client.rows import encode_rows


@dataclass
class Answer:
    text: str


class Message(BaseModel):
    role: str


class NaTType(datetime):
    """As in pandas, which is no dependency: a missing time is a datetime."""


@dataclass
class DataFrame:
    """The parts of pandas' that the client calls."""

    columns: list
    values: list
    indexed_by: str | None = None

    @property
    def index(self):
        return SimpleNamespace(names=[self.indexed_by])

    def reset_index(self, names):
        return DataFrame([*names, *self.columns], [[f"q{at}", *row] for at, row in enumerate(self.values)])

    def to_dict(self, orient):
        return [dict(zip(self.columns, row, strict=True)) for row in self.values]


def decode(rows):
    return [json.loads(row, parse_constant=pytest.fail) for row in encode_rows(rows)]


def test_values_become_plain_json():
    cases = [
        (float("nan"), None),
        (np.float32("inf"), None),
        (np.datetime64("NaT", "ns"), None),
        (NaTType(1, 1, 1), None),
        (np.int64(2**60 + 1), 2**60 + 1),
        (np.bool_(True), True),
        (np.array([[0.5, np.nan]]), [[0.5, None]]),
        (np.array([{"n": np.int8(1)}]), [{"n": 1}]),
        (np.datetime64("2026-03-01T12:00:00.000000000"), "2026-03-01T12:00:00"),
        (np.timedelta64(1_500_000_000, "ns"), 1.5),
        (datetime(2026, 3, 1, tzinfo=UTC), "2026-03-01T00:00:00+00:00"),
        ((date(2026, 3, 1), timedelta(minutes=1), Decimal("0.10")), ["2026-03-01", 60, "0.10"]),
        ({1: Enum("Tier", {"FREE": "free"}).FREE}, {"1": "free"}),
        ([Answer("你好\n\ud800"), Message(role="user")], [{"text": "你好\n\ud800"}, {"role": "user"}]),
    ]
    assert repr(decode({"x": given} for given, _sent in cases)).replace("60.0", "60") == repr(
        [{"x": sent} for _given, sent in cases]
    )


def test_tables_give_their_rows_and_a_named_index_is_a_column():
    assert decode(pa.table({"prompt": ["Q", None]})) == [{"prompt": "Q"}, {"prompt": None}]
    assert decode(DataFrame(["prompt"], [["Q"]])) == [{"prompt": "Q"}]
    assert decode(DataFrame(["prompt"], [["Q"]], "id")) == [{"id": "q0", "prompt": "Q"}]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{}, {"x": {"a", "b"}}], "items[1]: A value of the type set"),
        ([{"x": object()}], "items[0]: A value of the type object"),
        ([{}, {}, ["Q", "A"]], "items[2]: A row must be a dict, not list"),
        ({"prompt": ["Q"]}, "not as one dict"),
        (None, "not as one NoneType"),
        (DataFrame(["answer", "answer"], []), "the same name"),
    ],
    ids=range(6),
)
def test_what_would_be_garbled_is_refused(rows, words):
    with pytest.raises(EvalsiteError, match=re.escape(words)):
        encode_rows(rows)
