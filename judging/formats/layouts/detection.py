"""Recognising what a file holds from its columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from django.utils.functional import Promise
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from judging.errors import InputError
from judging.formats.layouts import known
from judging.formats.layouts.multiple_choice import KEY_FIELDS
from judging.formats.layouts.rows import ItemRow
from judging.formats.readers.cells import unpack
from judging.formats.readers.columns import PLACES, bind, list_columns, simplify
from judging.formats.readers.tables import Record, Table
from judging.kinds.values import Kind


class Role(Enum):
    ITEMS = auto()
    ANSWERS = auto()  # one model's; they are items too, if they come with their prompts
    QUESTIONS = auto()
    JUDGMENTS = auto()


@dataclass(frozen=True)
class Layout:
    title: str | Promise
    role: Role
    kind: str
    make: Callable[[Record], ItemRow]
    needs: str  # fields; "one|other" is either
    takes: str = ""

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(f"{self.needs.replace('|', ' ')} {self.takes} {_COMMON}".split()))

    def fits(self, bound: Mapping[str, str]) -> bool:
        return all(bound.keys() & need.split("|") for need in self.needs.split())


def _each(field: str) -> str:
    return " ".join(f"{field}_{letter}" for letter in PLACES)


_COMMON = "id prompt input category reference extra"
_PAIR = "prompt answer_a answer_b"
_SIDES = "model_a model_b"
_JUDGED = f"id {_SIDES} g1_winner g2_winner"
_KEY = "|".join(KEY_FIELDS)
_ITEMS, _ANSWERS = Role.ITEMS, Role.ANSWERS

# The first that fits is taken, so the more particular come first.
_LAYOUTS = [
    Layout(
        gettext_lazy("MT-Bench judgments with their texts"),
        _ITEMS,
        Kind.PAIR,
        known.make_judged_pair,
        f"{_JUDGED} {_PAIR}",
    ),
    Layout(gettext_lazy("MT-Bench judgments"), Role.JUDGMENTS, Kind.PAIR, known.make_judged_pair, _JUDGED),
    Layout("PandaLM", _ITEMS, Kind.PAIR, known.make_pandalm_pair, f"{_PAIR} cmp_key"),
    Layout("MingLi", _ITEMS, Kind.CHOICE, known.make_mingli_choice, f"prompt options birth_info {_KEY}", "has_answer"),
    Layout(
        gettext_lazy("Multiple choice"), _ITEMS, Kind.CHOICE, known.make_choice, f"prompt options {_KEY}", "has_answer"
    ),
    Layout(
        gettext_lazy("Multiple choice"),
        _ITEMS,
        Kind.CHOICE,
        known.make_choice,
        f"prompt option_a option_b {_KEY}",
        f"{_each('option')} has_answer",
    ),
    Layout(
        gettext_lazy("Rankings"),
        _ITEMS,
        Kind.RANKING,
        known.make_ranking,
        f"{_PAIR} answer_c",
        f"{_each('answer')} {_each('model')}",
    ),
    Layout(gettext_lazy("Pairs"), _ITEMS, Kind.PAIR, known.make_pair, _PAIR, f"{_SIDES} claim"),
    Layout(
        gettext_lazy("Chatbot Arena battles"),
        _ITEMS,
        Kind.PAIR,
        known.make_battle,
        "conversation_a conversation_b",
        f"{_SIDES} claim",
    ),
    Layout(
        gettext_lazy("Chosen and rejected"),
        _ITEMS,
        Kind.PAIR,
        known.make_preference,
        "chosen rejected",
        "system chosen_model rejected_model",
    ),
    Layout(gettext_lazy("Rankings"), _ITEMS, Kind.RANKING, known.make_ranking, "prompt answers", "models"),
    Layout(gettext_lazy("Answers"), _ANSWERS, Kind.SINGLE, known.make_single, "id|prompt answer", "model"),
    Layout(gettext_lazy("Conversations"), _ANSWERS, Kind.SINGLE, known.make_chat, "messages", "model"),
    Layout(gettext_lazy("MT-Bench answers"), _ANSWERS, Kind.SINGLE, known.make_replies, "id choices model"),
    Layout(gettext_lazy("Questions"), Role.QUESTIONS, "", known.make_question, "id prompt|turns"),
]

_NEAR_MISSES = [({"answer_a", "answer_b"}, _PAIR.split()), ({"options"}, ["prompt", "options", "correct"])]

MAPPABLE = sorted({field for layout in _LAYOUTS for field in layout.fields})


@dataclass(frozen=True)
class Input:
    """A file, with how it is to be read."""

    table: Table
    layout: Layout
    chosen: Mapping[str, str]
    bound: Mapping[str, str]

    @property
    def exported(self) -> bool:
        """Our own exports keep an item's other columns inside `extra`. Those beside it are results."""
        own = {"id", "prompt", "category", "reference", "extra"}
        return own <= set(self.table.columns) and isinstance(unpack(self.table.first.get("extra")), dict)

    @property
    def judged(self) -> bool:
        return "g1_winner" in self.bound

    @property
    def others(self) -> list[str]:
        return [column for column in self.table.columns if column not in self.bound.values()]

    def records(self) -> Iterator[Record]:
        exported = self.exported
        for record in self.table.records(self.layout.fields, self.chosen):
            if exported:
                record.others.clear()
            yield record


def recognise(table: Table, kind: str, mapping: Mapping[str, str]) -> Input:
    """A mapping serves all the files of an upload, so each takes the part that names its own columns."""
    present = {simplify(column) for column in table.columns}
    chosen = {field: column for field, column in mapping.items() if not column or simplify(column) in present}
    wanted = {field for field, column in chosen.items() if column}
    for layout in _LAYOUTS:
        if (kind in ("", layout.kind) or layout.role is not Role.ITEMS) and wanted <= set(layout.fields):
            try:
                bound = bind(layout.fields, table.columns, chosen)
            except InputError as error:
                raise table.source.refuse(str(error)) from None
            if layout.fits(bound):
                return Input(table, layout, chosen, bound)
    raise refuse_columns(table, chosen)


def refuse_columns(table: Table, mapped: Mapping[str, str]) -> InputError:
    present = {simplify(column) for column in table.columns}
    found = bind(["prompt", "verdict", "label", "judge", "answer_a", "answer_b", "options", "correct"], present, {})
    lacking = ""
    if found.keys() & {"verdict", "label", "judge"} and found.keys().isdisjoint({"prompt", "answer_a"}):
        cause = _(
            "This file has verdicts or labels (%(columns)s) but no prompts or answers. "
            "Upload the items first, then import it as verdicts or as labels."
        )
    else:
        if usual := next((needs for marks, needs in _NEAR_MISSES if found.keys() & marks), None):
            missing = [field for field in usual if field not in found and field not in mapped]
            lacking = _("No column was found for: %(fields)s.") % {"fields": ", ".join(missing)} if missing else ""
        cause = _(
            "The columns are: %(columns)s. A file needs prompt, answer_a and answer_b (pairs); prompt and answer "
            "(pass or fail); prompt and answers (rankings); or prompt, options and correct (multiple choice). "
            "Map its columns on the page, or with --map prompt=COLUMN and so on."
        )
    return table.source.refuse(f"{lacking} {cause % {'columns': list_columns(table.columns)}}".strip())
