"""Every file layout: how it makes an item of a row, and in LAYOUTS the columns by which it is recognised."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from judging.answers.texts import Message, Text, spell
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.conversations import (
    add_system_turn,
    interleave,
    read_dialogue,
    read_turns,
    split_prompt,
    split_trace,
)
from judging.formats.layouts.multiple_choice import KEY_FIELDS, read_question
from judging.formats.layouts.rows import ItemRow
from judging.formats.readers.cells import is_blank, read_list, read_name, read_string, unpack
from judging.formats.readers.columns import PLACES, simplify
from judging.formats.readers.messages import read_text
from judging.formats.readers.tables import Record
from judging.kinds.orders import stable_key
from judging.kinds.values import LETTERS, TIE, Kind

# By simplified spelling. Chatbot Arena's are among them.
SIDES = {"a": "a", "modela": "a", "b": "b", "modelb": "b", "tie": TIE, "tiebothbad": TIE, "bothbad": TIE}
INCONSISTENT = "tieinconsistent"  # FastChat's word for a verdict that changed with the order
SIDES[INCONSISTENT] = TIE
_WINNERS = {"a": "winner_model_a", "b": "winner_model_b", TIE: "winner_tie"}


def joined_id(question: str, *models: str) -> str:
    """The id of an item, where several models or pairs of models answer one question."""
    return ":".join([question, *models])


def _make(
    record: Record,
    prompt: Text,
    answers: Sequence[Text],
    models: Sequence[object] = (),
    correct: str = "",
    claim: str = "",
) -> ItemRow:
    fields, extra = record.fields, record.others
    if "extra" in fields:
        packed = unpack(fields["extra"])
        if isinstance(packed, dict):
            extra = packed | extra
        elif not is_blank(packed):
            extra = extra | {"extra": packed}
    reference = fields.get("reference")
    if isinstance(reference, list):  # MT-Bench has one for each turn
        reference = "\n\n".join(filter(None, map(read_string, reference)))
    return ItemRow(
        read_name(fields.get("id")),
        prompt,
        answers,
        [read_name(model) for model in models],
        read_name(fields.get("category")),
        read_string(reference),
        correct,
        claim,
        extra,
        _system(record),
    )


def _system(record: Record) -> str:
    return spell(read_text(record.fields.get("system"), flat=record.table.flat))


def _need(record: Record, field: str) -> object:
    if field not in record.fields:
        raise InputError(_("The row has no “%(column)s”.") % {"column": field})
    return record.fields[field]


def _text(record: Record, field: str) -> Text:
    return read_text(_need(record, field), flat=record.table.flat)


def _prompt(record: Record) -> Text:
    value = record.fields.get("prompt")
    prompt = read_text(value, flat=record.table.flat)
    if isinstance(prompt, str):
        if isinstance(value, dict) or (isinstance(value, list) and not any(isinstance(part, dict) for part in value)):
            raise InputError(
                _(
                    "A prompt must be text or a list of messages. Map prompt to a path into its column, such as "
                    'input.question, or from pandas save the file with orient="records".'
                )
            )
        if not is_blank(given := record.fields.get("input")):
            prompt = f"{prompt}\n\n{read_string(given)}"
    return prompt


def _models(record: Record, count: int) -> list[object]:
    return [record.fields.get(f"model_{letter}") for letter in PLACES[:count]]


def _claim(record: Record) -> str:
    claim = read_name(record.fields.get("claim"))
    models = [read_name(model) for model in _models(record, 2)]
    if claim and models.count(claim) == 1:
        return SIDES.get(claim, PLACES[models.index(claim)])
    if claim and simplify(claim) not in SIDES:
        cause = _("The preference “%(value)s” is not a, b, tie or a model. To do without it, map claim to no column.")
        raise InputError(cause % {"value": quote(claim)})
    return SIDES.get(simplify(claim), "")


def make_pair(record: Record) -> ItemRow:
    answers = [_text(record, "answer_a"), _text(record, "answer_b")]
    return _make(record, _prompt(record), answers, _models(record, 2), claim=_claim(record))


def make_judged_pair(record: Record) -> ItemRow:
    row = make_pair(record)
    return replace(row, id=joined_id(row.id, *row.models), extra={})


def make_pandalm_pair(record: Record) -> ItemRow:
    models = read_name(record.fields.get("cmp_key")).split("_")
    return replace(make_pair(record), models=models if len(models) == 2 else [])


def make_battle(record: Record) -> ItemRow:
    prompt, answers = split_prompt("", [_text(record, "conversation_a"), _text(record, "conversation_b")])
    return _make(record, prompt, answers, _models(record, 2), claim=_claim(record))


def make_flat_battle(record: Record) -> ItemRow:
    """Chatbot Arena's CSV lists each speaker's turns, and has a column of ones and zeros for each result."""
    marks = {side: read_name(record.fields.get(field)).lower() or "0" for side, field in _WINNERS.items()}
    won = [side for side, mark in marks.items() if mark in ("1", "1.0", "true")]
    if len(won) > 1 or not {*marks.values()} <= {"1", "1.0", "true", "0", "0.0", "false"}:
        raise InputError(_("One of winner_model_a, winner_model_b and winner_tie must be 1, and the others 0."))
    asked = unpack(record.fields.get("prompt"))
    if not isinstance(asked, list) or not asked or not all(isinstance(turn, str) for turn in asked):
        return replace(make_pair(record), claim="".join(won))
    prompt, *follow_ups = read_turns(asked)
    replies = [read_turns(read_list(_need(record, field), field)) for field in ("answer_a", "answer_b")]
    if any(len(turns) != len(asked) for turns in replies):
        raise InputError(_("The question and its answers differ in their number of turns."))
    answers = [interleave(turns, follow_ups) for turns in replies]
    return _make(record, prompt, answers, _models(record, 2), claim="".join(won))


def _dialogue(record: Record, field: str) -> Text:
    return read_dialogue(_need(record, field), flat=record.table.flat)


def make_preference(record: Record) -> ItemRow:
    return _prefer(record, *split_prompt(_prompt(record), [_dialogue(record, "chosen"), _dialogue(record, "rejected")]))


def make_rejection(record: Record) -> ItemRow:
    """A row's own answer is the chosen one, and the rejected one stands beside it."""
    rejected = _dialogue(record, "rejected_response")
    if "messages" not in record.fields:
        return _prefer(record, *split_prompt(_prompt(record), [_dialogue(record, "answer"), rejected]))
    if isinstance(rejected, list) and rejected[0]["role"] != "assistant":
        return _prefer(record, *split_prompt("", [_messages(record), rejected]))
    prompt, [chosen] = split_trace(_messages(record))
    return _prefer(record, *split_prompt(prompt, [chosen, rejected]))


