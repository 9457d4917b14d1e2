"""Finding the items that MT-Bench judgments are about."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from django.utils.translation import gettext as _

from judging.batches.lookups import find_items
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults
from judging.formats.layouts.known import joined_id
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.formats.readers.columns import list_columns
from judging.formats.spools import in_portions
from judging.models import Batch

_OTHER_PLACE = {"first": "second", "second": "first"}


def align_verdicts(batch: Batch, rows: Iterable[VerdictRow], skips: Faults) -> Iterator[VerdictRow]:
    """Restate MT-Bench rows in the batch's own ids and sides. Other rows pass through as they are.

    One file holds every pair of models that was ever judged, so rows about other models are skipped.
    """
    models, any_ours = set(batch.model_names), False
    judges: set[str] = set()
    theirs: set[str] = set()
    for portion in in_portions(rows, lambda row: len(row.reply)):
        judges.update(row.judge for row in portion)
        if len(judges) > 1:
            cause = _("The file has the judgments of several judges (%(judges)s). Save each judge's as its own file.")
            raise InputError(cause % {"judges": list_columns(sorted(judges))})
        names = {name for row in portion if row.models for name in _possible_ids(row)}
        lineups = {name: json.loads(lineup) for name, (lineup,) in find_items(batch, names, "lineup").items()}
        for row in portion:
            if models.issuperset(row.models):
                any_ours = True
                yield _align(row, lineups) if row.models else row
            elif row.order != "ba":  # once for the row's two orders
                skips.add(row.where, _("It is about a model that is not in the batch."))
                theirs.update(row.models if len(theirs) < limits.MODELS else ())
    if theirs and not any_ours:
        cause = _("No judgment is between two of this batch's models (%(ours)s). The file names: %(theirs)s.")
        raise InputError(cause % {"ours": list_columns(batch.model_names), "theirs": list_columns(sorted(theirs))})


def _align(row: VerdictRow, lineups: Mapping[str, list[str]]) -> VerdictRow:
    name = next((name for name in _possible_ids(row) if sorted(lineups.get(name, ())) == sorted(row.models)), None)
    if name is None:
        return replace(row, id=joined_id(row.id, *row.models))
    if lineups[name] == list(row.models):
        return replace(row, id=name, order=row.order or "ab")
    if row.order:
        return replace(row, id=name, order=row.order[::-1])
    return replace(row, id=name, order="ab", verdict=_OTHER_PLACE.get(row.verdict, row.verdict))  # graded singly


def _possible_ids(row: VerdictRow) -> list[str]:
    return [joined_id(row.id, *row.models), joined_id(row.id, *row.models[::-1]), row.id]
