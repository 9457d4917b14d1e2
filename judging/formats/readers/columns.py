"""The fields that a file can hold, and the column names under which people keep them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds.values import LETTERS

# Two more than an item may have, so that a ninth answer is refused and not passed over.
PLACES = "abcdefghij"

_ANSWER = "answer response output completion"
_MODEL = "model generator"


def _series(field: str, stems: str, places: str = PLACES) -> dict[str, str]:
    return {
        f"{field}_{letter}": " ".join(f"{stem}{mark}" for mark in (letter, number) for stem in stems.split())
        for number, letter in enumerate(places, 1)
    }


# Spelled as `simplify` leaves them. Where a file has several of a field's names, the earliest wins.
# A field that is not listed goes by its own name alone.
_NAMES = {
    "id": "id itemid idx uid questionid promptid",
    "prompt": "prompt question instruction query conversations messages input",
    "input": "input",
    "system": "system systemprompt",
    "category": "category subject dataset",
    "reference": "reference referenceanswer goldanswer goldanswers",
    "extra": "extra",
    "answer": f"{_ANSWER} modelanswer prediction",
    "model": f"{_MODEL} modelid modelname",
    **_series("answer", _ANSWER),
    **_series("model", _MODEL),
    "claim": "claim winner",
    "answers": "answers responses candidates completions",
    "models": "models",
    "options": "options choices",
    **{field: f"{names} {field[-1]}" for field, names in _series("option", "option choice", LETTERS).items()},
    "correct": "correct correctanswer answerkey answer gold target label",
    "correct_index": "correctindex",
    "correct_number": "correctnumber",
    "correct_text": "correcttext",
    "has_answer": "hasanswer",
    "birth_info": "birthinfo",
    "chosen": "chosen chosenresponse",
    "rejected": "rejected rejectedresponse",
    "rejected_response": "rejectedresponse rejectedmessages",
    "chosen_model": "chosenmodel",
    "rejected_model": "rejectedmodel",
    "conversation_a": "conversationa",
    "conversation_b": "conversationb",
    "messages": "messages traj trajectory",
    "turns": "turns",
    "choices": "choices",
    "cmp_key": "cmpkey",
    "order": "order",
    "verdict": "verdict",
    "reply": "reply",
    "label": "label winner",
    "reviewer": "reviewer annotator",
    "note": "note",
    "ticket": "ticket",
    **{
        name: name.replace("_", "")
        for name in ("g1_winner", "g2_winner", "g1_judgment", "g2_judgment", "judge_model", "judge", "turn")
    },
}
_ALIASES = {field: names.split() for field, names in _NAMES.items()}
_KNOWN = {name for names in _ALIASES.values() for name in names if len(name) > 1}
_FROM_ZERO = re.compile(r"(answer|response|output|completion|model|generator|option|choice)(\d\d?)")


@lru_cache(maxsize=4096)
def simplify(column: str) -> str:
    """“Answer A”, “answer_a” and “answerA” are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", column[:100]).casefold())


def is_known(column: str) -> bool:
    return simplify(column) in _KNOWN


def is_prompt(column: str) -> bool:
    return simplify(column) in _ALIASES["prompt"]


def find_columns(field: str, columns: Iterable[str]) -> list[str]:
    """All that go by one of the field's names, in the order of those names."""
    names = _ALIASES.get(field, [simplify(field)])
    return sorted((each for each in columns if simplify(each) in names), key=lambda each: names.index(simplify(each)))


def list_columns(columns: Iterable[str]) -> str:
    return quote(", ".join(quote(column, 40) for column in columns), 400)


def bind(fields: Sequence[str], columns: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Find each field's column. `chosen` is the user's own mapping, in which an empty name turns a field off."""
    free: dict[str, list[str]] = {}
    for given in columns:
        free.setdefault(simplify(given), []).append(given)
    bound = {field: column for field in fields if (column := _find_chosen(chosen.get(field), free))}
    for taken in bound.values():
        free.pop(simplify(taken), None)
    free = _count_from_one(free)
    for field in fields:
        name = next((name for name in _ALIASES.get(field, [simplify(field)]) if name in free), None)
        # A column called “n” is an option only after one called “m”.
        is_stray = name in tuple(LETTERS[1:]) and f"option_{chr(ord(field[-1]) - 1)}" not in bound
        if name and field not in chosen and not is_stray:
            bound[field] = _only(free.pop(name))
    # Alpaca's files split a prompt into `instruction` and `input`; beside any other prompt, `input` is just a column.
    if "input" not in chosen and simplify(bound.get("prompt", "")) != "instruction":
        bound.pop("input", None)
    return bound


def _find_chosen(column: str | None, free: Mapping[str, list[str]]) -> str | None:
    alike = free.get(simplify(column), []) if column else []
    return column if column in alike else next(iter(alike), None)


def _count_from_one(free: dict[str, list[str]]) -> dict[str, list[str]]:
    """Where there is a response_0, response_1 is the second answer."""
    shifted = {}
    for name, columns in free.items():
        match = _FROM_ZERO.fullmatch(name)
        shifted[f"{match[1]}{int(match[2]) + 1}" if match and f"{match[1]}0" in free else name] = columns
    return shifted


def _only(columns: list[str]) -> str:
    if len(columns) > 1:
        raise InputError(
            _("The columns %(columns)s have the same name but for its spelling. Rename or remove all but one.")
            % {"columns": list_columns(columns)}
        )
    return columns[0]
