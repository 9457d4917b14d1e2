"""Files of verdicts and of labels. Whoever stores the rows checks them against the batch."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from django.utils.translation import gettext as _

from judging.answers.material import spell_cell
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.known import INCONSISTENT, SIDES
from judging.formats.readers.cells import read_name, read_string, unpack
from judging.formats.readers.columns import bind, list_columns, simplify
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Record, Table
from judging.kinds.values import FAIL, PASS, TIE

_Row = TypeVar("_Row")

_WINNERS = ["id", "model_a", "model_b", "g1_winner", "g2_winner"]
_JUDGMENT = [*_WINNERS, "g1_judgment", "g2_judgment", "judge_model", "judge", "turn", "m1_score", "m2_score"]
_GRADE = ["id", "model", "score", "judgment", "judge", "turn"]
_VERDICT = ["id", "verdict", "order", "reply", "probability"]
_CALL = ["round", "judge", "judge_version"]
_LABEL = ["id", "ticket", "label", "reviewer", "note"]
_ANNOTATOR = re.compile(r"(annotator|reviewer|rater)\d+")
_SPELLINGS = {**SIDES, "yes": PASS, "true": PASS, "no": FAIL, "false": FAIL}
_PANDALM = {"0": TIE, "1": "a", "2": "b"}
_UNREAD = ("-1", "-1.0", "-1,0")
INCONSISTENT_TIE = "tie (inconsistent)"


@dataclass(frozen=True, slots=True)
class VerdictRow:
    where: str
    id: str
    order: str
    verdict: str
    reply: str = ""
    # MT-Bench judgments name a question and one or two models, not an item: see runs.mt_bench.align_verdicts.
    models: tuple[str, ...] = ()
    judge: str = ""
    turn: int = 1
    probability: float | None = None  # the judge's, for pass or for the answer shown first
    part: str = ""  # tells apart the rows that an item's score is the mean of: a turn, or a judge's round


@dataclass(frozen=True, slots=True)
class LabelRow:
    where: str
    id: str
    label: str  # empty where the row was left blank
    reviewer: str = ""
    note: str = ""
    ticket: str = ""  # stands for the id on a blind sheet
    is_ruling: bool = False
    batch: str = ""  # a comparison's draw has rows for two


class FileRows(Generic[_Row]):
    """Rows that are read from the file as they are asked for. A fault is raised when they have run out."""

    def __init__(self, table: Table, fields: Sequence[str], make: Callable[[Record], list[_Row]]) -> None:
        self._table, self._fields, self._make = table, fields, make
        self.skips = Faults()

    def __iter__(self) -> Iterator[_Row]:
        faults = Faults()
        for record in self._table.records(self._fields, {}):
            try:
                rows = self._make(record)
            except _SkipError as error:
                self.skips.add(record.where, str(error))
            except InputError as error:
                faults.add_or_stop(record.where, str(error))
            else:
                yield from rows
        faults.raise_if_any()

    def only(self, keep: Callable[[_Row], bool]) -> "FileRows[_Row]":
        return FileRows(self._table, self._fields, lambda record: list(filter(keep, self._make(record))))

    @property
    def notes(self) -> list[str]:
        return self._table.scan.notes + self.skips.write_notes()


class _SkipError(InputError):
    """The row is sound but has nothing to store."""


def read_verdicts(source: Source) -> FileRows[VerdictRow]:
    table = Table(source)
    if bind(_JUDGMENT, table.columns, {}).keys() >= set(_WINNERS):
        return FileRows(table, _JUDGMENT, _make_judgments)
    found = bind([*_VERDICT, "round", "model", "score", "judgment", "turn"], table.columns, {}).keys()
    if found >= {"id", "model", "score"} and found & {"judgment", "turn"} and "verdict" not in found:
        return FileRows(table, _GRADE, _make_grades)
    fields = _VERDICT + _CALL * ("round" in found) + ["score"] * ("verdict" not in found)
    if "id" not in found or not found & {"verdict", "score"}:
        cause = _("A file of verdicts needs the columns id and verdict, and for pairs order. It has: %(columns)s.")
        raise source.refuse(cause % {"columns": list_columns(table.columns)})
    return FileRows(table, fields, _make_verdicts)


def read_labels(source: Source, columns: Sequence[str] = ()) -> FileRows[LabelRow]:
    """`columns` each hold one reviewer's labels, and give that reviewer's name."""
    table = Table(source, columns)
    bound = bind([*_LABEL, "cmp_key"], table.columns, {})
    present = {simplify(column): column for column in table.columns}
    if missing := next((column for column in columns if simplify(column) not in present), None):
        cause = _("There is no column “%(name)s”. The columns are: %(columns)s.")
        raise source.refuse(cause % {"name": quote(missing), "columns": list_columns(table.columns)})
    reviewers = list(dict.fromkeys(present[simplify(column)] for column in columns))
    if not reviewers and "label" not in bound:
        reviewers = [column for name, column in present.items() if _ANNOTATOR.fullmatch(name)]
    if not bound.keys() & {"id", "ticket"} or not (reviewers or "label" in bound):
        cause = _("A file of labels needs the columns id and label. It has: %(columns)s.")
        raise source.refuse(cause % {"columns": list_columns(table.columns)})
    # Elsewhere a 1 or a 0 could mean anything, so digits are read only in PandaLM's own file.
    spellings = _SPELLINGS | _PANDALM if "cmp_key" in bound else _SPELLINGS
    if reviewers:
        return FileRows(table, ["id"], lambda record: _make_votes(record, reviewers, spellings))
    return FileRows(table, _LABEL, lambda record: _make_labels(record, spellings))


def _word(value: object) -> str:
    """A keyword, however it was typed: “ Tie.” and “ＴＩＥ” are tie."""
    return unicodedata.normalize("NFKC", quote(read_name(value))).lower().removesuffix(".").removesuffix("。")


def _id(record: Record) -> str:
    if not (name := read_name(record.fields.get("id"))) and not read_name(record.fields.get("ticket")):
        raise InputError(_("The row has no id."))
    return name


def _make_verdicts(record: Record) -> list[VerdictRow]:
    field = record.fields.get
    said = _word(field("order")), _read_verdict(field("verdict", field("score"))), read_string(field("reply"))
    chance, part = _read_probability(field("probability")), ""
    if repeat := read_name(field("round")):
        part = " ".join(filter(None, [read_name(field("judge")), read_name(field("judge_version")), f"round {repeat}"]))
    return [VerdictRow(record.where, _id(record), *said, probability=chance, part=part)]


def _read_verdict(value: object) -> str:
    """Chatbot Arena and FastChat have several words for a tie, and one of them stands for a conflict."""
    word = _word(value)
    if simplify(word) == INCONSISTENT:
        return INCONSISTENT_TIE
    return TIE if SIDES.get(simplify(word)) == TIE else word


def _read_probability(value: object) -> float | None:
    """Also as a spreadsheet writes it: 85%, or 0,85."""
    if (text := _word(value)) in ("", "nan"):
        return None
    with suppress(ValueError):
        chance = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        if 0 <= chance <= 1:
            return chance
    raise InputError(_("The probability “%(text)s” is not a number from 0 to 1.") % {"text": text})


def _read_judge(record: Record) -> str:
    """FastChat gives the judge's model and its prompt's name."""
    judge = unpack(record.fields.get("judge_model") or record.fields.get("judge"))
    return read_name(judge[0] if isinstance(judge, list) and judge else judge)


def _read_turn(record: Record) -> int:
    turn = read_name(record.fields.get("turn")) or "1"
    if not (turn.isascii() and turn.isdigit()):
        raise InputError(_("The turn must be a whole number."))
    return int(turn)


def _make_grades(record: Record) -> list[VerdictRow]:
    """FastChat's single-answer grading: a row for each model and turn, with -1 for a score that it could not read."""
    field, turn = record.fields.get, _read_turn(record)
    score = "error" if (given := _word(field("score"))) in _UNREAD else given
    said = score, read_string(field("judgment")), (read_name(field("model")),), _read_judge(record)
    return [VerdictRow(record.where, _id(record), "a", *said, turn, part=f"turn {turn}")]


