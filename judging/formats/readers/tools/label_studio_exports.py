"""Label Studio's exports: JSON has a row for each task, and JSON-MIN and CSV have one for each annotation."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from judging.formats.readers.cells import is_blank, read_name, read_string, unpack
from judging.formats.readers.columns import bind, find_columns, simplify
from judging.formats.readers.tools.marks import Entries, Mark, Origin, Tool, ToolRow, read_number
from judging.kinds.values import TIE

_Json = Mapping[str, Any]

_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_PASSES = dict.fromkeys(["pass", "yes", "true", "correct", "good", "accept"], True)
_PASSES |= dict.fromkeys(["fail", "no", "false", "incorrect", "bad", "reject"], False)
_SIDE = re.compile(r"(?:answer|response|output|model)?(?:(a|left|(?<=.)1)|(b|right|(?<=.)2))(?:isbetter)?")
_TIES = {"tie", "equal", "same", "bothbad", "tiebothbad"}
_VALUES = ("choices", "rating", "number", "selected")
_TEXTS = ["id", "ticket", "prompt", "answer", "answer_a", "answer_b"]
_CHOICE_CHARACTERS = 40


def is_task(row: _Json) -> bool:
    return isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list)


def are_annotations(columns: Collection[str]) -> bool:
    return {"id", "annotator", "annotation_id", "lead_time"} <= set(columns)


def _read_tasks(entries: Entries) -> Iterator[ToolRow]:
    for entry in entries():
        task, marks, remark = entry.value, [], ""
        for annotation in task["annotations"]:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                remark = _("An annotation was cancelled.")
            elif annotation.get("parent_prediction") and not annotation.get("lead_time"):
                remark = _("An annotation was copied from a prediction, and no person worked on it.")
            else:
                marks += _read_result(annotation, Origin.PERSON, _name_person(annotation.get("completed_by")))
        for prediction in task.get("predictions") or []:
            if isinstance(prediction, dict):  # Some exports give only its id.
                marks += _read_result(prediction, Origin.JUDGE, read_name(prediction.get("model_version")))
        has_id = bool(find_columns("id", task["data"]))
        cells = task["data"] if has_id or "id" not in task else {"id": task["id"], **task["data"]}
        yield ToolRow(entry, cells, marks, remark=remark, has_own_id=has_id)


def _read_result(annotation: _Json, origin: Origin, author: str) -> list[Mark]:
    """A value with a start is about a span of the text, and not about the answer."""
    values = [(part.get("from_name"), part.get("value") or {}) for part in annotation.get("result") or []]
    note = "\n".join(text for _name, value in values if isinstance(value.get("text"), list) for text in value["text"])
    return [
        replace(_read_value(read_name(name), origin, value), author=author, comment=read_string(note))
        for name, value in values
        if not value.keys().isdisjoint(_VALUES) and "start" not in value
    ]


def _read_annotations(entries: Entries) -> Iterator[ToolRow]:
    """Here a choice is a plain cell, like the task's data. Ratings and comparisons keep their JSON."""
    seen: set[str] = set()
    for entry in entries():
        row = entry.value
        cells = {column: cell for column, cell in row.items() if column not in _BOOKKEEPING}
        values = {column: value for column, cell in cells.items() if (value := _unpack_value(cell))}
        cells = {column: cell for column, cell in cells.items() if column not in values}
        marks = [_read_value(column, Origin.PERSON, value) for column, value in values.items()]
        plain, texts = bind(["label"], cells, {}).get("label"), bind(_TEXTS, cells, {}).values()
        marks += [
            _read_choice(column, Origin.PERSON if column == plain else Origin.COLUMN, cell)
            for column, cell in cells.items()
            if isinstance(cell, str) and 0 < len(cell) <= _CHOICE_CHARACTERS and column not in texts
        ]
        author, objection = _name_person(row.get("annotator")), ""
        if not read_number(read_string(row.get("lead_time")).replace(",", ".")):
            objection = _(
                "The annotation has no lead time, so it may be a copy of a model's prediction. "
                "Export the project as JSON, which tells the two apart."
            )
        marks = [] if is_blank(row.get("annotation_id")) else marks
        marks = [replace(mark, author=author, objection=objection) for mark in marks]
        task = read_string(row["id"])
        yield ToolRow(
            entry, cells, marks, is_repeat=task in seen, has_own_id=read_number(task) is None
        )  # A number may be the task's.
        seen.add(task)


def _unpack_value(cell: object) -> _Json | None:
    found = unpack(cell)
    value = found[0] if isinstance(found, list) and len(found) == 1 else found
    return value if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _VALUES else None


def _name_person(who: object) -> str:
    name = read_name(who.get("email") or who.get("id") if isinstance(who, dict) else who)
    number = name.removesuffix(".0")  # as pandas saves a column with blanks
    return f"annotator {number}" if number.isdigit() else name


def _read_value(name: str, origin: Origin, value: _Json) -> Mark:
    if "choices" in value:
        return _read_choice(name, origin, ", ".join(map(read_string, value["choices"])))
    if "selected" in value:
        return replace(_read_choice(name, origin, read_string(value["selected"])), compares=True)
    number = value.get("rating", value.get("number"))
    return Mark(name, origin, read_string(number), score=read_number(number))


def _read_choice(name: str, origin: Origin, choice: str) -> Mark:
    word = simplify(choice)
    side = TIE if word in _TIES else "" if not (found := _SIDE.fullmatch(word)) else "a" if found[1] else "b"
    return Mark(
        name, origin, choice, passed=_PASSES.get(word), score=read_number(choice), side=side, compares=bool(side)
    )


TASKS = Tool("Label Studio", _read_tasks, shows_sides=True)
ANNOTATIONS = Tool("Label Studio", _read_annotations, shows_sides=True)
