"""What every tool's reader takes and gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from judging.kinds.orders import stable_key


class Origin(Enum):
    JUDGE = auto()
    PROGRAM = auto()  # a check that asks no model
    PERSON = auto()
    UNSTATED = auto()  # a judge or a person: only the user can say
    COLUMN = auto()  # a person's label, or else any data that stood beside it


@dataclass(frozen=True, slots=True)
class Mark:
    """A verdict or a label, in each of the forms that the file's value can stand for."""

    name: str  # of the scorer, metric, assertion or control
    origin: Origin
    spelled: str  # as the file has it
    author: str = ""  # the judge's model, or the person
    comment: str = ""
    passed: bool | None = None
    score: float | None = None
    is_share: bool = False  # whether the tool means the score to run from 0 to 1
    side: str = ""  # a for the row's first answer, b or tie
    chance: float | None = None  # of side a
    compares: bool = False  # whether it is about a pair
    failed: bool = False
    may_ask: bool = False  # whether its scorer is a judge as soon as it asks a model about any row
    objection: str = ""  # why it must not be used


class Entry(NamedTuple):
    """A row of the file as the tool wrote it, or a part of the heading above those."""

    number: int
    value: dict[str, Any]
    is_heading: bool = False


Entries = Callable[[], Iterator[Entry]]


@dataclass(frozen=True)
class ToolRow:
    entry: Entry
    cells: dict[str, object]
    marks: list[Mark] = field(default_factory=list)
    error: str = ""  # why the tool has no answer here
    remark: str = ""  # on labels that were passed over
    is_repeat: bool = False  # it has more marks for an earlier row's item
    shares_id: bool = False  # with other models' rows
    has_own_id: bool = False  # one that the user gave the tool, and that can stand in for texts that the row lacks


@dataclass(frozen=True)
class Tool:
    name: str
    read: Callable[[Entries], Iterator[ToolRow]]
    subject_field: str = ""  # names the model that the tool reports on, if that is not the first
    shows_sides: bool = False  # whether people chose between left and right, in an order that the file does not give


def read_number(value: object) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, str | int | float) and math.isfinite(number := float(value)):
            return number
    return None


def digest_id(value: object) -> str:
    """For a test that the tool leaves unnamed: the same in every run, wherever the test stands."""
    return f"{stable_key(value) % 16**12:012x}"


def number_repeat(name: str, count: int) -> str:
    return name if count == 1 else f"{name}#{count}"


class Repeats:
    """Tells apart the tests that have one name."""

    def __init__(self) -> None:
        self._tests: dict[str, dict[object, int]] = defaultdict(dict)

    def name(self, name: str, test: object) -> str:
        tests = self._tests[name]
        return number_repeat(name, tests.setdefault(test, len(tests) + 1))


def describe_item(metadata: Mapping[str, object]) -> dict[str, object]:
    """The user's own data goes inside `extra`, where a key such as “answer” cannot be taken for a field."""
    return {"category": metadata.get("category"), "extra": {k: v for k, v in metadata.items() if k != "category"}}
