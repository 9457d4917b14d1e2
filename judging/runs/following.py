"""Keeping runs up with a stream's period while it grows. The caller holds the period's lock.

Rows come in the order of time, which is no random order. So a run spends only a part of its cap while the period is
open, and the rest once it has closed, in key order: whatever it reaches then is a random sample of the whole period.
"""

from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from judging.models import Batch, Call, Run
from judging.runs.engine.states import CAP_HELD, CAP_REACHED, update_state
from judging.runs.engine.wakeups import wake


def list_followers(batch: Batch) -> QuerySet[Run]:
    """The runs that take in the period's new rows."""
    runs = Run.objects.filter(criterion__in=batch.criteria.values("pk"), live=True, last_item__isnull=False)
    return runs.exclude(state=Run.State.CANCELLED).order_by("pk")


def has_spent_period(run: Run) -> bool:
    """It has judged as much of a closed period as the cap allows, which is how such a run is meant to end."""
    return run.covers_period and run.pause_reason == CAP_REACHED


def extend_runs(batch: Batch, new_ids: Sequence[int], new_context: Sequence[str]) -> None:
    """After those items were added. `new_context` are columns that no earlier row has, so no call has missed them."""
    for run in list_followers(batch).select_for_update(no_key=True):
        was_idle = not run.has_work
        if run.planned == batch.item_count - len(new_ids):
            run.last_item = min(new_ids) - 1
        run.batch_context = list(dict.fromkeys([*run.batch_context, *new_context]))
        _take_in(run, batch)
        run.save()
        if was_idle and run.has_work:
            transaction.on_commit(partial(wake, run))


def wind_up_runs(batch: Batch) -> None:
    """The period has closed, so its runs can finish."""
    for run in list_followers(batch).select_for_update(no_key=True):
        _take_in(run, batch)
        run.live, run.revision = False, run.revision + 1
        if run.pause_reason == CAP_HELD:
            _forget_unasked(run)
            run.state, run.pause_reason = Run.State.RUNNING, ""
        update_state(run)
        run.save()
        if run.has_work:
            transaction.on_commit(partial(wake, run))


def _take_in(run: Run, batch: Batch) -> None:
    if not run.has_work:
        run.progressed_at = timezone.now()
    run.total, run.last_key = batch.item_count, -1


def _forget_unasked(run: Run) -> None:
    """The calls that were written down ahead are about early rows, and would be first in line for the rest."""
    asked = run.calls.exclude(state=Call.State.PENDING).values("item")
    unasked = run.calls.exclude(item__in=asked)
    run.planned -= unasked.values("item").distinct().count()
    run.last_item = 0
    unasked.delete()