def _prefer(record: Record, prompt: Text, answers: list[Text]) -> ItemRow:
    prompt = add_system_turn(prompt, _system(record))
    models = [record.fields.get("chosen_model"), record.fields.get("rejected_model")]
    # The texts alone decide the sides, so the same two land in the same places whichever was chosen.
    if stable_key(prompt, answers[0]) > stable_key(prompt, answers[1]):
        return _make(record, prompt, answers[::-1], models[::-1], claim="b")
    return _make(record, prompt, answers, models, claim="a")


def make_single(record: Record) -> ItemRow:
    return _make(record, _prompt(record), [_text(record, "answer")], [record.fields.get("model")])


def _messages(record: Record) -> list[Message]:
    messages = _text(record, "messages")
    if isinstance(messages, str) or all(message["role"] != "assistant" for message in messages):
        raise InputError(_("“messages” must be a list of messages, with at least one reply by the model."))
    return messages


def make_chat(record: Record) -> ItemRow:
    return _make(record, *split_trace(_messages(record)), [record.fields.get("model")])


def make_tau_trace(record: Record) -> ItemRow:
    """A task is tried several times."""
    row, kept = make_chat(record), {field: record.fields.get(field) for field in ("task_id", "trial", "info")}
    name = joined_id(read_name(kept["task_id"]), read_name(kept["trial"]))
    return replace(row, id=row.id if "id" in record.table.columns else name, extra={**kept, **row.extra})


def make_ranking(record: Record) -> ItemRow:
    if "answers" not in record.fields:
        size = max((at for at, letter in enumerate(PLACES, 1) if f"answer_{letter}" in record.fields), default=0)
        answers, names = [_text(record, f"answer_{letter}") for letter in PLACES[:size]], _models(record, size)
        # Where the answers have models, a place with neither is one that this row does not use.
        used = [at for at in range(size) if answers[at] or not is_blank(names[at]) or all(map(is_blank, names))]
        return _make(record, _prompt(record), [answers[at] for at in used], [names[at] for at in used])
    listed = read_list(record.fields["answers"], "answers")
    models = [] if is_blank(record.fields.get("models")) else read_list(record.fields["models"], "models")
    objects = [answer for answer in listed if isinstance(answer, dict) and answer.keys() & {"text", "response"}]
    if objects and len(objects) == len(listed):
        models = models or [answer.get("model") for answer in objects]
        listed = [answer.get("text", answer.get("response")) for answer in objects]
    return _make(record, _prompt(record), [read_text(answer) for answer in listed], models)


def make_choice(record: Record) -> ItemRow:
    options, correct = read_question(record.fields, flat=record.table.flat)
    return _make(record, _prompt(record), options, correct=correct)


