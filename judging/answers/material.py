"""What is shown of an item. The judge's prompt, the pages, the draw and the sheet all take it from here."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judging.answers.texts import Text, edit_replies, list_turns
from judging.answers.thinking import drop_thinking
from judging.kinds.orders import arrange
from judging.models import Item
from judging.models.batches import Briefing


class Passage(NamedTuple):
    name: str  # its column, with a number where the cell is a list
    words: str


@dataclass(frozen=True, slots=True)
class Material:
    guidelines: str
    context: Sequence[Passage]
    prompt: Text  # with the system turn and the turns before the answer
    reference: str
    answers: Sequence[Text]  # in the order shown


def gather_material(item: Item, briefing: Briefing, order: str) -> Material:
    """Load `item.text` first."""
    text = item.text
    prompt, answers = text.prompt, arrange(text.answers, order)
    if not (briefing.keeps_thinking or text.correct):
        prompt = prompt if isinstance(prompt, str) else edit_replies(prompt, drop_thinking)
        answers = [show_answer(answer, False) for answer in answers]
    # A question's reference would give its answer away.
    reference = "" if text.correct else text.reference
    return Material(briefing.guidelines, list_passages(text.extra, briefing.context), prompt, reference, answers)


def show_answer(answer: Text, keeps_thinking: bool) -> Text:
    return answer if keeps_thinking else edit_replies(answer, drop_thinking)


def are_equal(answers: Sequence[Text], keeps_thinking: bool) -> bool:
    """Whether these are a pair that nobody who is shown it could tell apart."""
    if len(answers) != 2:
        return False
    first, second = (show_answer(answer, keeps_thinking) for answer in answers)
    return first == second or (isinstance(first, list) and list_turns(first) == list_turns(second))


def list_passages(cells: Mapping[str, object], columns: Sequence[str]) -> list[Passage]:
    return [passage for column in columns for passage in _split(column, find_cell(cells, column))]


def _split(column: str, cell: object) -> Iterator[Passage]:
    named = enumerate(cell, 1) if isinstance(cell, list) else [(0, cell)]
    for number, part in named:
        if words := spell_cell(part):
            yield Passage(f"{column} {number}" if number else column, words)


def find_cell(cells: Mapping[str, object], column: str) -> object:
    """A dot is either part of the column's name or a step into it. A list's parts count from 0."""
    found: object = cells
    for step in [column] if column in cells else column.split("."):
        if isinstance(found, list):
            found = {str(at): part for at, part in enumerate(found)}
        found = found.get(step) if isinstance(found, dict) else None
    return found


def spell_cell(cell: object) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, sort_keys=True)
