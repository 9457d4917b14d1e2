"""A cleaned set of prompt, chosen and rejected, for training."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from django.db.models import Q
from django.utils.translation import gettext as _

from calibration.exports.evidence import Evidence, read_evidence
from calibration.exports.fetching import list_ids
from calibration.exports.stored_items import fetch_items
from calibration.stats.arrays import Codes, Flags
from judging.answers.texts import Text
from judging.errors import InputError
from judging.formats.layouts.conversations import as_turns
from judging.formats.readers.messages import write_text
from judging.models import Batch, Criterion, ItemText, Run

PREFERENCE_COLUMNS: dict[str, type] = {
    "prompt": object,
    "chosen": object,
    "rejected": object,
    "id": str,
    "decided_by": str,
}
SIDES = {"a": 0, "b": 1}
DROPPED = -1


@dataclass(frozen=True)
class Preferences:
    """An entry per item of the batch, in the order of the upload."""

    batch: Batch
    run: Run | None
    evidence: Evidence
    ids: Codes
    winners: Codes  # the chosen answer's index, or DROPPED
    by_people: Flags

    @cached_property
    def kept(self) -> Flags:
        return self.winners != DROPPED


def choose_preferences(criterion: Criterion, run: Run | None) -> Preferences:
    """People decide any item that they have labelled, and the judge the rest. Only an outright winner is kept."""
    batch = criterion.batch
    if not criterion.spec.has_sides:
        raise InputError(_("A preference set can be made only from a batch of pairs."))
    ids = list_ids(batch.items.all())  # first, so that they hold all that is read later, even during a deletion
    evidence = read_evidence(criterion, run)
    winners, by_people = np.full(len(ids), DROPPED), np.zeros(len(ids), bool)
    if frame := evidence.frame:
        winners[ids.searchsorted(frame.ids)] = frame.outcomes.map(lambda value: SIDES.get(value, DROPPED), np.intp)
        winners[ids.searchsorted(frame.ids[frame.known])] = DROPPED
    labelled = ids.searchsorted(np.fromiter(evidence.opinions, np.intp))
    winners[labelled] = [SIDES.get(opinion.gold, DROPPED) for opinion in evidence.opinions.values()]
    by_people[labelled] = True
    return Preferences(batch, run, evidence, ids, winners, by_people)


def list_preferences(preferences: Preferences, *, as_messages: bool) -> Iterator[dict[str, object]]:
    """A data set has one type per column, so a single conversation in the batch turns every row into messages."""
    as_messages = as_messages or _has_conversations(preferences.batch)
    kept = preferences.kept
    items = chain.from_iterable(
        zip(some.external_ids, some.prompts, some.answers, strict=True) for some in fetch_items(preferences.ids[kept])
    )
    decisions = zip(preferences.winners[kept], preferences.by_people[kept], strict=True)
    for (external_id, prompt, answers), (winner, by_people) in zip(items, decisions, strict=True):
        if as_messages:
            prompt = as_turns(prompt, "user")
            answers = [as_turns(answer, "assistant") or [{"role": "assistant", "content": ""}] for answer in answers]
        yield {
            "prompt": _write(prompt),
            "chosen": _write(answers[winner]),
            "rejected": _write(answers[1 - winner]),
            "id": external_id,
            "decided_by": "people" if by_people else "judge",
        }


def _write(text: Text) -> object:
    return text if isinstance(text, str) else write_text(text)


def _has_conversations(batch: Batch) -> bool:
    turns = (
        Q(prompt__0__role__isnull=False) | Q(answers__0__0__role__isnull=False) | Q(answers__1__0__role__isnull=False)
    )
    return ItemText.objects.filter(turns, item__batch=batch).exists()
