"""Putting questions and several models' answers together into items."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import combinations, groupby, islice
from operator import itemgetter
from typing import NamedTuple

from django.utils.translation import gettext as _

from judging.answers.texts import Text
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.layouts.conversations import interleave
from judging.formats.layouts.detection import Input
from judging.formats.layouts.known import Role, joined_id
from judging.formats.layouts.rows import ItemRow
from judging.formats.readers.cells import read_json, read_name, read_string
from judging.kinds import KindSpec
from judging.kinds.orders import stable_key

Placed = tuple[Callable[[], str], ItemRow]  # a row's place is only put into words if it is at fault

# `item` is the number of the first row with the same key, so that items keep the first file's order.
_TABLES = """
    CREATE TABLE keys (key INTEGER PRIMARY KEY, item);
    CREATE TABLE parts (item, model, part, UNIQUE (item, model));
"""
_ADD_KEY = "INSERT OR IGNORE INTO keys VALUES (?, ?)"
_ADD_PART = "INSERT INTO parts SELECT item, ?, ? FROM keys WHERE key = ?"


class _Part(NamedTuple):
    """A question, which has no model and whose `turns` are the user's later ones, or one model's replies."""

    file: int
    number: int
    model: str
    id: str
    prompt: Text
    turns: Sequence[Text]
    category: str
    reference: str
    extra: Mapping[str, object]
    system: str


class Join:
    """Matches rows by id, or by prompt when a file has no ids. They wait in a temporary database, not in memory."""

    def __init__(self, inputs: Sequence[Input], spec: KindSpec, faults: Faults, skips: Faults) -> None:
        self._inputs = sorted(inputs, key=lambda given: given.layout.role is not Role.QUESTIONS)
        self._spec, self._least, self._faults, self._skips = spec, spec.sizes[0], faults, skips
        self._by_id = all("id" in given.bound for given in inputs)
        self._models: dict[str, int] = {}

    def rows(self) -> Iterator[Placed]:
        with closing(sqlite3.connect("")) as store:
            store.executescript(_TABLES)
            for count, part in enumerate(self._read_parts()):
                self._keep(store, count, part)
            if len(self._models) < self._least and not any(given.table.cut_short for given in self._inputs):
                self._faults.raise_if_any()
                cause = _("This kind of batch needs the answers of %(least)s or more models. Add a file for each.")
                raise InputError(cause % {"least": self._least})
            stored = store.execute("SELECT item, part FROM parts ORDER BY item, model")
            for count, (_item, group) in enumerate(groupby(stored, itemgetter(0)), 1):
                parts = [_Part(*pickle.loads(packed)) for _item, packed in islice(group, limits.JOINED_MODELS + 2)]
                yield from self._join(str(count), parts)

    def _read_parts(self) -> Iterator[_Part]:
        for file, (given, own_name) in enumerate(zip(self._inputs, self._name_files(), strict=True)):
            answers, stem = given.layout.role is Role.ANSWERS, given.table.source.stem or str(file + 1)
            for record in given.records(self._skips):
                try:
                    row = given.layout.make(record)
                    extra = {name: read_json(value) for name, value in row.extra.items()}
                except InputError as error:
                    self._faults.add_or_stop(record.where, str(error))
                    continue
                model = own_name or row.models[0] or stem if answers else ""
                texts = row.prompt, row.answers, row.category, row.reference
                yield _Part(file, record.number, model, row.id, *texts, extra, row.system)

    def _name_files(self) -> list[str]:
        """Two runs of one model are told apart by their files' names. Otherwise each row names its own model."""
        if self._least == 1:
            return [""] * len(self._inputs)
        stems = [given.table.source.stem for given in self._inputs]
        names = [
            read_name(given.table.first.get(given.bound.get("model", ""))) or stem
            for given, stem in zip(self._inputs, stems, strict=True)
        ]
        stems = [
            stem if stems.count(stem) == 1 else f"{stem} ({stems[: at + 1].count(stem)})"
            for at, stem in enumerate(stems)
        ]
        return [stem if names.count(name) > 1 else "" for name, stem in zip(names, stems, strict=True)]

    def _keep(self, store: sqlite3.Connection, count: int, part: _Part) -> None:
        if not (part.id if self._by_id else part.prompt):
            cause = _("The row has no id.") if self._by_id else _("Not every file has ids, and this row has no prompt.")
            self._faults.add_or_stop(self._place(part), cause)
            return
        key = stable_key(part.id if self._by_id else _gist(part.prompt))
        model = self._models.setdefault(part.model, len(self._models)) if part.model else -1
        store.execute(_ADD_KEY, (key, count))
        try:
            store.execute(_ADD_PART, (model, pickle.dumps(tuple(part)), key))
        except sqlite3.IntegrityError:
            same_prompt = _("An earlier row has the same prompt. Give the rows ids.")
            self._faults.add_or_stop(
                self._place(part), _("An earlier row has the same id.") if self._by_id else same_prompt
            )

    def _place(self, part: _Part) -> str:
        return self._inputs[part.file].table.name_place(part.number)

    def _join(self, number: str, parts: list[_Part]) -> Iterator[Placed]:
        first, where = parts[0], partial(self._place, parts[0])
        replies = [part for part in parts if part.model]
        follow_ups = [] if first.model else [read_string(turn) for turn in first.turns]
        # Beside a question file, an answer's own conversation may differ from the question by a system prompt.
        prompts = [
            part.prompt
            for part in parts
            if part.prompt and (first.model or part is first or isinstance(part.prompt, str))
        ]
        if len(replies) < self._least:
            self._skips.add(where(), _("Too few of the files answer this prompt."))
        elif not prompts:
            self._skips.add(where(), _("No file has the question that goes with this id."))
        elif len(replies) > limits.JOINED_MODELS:
            cause = _("Up to %(limit)s models may answer one prompt.") % {"limit": limits.JOINED_MODELS}
            self._faults.add_or_stop(where(), cause)
        elif prompts.count(prompts[0]) < len(prompts) and len(set(map(_gist, prompts))) > 1:
            cause = _(
                "The files have different prompts for the id “%(id)s”. "
                "To match by prompt, map id to no column (--map id=)."
            )
            if len(self._inputs) == 1 and self._inputs[0].table.tool:
                cause = _(
                    "The models were given different prompts for the id “%(id)s”. "
                    "Map prompt to a variable that they share, such as extra.question."
                )
            self._faults.add_or_stop(where(), cause % {"id": quote(first.id)})
        elif any(len(part.turns) != len(follow_ups) + 1 for part in replies):
            self._skips.add(where(), _("The question and its answers differ in their number of turns."))
        else:
            for group in [replies] if self._spec.ranks else combinations(replies, self._least):
                yield where, self._make(first.id or number, prompts[0], first, group, follow_ups)

    def _make(self, name: str, prompt: Text, first: _Part, group: Sequence[_Part], follow_ups: list[str]) -> ItemRow:
        models = [part.model for part in group]
        if not self._spec.ranks and len(self._models) > len(group):
            name = joined_id(name, *models)
        answers = [
            interleave(list(map(read_string, part.turns)), follow_ups) if follow_ups else part.turns[0]
            for part in group
        ]
        extra: dict[str, object] = {}
        for column in dict.fromkeys(column for part in group for column in part.extra):
            values = [part.extra.get(column) for part in group]
            extra[column] = values[0] if values.count(values[0]) == len(values) else values
        systems = [part.system or ("" if first.model else first.system) for part in group]
        if len(set(systems)) > 1:  # Then it is what is being compared, and would give the sides away.
            extra["system"], systems = systems, [""]
        described = list(group) if first.model else [first, *group]
        return ItemRow(
            name,
            prompt,
            answers,
            models,
            category=next((part.category for part in described if part.category), ""),
            reference=next((part.reference for part in described if part.reference), ""),
            extra=extra if first.model else {**extra, **first.extra},
            system=systems[0],
        )


def _gist(prompt: Text) -> str:
    """Prompts that differ only in their spacing are the same prompt."""
    return " ".join(str(prompt).split())
