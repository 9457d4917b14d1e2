"""Waiting for a run or an item, and doing the work in this process whenever no other is."""

import math
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.models import Item, Outcome, Run
from judging.runs.engine.scheduling import begin_items
from judging.runs.engine.states import lock_run, runs_of_lane
from judging.runs.engine.threads import LaneThread, start_lane, stop_lanes
from judging.runs.engine.wakeups import name_lanes
from judging.runs.progress import Progress, read_progress
from judging.runs.strategies import StrategyRunner

_RUN_POLL_SECONDS = 0.25
_ITEM_POLL_SECONDS = 0.02
_REMIND_SECONDS = 5
_OUTAGE_SECONDS = 300
ITEM_WAIT_SECONDS = 300.0


class _Waiter:
    def __init__(self, run: Run) -> None:
        assert not connection.in_atomic_block, "lanes work in other threads, which cannot see this transaction"
        self.threads: list[LaneThread] = []
        self.names = name_lanes(run)
        self._row = Run.objects.filter(pk=run.pk)
        self._reminded_at = -math.inf

    def read(self) -> Run:
        if run := self._row.first():
            return run
        raise _deleted()

    def wait(self, seconds: float) -> None:
        """Take up any of the run's lanes that is free, then let some time pass."""
        if time.monotonic() - self._reminded_at > _REMIND_SECONDS:
            self._row.update(awaited_at=Now())
            self._reminded_at = time.monotonic()
        self.threads = [thread for thread in self.threads if thread.is_alive()]
        self.threads += filter(None, (start_lane(name, awaited_only=True) for name in self.names))
        if self.threads:
            self.threads[0].join(seconds)
        else:
            time.sleep(seconds)


def work_until_done(run: Run, on_progress: Callable[[Progress], object] | None = None) -> Run:
    """Return the run, freshly loaded, once it has finished, paused or been cancelled."""
    waiter, seen_at = _Waiter(run), time.monotonic()
    try:
        while True:
            try:
                run = waiter.read()
                if not run.has_work:
                    break
                if on_progress:
                    on_progress(read_progress(run))
                waiter.wait(_RUN_POLL_SECONDS)
                seen_at = time.monotonic()
            except (OperationalError, InterfaceError):
                if time.monotonic() - seen_at > _OUTAGE_SECONDS:
                    raise
                connection.close()
                time.sleep(_RUN_POLL_SECONDS)
        stop_lanes(waiter.threads, grace=math.inf)  # The calls in flight are paid for.
    finally:
        stop_lanes(waiter.threads)
    run = waiter.read()
    if on_progress:
        on_progress(read_progress(run))
    return run


def submit_item(run: Run, item: Item) -> Outcome:
    """Add an item of a live batch to the run, have all of its orders asked at once and wait for the outcome."""
    waiter, deadline = _Waiter(run), time.monotonic() + ITEM_WAIT_SECONDS
    _begin_live_item(run, item)
    outcomes = Outcome.objects.filter(run=run, item=item)
    while True:
        # Less often as the wait grows: a few slow items would otherwise keep a core busy with asking.
        waited = time.monotonic() - (deadline - ITEM_WAIT_SECONDS)
        waiter.wait(min(_RUN_POLL_SECONDS, max(_ITEM_POLL_SECONDS, waited / 20)))
        # In this order, because the write that concludes the item may also pause the run.
        run, outcome = waiter.read(), outcomes.first()
        if outcome:
            break
        _refuse_unless_running(run)
        if time.monotonic() > deadline:
            raise InputError(_("The judge has not answered in five minutes. The item stays in the run."))
    # A lane that other callers are waiting on is left to go on, and ends by itself.
    for thread in waiter.threads:
        if not runs_of_lane(thread.lease.name).exists():
            thread.join(_RUN_POLL_SECONDS)
    return outcome


@transaction.atomic
def _begin_live_item(run: Run, item: Item) -> None:
    current = lock_run(run.pk)
    if current is None:
        raise _deleted()
    _refuse_unless_running(current)
    if not item.calls.filter(run=run).exists():
        if not current.has_work:
            current.progressed_at = timezone.now()
        current.live = True
        current.total += 1
        begin_items(current, StrategyRunner(run), [item])
        current.save()


def _refuse_unless_running(run: Run) -> None:
    if run.state == Run.State.PAUSED:
        message = _("Run %(run)s is paused. %(reason)s") % {"run": run.pk, "reason": read_progress(run).pause_reason}
        raise InputError(message.strip())
    if run.state != Run.State.RUNNING:
        raise InputError(_("Run %(run)s has ended. Send the item again.") % {"run": run.pk})


def _deleted() -> NotFoundError:
    return NotFoundError(_("The run's batch has been deleted."))
