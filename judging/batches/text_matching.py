"""Finding the item that a row of another tool's file is about.

Two runs on one data set have the same ids but other answers, and some exports replace the ids. So the texts decide,
and an id only chooses among items whose texts are the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from judging.answers.texts import Text, list_turns
from judging.errors import InputError
from judging.formats.layouts.known import joined_id
from judging.formats.readers.cells import read_name, read_string
from judging.formats.readers.columns import find_columns, simplify
from judging.formats.readers.messages import read_text
from judging.formats.readers.tables import Record
from judging.models import Batch
from judging.sql import streaming

MATCHED_FIELDS = ["id", "ticket", "prompt", "input", "answer", "answer_a", "answer_b", "model", "reference"]
_TEXTS = ("prompt", "answer", "answer_a", "answer_b")
_SIDES = [("a", "b"), ("1", "2"), ("left", "right"), ("first", "second")]


class Match(NamedTuple):
    id: str
    is_reversed: bool = False  # whether the row's first answer is the item's second


class _Item(NamedTuple):
    id: str
    answers: tuple[int, ...]


class Matcher:
    """Holds a hash of each of the batch's texts in memory."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    @cached_property
    def _by_prompt(self) -> dict[int, list[_Item]]:
        found = defaultdict(list)
        with streaming(self._batch.items.values_list("external_id", "text__prompt", "text__answers")) as items:
            for name, prompt, answers in items:
                found[_hash(prompt)].append(_Item(name, tuple(map(_hash, answers))))
        return dict(found)

    def find(self, record: Record, place: int) -> Match | None:
        """`place` counts the file's items from 1, as an upload without ids numbers them."""
        fields, flat = record.fields, record.table.flat
        texts = {_hash(read_text(cell, flat=flat)) for cell in _list_cells(record)}
        prompts = set(texts)
        if fields.get("input"):
            prompts.add(_hash(f"{read_string(fields.get('prompt'))} {read_string(fields['input'])}"))
        items = [item for prompt in prompts for item in self._by_prompt.get(prompt, ())]
        if not items:
            is_bare = record.tool_row and record.tool_row.has_own_id and fields.keys().isdisjoint(_TEXTS)
            return Match(read_name(fields.get("id"))) if is_bare else None
        if self._batch.spec.has_sides:
            matches = _match_pairs(items, [_hash(read_text(cell, flat=flat)) for cell in _list_sides(record)])
        else:
            given = [fields["answer"]] if "answer" in fields else []
            given += [record.others[column] for column in find_columns("answer", record.others)]
            answers = {_hash(read_text(cell, flat=flat)) for cell in given} or texts
            matches = [Match(item.id) for item in items if item.answers[0] in answers]
        return _choose(matches, record, place) if len(matches) > 1 else next(iter(matches), None)


def _hash(text: Text) -> int:
    """Spacing and the system prompt make no difference."""
    return hash(tuple(word for turn in list_turns(text) if turn.role != "system" for word in turn.words.split()))


def _list_cells(record: Record) -> Iterator[object]:
    """A mapping may have taken the prompt from any cell, or from an object in one."""
    shown = [cell for field, cell in record.fields.items() if field not in ("id", "model", "reference")]
    for cell in [*shown, *record.others.values()]:
        yield from filter(None, cell.values() if isinstance(cell, dict) else [cell])


def _list_sides(record: Record) -> list[object]:
    """The first answer and the second, or just the first where the tool has a row for each."""
    fields = record.fields
    if fields.keys() >= {"answer_a", "answer_b"}:
        return [fields["answer_a"], fields["answer_b"]]
    if len(paired := list(_pair_columns(record.others))) == 1:
        return paired[0]
    if record.tool_row and record.tool_row.shares_id:
        return [fields.get("answer")]
    raise InputError(_("The row does not show which answer came first. Call its two columns answer_a and answer_b."))


def _pair_columns(cells: Mapping[str, object]) -> Iterator[list[object]]:
    """Those whose names differ only as text1 and text2 do, or left and right."""
    named = {simplify(column): cell for column, cell in cells.items()}
    for name, cell in named.items():
        for first, second in _SIDES:
            other = re.sub(f"^{first}|{first}$", second, name, count=1)
            if other != name and other in named and not name.startswith(("model", "generator")):
                yield [cell, named[other]]


def _match_pairs(items: Sequence[_Item], answers: Sequence[int]) -> list[Match]:
    def opens(shown: Sequence[int]) -> bool:
        return list(shown[: len(answers)]) == answers

    return [
        Match(item.id, not opens(item.answers)) for item in items if opens(item.answers) or opens(item.answers[::-1])
    ]


def _choose(matches: Sequence[Match], record: Record, place: int) -> Match:
    name, stem = read_name(record.fields.get("id")), record.table.source.stem
    model = read_name(record.fields.get("model")) or stem
    by_id = {match.id: match for match in matches}
    for guess in (joined_id(name, model), name, joined_id(stem, str(place)), str(place) * ("id" not in record.fields)):
        if guess in by_id:
            return by_id[guess]
    raise InputError(
        _("Several items have this prompt and answer, and none has the row's id. Upload the file as its own batch.")
    )
