"""What a rubric holds, checked in one way whether it comes from a file, a form, the API or a batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from judging.batches.criteria import clean_wording
from judging.batches.definitions import Definition
from judging.batches.saving import clean_name
from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds.scales import check_takes_rubric, read_scale
from judging.models import Batch

MAX_CRITERIA = 20
NAME_CHARACTERS = 100
DESCRIPTION_CHARACTERS = 500
_RUBRIC_KEYS = ("name", "description", "criteria")
_CRITERION_KEYS = ("name", "question", "guidelines", "scale", "levels")


@dataclass(frozen=True)
class Contents:
    name: str
    description: str
    criteria: tuple[Definition, ...]
    id: str = field(default="", compare=False)  # a saved rubric's number or a starter's word; else empty

    def __str__(self) -> str:
        return self.name

    @property
    def starter(self) -> bool:
        return self.id[:1].isalpha()


def read_contents(document: Mapping[str, Any]) -> Contents:
    """From the keys of a rubric's file. An error names the criterion and the key."""
    _check_keys(document, _RUBRIC_KEYS)
    with _at("name"):
        name = clean_name(_read_text(document.get("name", "")), NAME_CHARACTERS)
    with _at("description"):
        description = " ".join(_read_text(document.get("description", "")).split())
        if len(description) > DESCRIPTION_CHARACTERS:
            raise InputError(_("It may have up to %(limit)s characters.") % {"limit": DESCRIPTION_CHARACTERS})
    tables = document.get("criteria", [])
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise InputError(_("Begin each criterion with a line that says [[criteria]]."))
    if not 1 <= len(tables) <= MAX_CRITERIA:
        raise InputError(_("A rubric needs 1 to %(most)s criteria.") % {"most": MAX_CRITERIA})
    criteria: list[Definition] = []
    for number, table in enumerate(tables, 1):
        with _at(_name_place(number, table.get("name"))):
            criterion = _read_criterion(table)
            if any(earlier.name == criterion.name for earlier in criteria):
                raise InputError(_("An earlier criterion has the same name. Give each its own."))
        criteria.append(criterion)
    return Contents(name, description, tuple(criteria))


def make_contents(name: str, description: str, criteria: Sequence[Definition]) -> Contents:
    return read_contents({"name": name, "description": description, "criteria": list(map(write_criterion, criteria))})


def copy_criteria(batch: Batch, name: str, description: str) -> Contents:
    check_takes_rubric(batch.spec)
    return make_contents(name, description, list_definitions(batch))


def list_definitions(batch: Batch) -> list[Definition]:
    """Of the criteria that are not archived."""
    return [Definition.of(criterion) for criterion in batch.criteria.filter(archived=False)]


def write_criterion(criterion: Definition) -> dict[str, Any]:
    """As `read_contents` takes it, without the keys that would be empty."""
    values = (*criterion[:3], str(criterion.scale or ""), criterion.levels)
    return {key: value for key, value in zip(_CRITERION_KEYS, values, strict=True) if value}


def _read_criterion(table: Mapping[str, Any]) -> Definition:
    _check_keys(table, _CRITERION_KEYS)
    with _at("name"):
        name = clean_name(_read_text(table.get("name", "")), NAME_CHARACTERS)
    with _at("question"):
        question = clean_wording(_read_text(table.get("question", "")))
    with _at("guidelines"):
        guidelines = clean_wording(_read_text(table.get("guidelines", "")))
    with _at("scale"):
        read_scale(span := _read_text(table.get("scale", "")))
    with _at("levels"):
        if not isinstance(levels := table.get("levels", {}), dict):
            raise InputError(_('Give the words by level, such as levels.1 = "Cannot be followed".'))
        scale = read_scale(span, {level: _read_text(said) for level, said in levels.items()})
    return Definition(name, question, guidelines, scale)


def _read_text(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(_("This must be text, in quotes."))
    return value


def _check_keys(table: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in table:
        if key not in known:
            cause = _("The key “%(key)s” is unknown. The keys here are: %(known)s.")
            raise InputError(cause % {"key": quote(key), "known": ", ".join(known)})


def _name_place(number: int, name: object) -> str:
    if name and isinstance(name, str):
        return _("Criterion %(number)s, “%(name)s”") % {"number": number, "name": quote(name)}
    return _("Criterion %(number)s") % {"number": number}


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(_("%(place)s: %(cause)s") % {"place": place, "cause": error}) from None