def _make_judgments(record: Record) -> list[VerdictRow]:
    """Game 1 showed model_1 first and game 2 showed model_2 first. Each winner is given as a model."""
    field = record.fields.get
    models = (read_name(field("model_a")), read_name(field("model_b")))
    name, turn = _read_judge(record), _read_turn(record)
    rows = []
    for game, order, shown in [("g1", "ab", ("model_1", "model_2")), ("g2", "ba", ("model_2", "model_1"))]:
        winner = _read_verdict(field(f"{game}_winner"))
        verdict = dict(zip(shown, ("first", "second"), strict=True)).get(winner, winner)
        reply = read_string(field(f"{game}_judgment"))
        rows.append(VerdictRow(record.where, _id(record), order, verdict, reply, models, name, turn))
    scores = [_word(field(column)) for column in ("m1_score", "m2_score")]
    return [_join_grades(rows, scores)] if any(scores) else rows


def _join_grades(games: list[VerdictRow], scores: list[str]) -> VerdictRow:
    """Graded singly, each game is one answer's grade and both repeat the winner: one verdict, in no order.

    FastChat gives a grade that it could not read as -1, and goes on to compare that.
    """
    grades = [f"{model}:\n{game.reply}" for model, game in zip(games[0].models, games, strict=True)]
    verdict = "error" if {*scores} & {*_UNREAD, ""} else games[0].verdict
    judge = f"{games[0].judge or 'judge'}-single"
    return replace(games[0], order="", verdict=verdict, reply="\n\n".join(grades), judge=judge)


def _read_label(value: object, spellings: Mapping[str, str]) -> str:
    word = _word(value)
    return spellings.get(simplify(word) if word[:1].isalpha() else word, word)


def _make_labels(record: Record, spellings: Mapping[str, str]) -> list[LabelRow]:
    field = record.fields.get
    label, reviewer = _read_label(field("label"), spellings), read_name(field("reviewer"))
    # Our own export of labels is a history, which also holds rulings and labels that were replaced.
    history = record.others if record.others.keys() >= {"standing", "source", "gold"} else {}
    if _word(history.get("standing")) == "false":
        raise _SkipError(_("This label was replaced or withdrawn later."))
    note, ticket = read_string(field("note")), read_name(field("ticket"))
    is_ruling = history.get("source") == "ruling"
    return [LabelRow(record.where, _id(record), label, reviewer, note, ticket, is_ruling, read_batch(record))]


def read_batch(record: Record) -> str:
    return next((spell_cell(cell).strip() for name, cell in record.others.items() if simplify(name) == "batch"), "")


def _make_votes(record: Record, reviewers: list[str], spellings: Mapping[str, str]) -> list[LabelRow]:
    labels = {read_name(reviewer): _read_label(record.others.get(reviewer), spellings) for reviewer in reviewers}
    if not any(labels.values()):
        raise _SkipError(_("No reviewer's column has a label."))
    row = LabelRow(record.where, _id(record), "", batch=read_batch(record))
    return [replace(row, label=label, reviewer=reviewer) for reviewer, label in labels.items() if label]


def make_label(record: Record) -> list[LabelRow]:
    return _make_labels(record, _SPELLINGS)


def is_annotator(column: str) -> bool:
    return bool(_ANNOTATOR.fullmatch(simplify(column)))
