"""The API's options, for type checkers and editors. /api/openapi.json describes each."""

from typing import TypedDict


class ItemOptions(TypedDict, total=False):
    """How rows are read, and what is asked about them."""

    kind: str
    map: list[str]
    subject: str
    context: list[str]
    hide: list[str]
    keep_thinking: bool
    criterion: str
    question: str
    guidelines: str
    scale: str
    level: list[str]
    rubric: str


class UploadOptions(ItemOptions, total=False):
    encoding: str
    seed: str


class RunOptions(TypedDict, total=False):
    strategy: str
    rounds: int
    panel: list[str]
    sit_out: bool
    second_judge: str
    conflicts_as_ties: bool
    context: list[str]
    category: str
    where: list[str]
    sample: int
    seed: int
    pilot: int
    spending_cap: float


class Scope(TypedDict, total=False):
    """What a comparison or a gate is about."""

    criterion: str
    judge: str
    model: str
    baseline_model: str
