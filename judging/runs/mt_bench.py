"""Finding the items that MT-Bench judgments are about."""

import json
from collections.abc import Iterable
from dataclasses import replace

from django.utils.translation import gettext as _

from judging.batches.lookups import find_items
from judging.errors import InputError
from judging.formats.layouts.known import joined_id
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.formats.readers.columns import list_columns
from judging.models import Batch


def align_verdicts(batch: Batch, rows: Iterable[VerdictRow]) -> list[VerdictRow]:
    """Restate MT-Bench rows in the batch's own ids and sides. Other rows pass through as they are.

    One file holds every pair of models that was ever judged, so rows about other models are left out. An item is
    the whole conversation, so of its judgments the one that saw the most turns is kept, and of equals the last.
    """
    given = list(rows)
    if not any(row.models for row in given):
        return given
    if len(judges := sorted({row.judge for row in given})) > 1:
        cause = _("The file has the judgments of several judges (%(judges)s). Save each judge's as its own file.")
        raise InputError(cause % {"judges": list_columns(judges)})
    models = set(batch.model_names)
    ours = [row for row in given if models.issuperset(row.models)]
    found = find_items(batch, {name for row in ours for name in _possible_ids(row)}, "lineup")
    lineups = {name: json.loads(lineup) for name, (lineup,) in found.items()}
    aligned: dict[tuple[str, str], VerdictRow] = {}
    unknown = []
    for row in sorted(ours, key=lambda row: row.turn):
        name = next((name for name in _possible_ids(row) if sorted(lineups.get(name, ())) == sorted(row.models)), None)
        if name is None:
            unknown.append(replace(row, id=joined_id(row.id, *row.models), models=()))
        else:
            order = row.order if lineups[name] == list(row.models) else row.order[::-1]
            aligned[name, order] = replace(row, id=name, order=order, models=())
    if not ours:
        cause = _("No judgment is between two of this batch's models (%(ours)s). The file names: %(theirs)s.")
        theirs = sorted({model for row in given for model in row.models})
        raise InputError(cause % {"ours": list_columns(batch.model_names), "theirs": list_columns(theirs)})
    return [*aligned.values(), *unknown]


def _possible_ids(row: VerdictRow) -> list[str]:
    return [joined_id(row.id, *row.models), joined_id(row.id, *row.models[::-1]), row.id]
