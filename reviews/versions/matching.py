"""Which item of the old version each item of the new one answers to, and whether anything in it has changed."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from django.db.models import TextField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from judging.batches.fingerprints import take_fingerprints
from judging.errors import InputError
from judging.kinds.orders import stable_key
from judging.kinds.values import FAILED
from judging.models import Run
from judging.sql import streaming
from reviews.versions.sides import Side, Sides

_COLUMNS = ("pk", "external_id", "category", "fingerprint__question", "fingerprint__setting", "fingerprint__whole")
_TASK = Cast(KeyTextTransform("task_id", "text__extra"), TextField())


class Row(NamedTuple):
    pk: int
    id: str
    category: str
    question: int
    setting: int
    whole: int
    task: str  # an agent's trials of one task begin with different words
    mirrored: bool  # the side's subject is answer B
    company: tuple[str, ...]  # the models that the other item must have too

    def orient(self, score: float | None) -> float | None:
        """Turn answer A's score into the subject's."""
        return 1 - score if self.mirrored and score is not None else score


class Match(NamedTuple):
    new: Row
    old: Row

    @property
    def is_changed(self) -> bool:
        return (self.new.whole, self.new.mirrored) != (self.old.whole, self.old.mirrored)


class Scores(NamedTuple):
    """A match's two scores, from 0 to 1, or None where there is none."""

    old: float | None
    new: float | None

    @property
    def change(self) -> float | None:
        return None if self.old is None or self.new is None else self.new - self.old


@dataclass(frozen=True)
class Matching:
    changed: list[Match]  # in the order of the new batch's file
    matched: Counter[str]  # by category, with the unchanged
    only_new: list[Row]
    only_old: list[Row]
    unchanged: list[Match]
    missing: int  # of the old side's items with no match, those that the new side could have had

    @property
    def lacks_many(self) -> bool:
        """Over a fifth of the old version's items. The new one may have broken off, or left out what it failed on."""
        return 4 * self.missing > self.matched.total()

    @property
    def reworded(self) -> int:
        """The matches that have nothing in common but their id."""
        return sum(match.new.question != match.old.question for match in self.changed)


class _Rule(NamedTuple):
    key: Callable[[Row], Hashable]
    by_id: bool = False
    unique: bool = False  # it says too little to choose among several
    by_answer: bool = False


# The surest first. Each rule gets the items that those before it have left.
_RULES = [
    _Rule(lambda row: (row.id, row.setting), by_id=True),
    _Rule(lambda row: (row.id, row.question), by_id=True),
    _Rule(lambda row: row.whole, by_answer=True),
    _Rule(lambda row: row.setting),
    _Rule(lambda row: row.question, unique=True),
    _Rule(lambda row: row.id, by_id=True),
    _Rule(lambda row: row.task or row.pk, unique=True),
]


def match_items(sides: Sides) -> Matching:
    """Row numbers are no ids: a file without ids is matched by its prompts alone."""
    keeps_company = sides.new.has_several_models or sides.old.has_several_models
    new, old = (_read_rows(side, keeps_company) for side in (sides.new, sides.old))
    has_ids, matches = not (sides.new.batch.numbered or sides.old.batch.numbered), list[Match]()
    for rule in _RULES:
        if rule.by_answer:
            spare = _even_out(new, old), _even_out(old, new)
        if has_ids or not rule.by_id:
            matches += _apply(rule, new, old)
    new, old = (dict(sorted((left | more).items())) for left, more in zip((new, old), spare, strict=True))
    if not matches:
        cause = _("No item of “%(new)s” has the id or the prompt of one in “%(old)s”, so there is nothing to compare.")
        if keeps_company and sides.new.batch.spec.has_sides:
            cause += " " + _("Two models' pairs match only where they have the same opponent.")
        raise InputError(cause % {"new": sides.new.name, "old": sides.old.name})
    changed = sorted(match for match in matches if match.is_changed)
    return Matching(
        changed,
        Counter(match.new.category for match in matches),
        [*new.values()],
        [*old.values()],
        [match for match in matches if not match.is_changed],
        sum(not (sides.new.model and sides.new.model in row.company) for row in old.values()),
    )


def _even_out(ours: dict[int, Row], theirs: dict[int, Row]) -> dict[int, Row]:
    """Take out, by chance, the answers to a prompt that we have more of. Their texts must not decide which stay."""
    counts, groups = Counter((row.setting, row.company) for row in theirs.values()), defaultdict(list)
    for row in ours.values():
        groups[row.setting, row.company].append(row)
    crowded = ((counts[key], rows) for key, rows in groups.items() if 0 < counts[key] < len(rows))
    spare = [
        row for kept, rows in crowded for row in sorted(rows, key=lambda row: stable_key(row.id, row.setting))[kept:]
    ]
    return {row.pk: ours.pop(row.pk) for row in spare}


def _apply(rule: _Rule, new: dict[int, Row], old: dict[int, Row]) -> Iterator[Match]:
    """Take the matches out of both sides. Items that are alike under the rule are paired in the files' order."""
    theirs: dict[Hashable, deque[Row]] = defaultdict(deque)
    for row in old.values():
        theirs[rule.key(row), row.company].append(row)
    ours = Counter((rule.key(row), row.company) for row in new.values() if rule.unique)
    for row in list(new.values()):
        key = rule.key(row), row.company
        if (others := theirs.get(key)) and not (rule.unique and max(len(others), ours[key]) > 1):
            yield Match(new.pop(row.pk), old.pop(others.popleft().pk))


def _read_rows(side: Side, keeps_company: bool) -> dict[int, Row]:
    take_fingerprints(side.batch)

    @cache
    def seat(lineup: str) -> tuple[bool, tuple[str, ...]] | None:
        models = json.loads(lineup)
        if side.model and models.count(side.model) != 1:
            return None
        company = tuple(model for model in models if model != side.subject) if keeps_company else ()
        return bool(side.subject) and models[1:] == [side.subject], company

    task = _TASK if "task_id" in side.batch.extra_columns else Value("")
    items = side.batch.items.filter(fingerprint__isnull=False).values_list(*_COLUMNS, task, "lineup")
    with streaming(items) as found:
        rows = [Row._make((*cells[:-1], *place)) for cells in found if (place := seat(cells[-1]))]
    return {row.pk: row for row in sorted(rows)}


def _read_scores(run: Run | None) -> dict[int, float]:
    """By item, answer A's score. A call that failed says nothing of either version."""
    if run is None:
        return {}
    with streaming(run.outcomes.exclude(value=FAILED).values_list("item", "score")) as found:
        return dict(found)


def score_matches(matches: list[Match], runs: tuple[Run | None, Run | None]) -> list[Scores]:
    """What the judge says of each side of each match."""
    new, old = map(_read_scores, runs)
    return [Scores(each.old.orient(old.get(each.old.pk)), each.new.orient(new.get(each.new.pk))) for each in matches]