def make_mingli_choice(record: Record) -> ItemRow:
    """The question is about a person, and means nothing without their birth details."""
    row, birth = make_choice(record), unpack(record.fields.get("birth_info"))
    details = read_string(birth.get("raw") if isinstance(birth, dict) else birth)
    prompt = f"{details}\n\n{row.prompt}" if details and isinstance(row.prompt, str) and row.prompt else row.prompt
    return replace(row, prompt=prompt, extra={**row.extra, "birth_info": birth})


def make_question(record: Record) -> ItemRow:
    """Half an item, to be joined: `answers` holds the user's later turns."""
    if "turns" not in record.fields:
        return _make(record, _prompt(record), [])
    prompt, *follow_ups = read_turns(read_list(record.fields["turns"], "turns")) or [""]
    return _make(record, prompt, follow_ups)


def make_replies(record: Record) -> ItemRow:
    """Half an item, to be joined: `answers` holds one model's reply in each turn."""
    choice = next(iter(read_list(_need(record, "choices"), "choices")), None)
    turns = read_turns(read_list(choice.get("turns") if isinstance(choice, dict) else None, "turns"))
    return _make(record, "", turns or [""], [record.fields.get("model")])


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


def _each(field: str, places: str = PLACES) -> str:
    return " ".join(f"{field}_{letter}" for letter in places)


_COMMON = "id prompt input system category reference extra"
_PAIR = "prompt answer_a answer_b"
_SIDES = "model_a model_b"
_JUDGED = f"id {_SIDES} g1_winner g2_winner"
_PREFERRED = "chosen_model rejected_model"
_KEY = "|".join(KEY_FIELDS)
_ITEMS, _ANSWERS = Role.ITEMS, Role.ANSWERS

# The first that fits is taken, so the more particular come first.
LAYOUTS = [
    Layout(_("MT-Bench judgments with their texts"), _ITEMS, Kind.PAIR, make_judged_pair, f"{_JUDGED} {_PAIR}"),
    Layout(_("MT-Bench judgments"), Role.JUDGMENTS, Kind.PAIR, make_judged_pair, _JUDGED),
    Layout("PandaLM", _ITEMS, Kind.PAIR, make_pandalm_pair, f"{_PAIR} cmp_key"),
    Layout("MingLi", _ITEMS, Kind.CHOICE, make_mingli_choice, f"prompt options birth_info {_KEY}", "has_answer"),
    Layout(_("Multiple choice"), _ITEMS, Kind.CHOICE, make_choice, f"prompt options {_KEY}", "has_answer"),
    Layout(
        _("Multiple choice"),
        _ITEMS,
        Kind.CHOICE,
        make_choice,
        f"prompt option_a option_b {_KEY}",
        f"{_each('option', LETTERS)} option_{len(LETTERS) + 1} has_answer",  # One too many is refused, not passed over.
    ),
    Layout(
        _("Rankings"), _ITEMS, Kind.RANKING, make_ranking, f"{_PAIR} answer_c", f"{_each('answer')} {_each('model')}"
    ),
    Layout(
        _("Chatbot Arena battles"),
        _ITEMS,
        Kind.PAIR,
        make_flat_battle,
        f"{_PAIR} winner_model_a winner_model_b",
        f"{_SIDES} winner_tie",
    ),
    Layout(_("Pairs"), _ITEMS, Kind.PAIR, make_pair, _PAIR, f"{_SIDES} claim"),
    Layout(
        _("Chatbot Arena battles"), _ITEMS, Kind.PAIR, make_battle, "conversation_a conversation_b", f"{_SIDES} claim"
    ),
    Layout(_("Chosen and rejected"), _ITEMS, Kind.PAIR, make_preference, "chosen rejected", _PREFERRED),
    Layout(_("Chosen and rejected"), _ITEMS, Kind.PAIR, make_rejection, "prompt answer rejected_response", _PREFERRED),
    Layout(_("Chosen and rejected"), _ITEMS, Kind.PAIR, make_rejection, "messages rejected_response", _PREFERRED),
    Layout(_("Rankings"), _ITEMS, Kind.RANKING, make_ranking, "prompt answers", "models"),
    Layout("tau-bench", _ITEMS, Kind.SINGLE, make_tau_trace, "messages task_id trial info", "model"),
    Layout(_("Answers"), _ANSWERS, Kind.SINGLE, make_single, "id|prompt answer", "model"),
    Layout(_("Conversations"), _ANSWERS, Kind.SINGLE, make_chat, "messages", "model"),
    Layout(_("MT-Bench answers"), _ANSWERS, Kind.SINGLE, make_replies, "id choices model"),
    Layout(_("Questions"), Role.QUESTIONS, "", make_question, "id prompt|turns"),
]
