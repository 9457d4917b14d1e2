"""Putting questions and several models' answers together into items."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations, groupby
from operator import itemgetter

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats import limits
from judging.formats.cells import read_json, read_name, read_string
from judging.formats.conversations import interleave
from judging.formats.faults import Faults, quote
from judging.formats.items import pair_id
from judging.formats.layouts import Input, Role
from judging.formats.rows import ItemRow
from judging.kinds import Kind
from judging.orders import stable_key
from judging.texts import Text

Placed = tuple[Callable[[], str], ItemRow]  # a row's place is only put into words if it is at fault

_QUESTION = -1  # in place of a model's number
_LEAST_ANSWERS = {Kind.SINGLE.value: 1, Kind.PAIR.value: 2, Kind.RANKING.value: 3}


class Join:
    """Matches rows by id, or by prompt when a file has no ids. They wait in a temporary database, not in memory."""

    def __init__(self, inputs: Sequence[Input], kind: str, faults: Faults, skips: Faults) -> None:
        self._inputs = sorted(inputs, key=lambda given: given.layout.role is not Role.QUESTIONS)
        self._kind, self._faults, self._skips = kind, faults, skips
        self._by_id = all("id" in given.bound for given in inputs)
        self._models: dict[str, int] = {}

    def rows(self) -> Iterator[Placed]:
        with closing(sqlite3.connect("")) as store:
            # `item` is the number of the first row with the same key, so that items keep the first file's order.
            store.execute("CREATE TABLE keys (key INTEGER PRIMARY KEY, item)")
            store.execute("CREATE TABLE parts (item, model, file, number, row, UNIQUE (item, model))")
            self._load(store)
            cut_short = any(given.table.cut_short for given in self._inputs)
            if len(self._models) < _LEAST_ANSWERS[self._kind] and not cut_short:
                self._faults.raise_if_any()
                cause = _("This kind of batch needs the answers of %(least)s or more models. Add a file for each.")
                raise InputError(cause % {"least": _LEAST_ANSWERS[self._kind]})
            parts = store.execute("SELECT * FROM parts ORDER BY item, model")
            for count, (_item, group) in enumerate(groupby(parts, itemgetter(0)), 1):
                yield from self._join(
                    count, [(model, file, number, pickle.loads(row)) for _item, model, file, number, row in group]
                )

    def _load(self, store: sqlite3.Connection) -> None:
        count = 0
        for file, (given, own_name) in enumerate(zip(self._inputs, self._name_files(), strict=True)):
            for record in given.records():
                count += 1
                try:
                    row, model = given.layout.make(record), _QUESTION
                    if given.layout.role is Role.ANSWERS:
                        row = replace(row, models=[own_name or row.models[0] or given.table.source.stem])
                        model = self._models.setdefault(row.models[0], len(self._models))
                    packed = pickle.dumps(
                        replace(row, extra={name: read_json(value) for name, value in row.extra.items()})
                    )
                    [item] = store.execute(
                        "INSERT INTO keys VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET item = item RETURNING item",
                        (self._find_key(row), count),
                    ).fetchone()
                    store.execute(
                        "INSERT INTO parts VALUES (?, ?, ?, ?, ?)", (item, model, file, record.number, packed)
                    )
                except InputError as error:
                    self._faults.add_or_stop(record.where, str(error))
                except sqlite3.IntegrityError:
                    cause = (
                        _("An earlier row has the same id.")
                        if self._by_id
                        else _("An earlier row has the same prompt. Give the rows ids.")
                    )
                    self._faults.add_or_stop(record.where, cause)

    def _name_files(self) -> list[str]:
        """Two runs of one model are told apart by their files' names. Otherwise each row names its own model."""
        stems = [given.table.source.stem for given in self._inputs]
        names = [
            read_name(given.table.first.get(given.bound.get("model", ""))) or stem
            for given, stem in zip(self._inputs, stems, strict=True)
        ]
        if self._kind == Kind.SINGLE:
            return [""] * len(names)
        stems = [
            stem if stems.count(stem) == 1 else f"{stem} ({stems[: at + 1].count(stem)})"
            for at, stem in enumerate(stems)
        ]
        return [stem if names.count(name) > 1 else "" for name, stem in zip(names, stems, strict=True)]

    def _find_key(self, row: ItemRow) -> int:
        if self._by_id and not row.id:
            raise InputError(_("The id is empty. Give every row an id, or leave the column out."))
        if not self._by_id and not row.prompt:
            raise InputError(_("The row has no prompt to be matched by, and not every file has ids."))
        return stable_key(row.id if self._by_id else _gist(row.prompt))

    def _join(self, count: int, parts: list[tuple[int, int, int, ItemRow]]) -> Iterator[Placed]:
        _model, file, number, first = parts[0]

        def where() -> str:
            return self._inputs[file].table.name_place(number)

        question = first if parts[0][0] == _QUESTION else None
        replies = [row for model, _file, _number, row in parts if model != _QUESTION]
        prompts = [row.prompt for row in ([question] if question else replies) if row.prompt]
        follow_ups = [read_string(turn) for turn in question.answers] if question else []
        if len(replies) < _LEAST_ANSWERS[self._kind]:
            self._skips.add(where(), _("Too few of the files answer this prompt."))
        elif not prompts:
            self._skips.add(where(), _("No file has the question that goes with this id."))
        elif len(replies) > limits.JOINED_MODELS:
            cause = _("Up to %(limit)s models may answer one prompt.") % {"limit": limits.JOINED_MODELS}
            self._faults.add_or_stop(where(), cause)
        elif len(set(map(_gist, prompts))) > 1:
            cause = _("The files have different prompts for the id “%(id)s”. To match by prompt, use --map id=")
            self._faults.add_or_stop(where(), cause % {"id": quote(first.id)})
        elif any(len(row.answers) != len(follow_ups) + 1 for row in replies):
            self._skips.add(where(), _("The question and its answers differ in their number of turns."))
        else:
            stem = replace(
                first, id=first.id or str(count), prompt=prompts[0], extra=question.extra if question else {}
            )
            for group in self._group(replies):
                yield where, self._make(stem, group, follow_ups)

    def _group(self, replies: list[ItemRow]) -> Iterator[Sequence[ItemRow]]:
        return iter([replies]) if self._kind == Kind.RANKING else combinations(replies, _LEAST_ANSWERS[self._kind])

    def _make(self, stem: ItemRow, group: Sequence[ItemRow], follow_ups: list[str]) -> ItemRow:
        models, name = [row.models[0] for row in group], stem.id
        if self._kind != Kind.RANKING and len(self._models) > len(group):
            name = pair_id(name, *models) if self._kind == Kind.PAIR else f"{name}:{models[0]}"
        extra = {}
        for column in dict.fromkeys(column for row in group for column in row.extra):
            values = [row.extra.get(column) for row in group]
            extra[column] = values[0] if all(value == values[0] for value in values) else values
        return replace(
            stem,
            id=name,
            answers=[
                interleave(list(map(read_string, row.answers)), follow_ups) if follow_ups else row.answers[0]
                for row in group
            ],
            models=models,
            category=next((row.category for row in (stem, *group) if row.category), ""),
            reference=next((row.reference for row in (stem, *group) if row.reference), ""),
            extra=extra | dict(stem.extra),
        )


def _gist(prompt: Text) -> str:
    """Prompts that differ only in their spacing are the same prompt."""
    return " ".join(str(prompt).split())
