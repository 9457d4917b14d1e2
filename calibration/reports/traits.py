"""The ways in which a pair's two answers differ, apart from their worth."""

import json
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from django.db import IntegrityError

from calibration.models import Traits
from calibration.reports.frames import Frame
from calibration.stats.arrays import Floats
from judging.answers import traits
from judging.answers.material import show_answer
from judging.answers.model_families import shared_family
from judging.answers.texts import Text
from judging.batches.lookups import in_pieces
from judging.models import ItemText, Run
from judging.sql import among

LENGTH, SELF, STYLE, COMPLEXITY = "length", "self", "style", "complexity"

_MEASURES: dict[str, Callable[[Text], float]] = {
    LENGTH: traits.length,
    STYLE: traits.markdown_count,
    COMPLEXITY: traits.complexity,
}
_ITEMS_AT_ONCE = 500


def read_traits(frame: Frame, run: Run) -> dict[str, Floats]:
    """Per trait and item: above 0 where side A has more of it, below 0 where side B has."""
    # With no join: on rows that PostgreSQL has not analysed yet, one took time quadratic in the batch.
    stored = among(Traits, "item_id", frame.ids.tolist())
    gaps = {item_id: rest for item_id, *rest in stored.values_list("item", *_MEASURES)}
    for piece in in_pieces([item_id for item_id in frame.ids.tolist() if item_id not in gaps], _ITEMS_AT_ONCE):
        gaps |= _measure(piece, run.criterion.batch.keeps_thinking)
    table = np.array([gaps.get(item_id, [0.0] * len(_MEASURES)) for item_id in frame.ids.tolist()])
    kin = find_kin(run)
    kinship = frame.lineups.map(lambda lineup: measure_kinship(lineup, kin))
    return dict(zip(_MEASURES, table.T, strict=True)) | {SELF: kinship}


def _measure(item_ids: list[int], keeps_thinking: bool) -> dict[int, list[float]]:
    gaps = {}
    for item_id, stored in ItemText.objects.filter(pk__in=item_ids).values_list("pk", "answers"):
        answers = [show_answer(answer, keeps_thinking) for answer in stored]
        gaps[item_id] = [_gap(*map(measure, answers)) for measure in _MEASURES.values()]
    rows = [Traits(item_id=item_id, **dict(zip(_MEASURES, row, strict=True))) for item_id, row in gaps.items()]
    with suppress(IntegrityError):  # the batch is being deleted
        Traits.objects.bulk_create(rows, ignore_conflicts=True)
    return gaps


def _gap(a: float, b: float | None = None) -> float:
    if b is None:
        return a
    return (a - b) / (a + b) if a + b else 0.0


def find_kin(run: Run) -> set[str]:
    """The judge's own model where it competes, since that is the sharper test; otherwise its relatives."""
    relatives = set(shared_family(run.judge, run.criterion.batch))
    names = {run.judge.model.casefold(), run.judge.name.casefold()}
    return {model for model in relatives if model.casefold() in names} or relatives


def measure_kinship(lineup: str, kin: set[str]) -> int:
    models = json.loads(lineup)
    return (models[0] in kin) - (models[1] in kin) if len(models) == 2 else 0
