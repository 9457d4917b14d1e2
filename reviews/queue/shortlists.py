"""Keeping a long series short in the list of queues."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from django.contrib.auth.models import AbstractUser

from judging.models import Batch, Criterion
from reviews.models import AWAITED, DEADLOCKED, Entry, Sample
from reviews.queue.assignments import Rights
from reviews.queue.status import Status, read_statuses

_RECENT = 4  # batches of a series, and as many again of its older ones that call for someone

Queue = tuple[Criterion, Rights, Status]


def list_newest_first(found: Sequence[tuple[Criterion, Rights]]) -> list[Batch]:
    return sorted({criterion.batch for criterion, _rights in found}, key=attrgetter("place_in_series"), reverse=True)


def read_queues(found: Sequence[tuple[Criterion, Rights]], user: AbstractUser) -> list[Queue]:
    statuses = read_statuses([criterion for criterion, _rights in found], user)
    return [(criterion, rights, status) for (criterion, rights), status in zip(found, statuses, strict=True)]


def shortlist_queues(found: Sequence[tuple[Criterion, Rights]], user: AbstractUser) -> list[Queue]:
    """Of `open_criteria`. A series keeps its newest batch, and a few earlier ones that have work for this person."""
    by_series: dict[int | None, list[Batch]] = defaultdict(list)
    for batch in list_newest_first(found):
        by_series[batch.series_id].append(batch)
    kept = set(by_series.pop(None, []))
    read = set(kept)
    calling = _find_calling() if by_series else set()
    for batches in by_series.values():
        kept.add(batches[0])
        read.update(batches[:_RECENT], [each for each in batches[_RECENT:] if each.pk in calling][:_RECENT])
    queues = read_queues([each for each in found if each[0].batch in read], user)
    for criterion, rights, status in queues:
        if (rights.labels and status.open_items) or (rights.adjudicates and status.open_disputes):
            kept.add(criterion.batch)
    return [queue for queue in queues if queue[0].batch in kept]


def _find_calling() -> set[int]:
    """The batches with an open goal or a dispute."""
    goals = Sample.objects.filter(goal=Sample.Goal.OPEN).values_list("criterion__batch", flat=True)
    disputes = Entry.objects.filter(DEADLOCKED).exclude(AWAITED).values_list("sample__criterion__batch", flat=True)
    return {*goals, *disputes.distinct()}
