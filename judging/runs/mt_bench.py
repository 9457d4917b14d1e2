"""Finding the items that MT-Bench judgments are about."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from django.utils.translation import gettext as _

from judging.answers.texts import Text, list_turns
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
        if batch.spec.sizes[0] > 1 and any(len(row.models) == 1 for row in portion):
            raise InputError(_("The file scores single answers. Upload the answer files as a batch of single answers."))
        names = {name for row in portion if row.models for name in _possible_ids(row)}
        lineups = {name: json.loads(lineup) for name, (lineup,) in find_items(batch, names, "lineup").items()}
        graded = {name for row in portion if len(row.models) == 1 for name in _possible_ids(row)} & lineups.keys()
        texts = find_items(batch, graded, "text__prompt", "text__answers")
        turns = {name: _list_answered_turns(prompt, answers[0]) for name, (prompt, answers) in texts.items()}
        for row in portion:
            if models.issuperset(row.models):
                any_ours, aligned = True, _align(row, lineups) if row.models else row
                if row.turn not in turns.get(aligned.id, [row.turn]):
                    skips.add(row.where, _("It scores a turn that is not in the item's answer."))
                else:
                    yield aligned
            elif row.order != "ba":  # once for the row's two orders
                skips.add(row.where, _("It is about a model that is not in the batch."))
                theirs.update(row.models if len(theirs) < limits.MODELS else ())
    if theirs and not any_ours:
        cause = _("No judgment is about this batch's models (%(ours)s). The file names: %(theirs)s.")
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


def _list_answered_turns(prompt: Text, answer: Text) -> range:
    asked, asked_later = (sum(turn.role == "user" for turn in list_turns(text)) for text in (prompt, answer))
    return range(max(asked, 1), max(asked, 1) + asked_later + 1)


def _possible_ids(row: VerdictRow) -> list[str]:
    return [joined_id(row.id, *row.models), joined_id(row.id, *row.models[::-1]), row.id]
