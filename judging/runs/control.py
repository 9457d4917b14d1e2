"""Changing a run's state. Every change is made under the run's row lock, and asking twice does no harm."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.errors import InputError, NotFoundError
from judging.judges.providers import Usage
from judging.judges.spending_caps import check_cap
from judging.judges.versions import follow_newest
from judging.kinds.values import FAILED
from judging.models import Call, Provider, Reply, Run
from judging.runs.engine.states import CAP_HELD, CAP_REACHED, lock_run, update_state
from judging.runs.engine.wakeups import wake
from judging.signals import log_change, run_stopped, send_on_commit


def set_cap(run: Run, spending_cap: float | None) -> None:
    """Change the cap, or with None remove it. A run that has spent as much pauses, and a paused one stays paused."""
    with _change(run) as current:
        check_cap(spending_cap, current.judges)
        if spending_cap != current.spending_cap:
            current.spending_cap = spending_cap
            is_capped = current.pause_reason in (CAP_REACHED, CAP_HELD)
            if is_capped and current.spent < (current.spending_limit or math.inf):
                current.pause_reason = ""
            update_state(current)
            log_change(gettext_noop("Set a run’s cap") if spending_cap else gettext_noop("Removed a run’s cap"), run)


def pause_run(run: Run) -> None:
    """Start no more calls. Those in flight are paid for, so they finish and are stored."""
    with _change(run) as current:
        _refuse_if_ended(current)
        current.state = Run.State.PAUSED
        log_change(gettext_noop("Paused a run"), run)


def resume_run(run: Run, spending_cap: float | None = None) -> None:
    """Carry on, past the pilot if that is done, and under a new cap if one is given."""
    with _change(run) as current:
        _refuse_if_ended(current)
        current.spending_cap = current.spending_cap if spending_cap is None else spending_cap
        check_cap(current.spending_cap, current.judges)
        if current.spending_cap is not None and current.spent >= current.spending_cap:
            raise InputError(
                _("The run has spent %(spent).6g of a cap of %(cap).6g. Give it a higher cap, or remove the cap.")
                % {"spent": current.spent, "cap": current.spending_cap}
            )
        if current.pilot is not None and current.concluded >= current.pilot:
            current.pilot = None
        log_change(gettext_noop("Resumed a run"), run)
        _restart(current)


def cancel_run(run: Run) -> None:
    """End the run for good, keeping the outcomes that it has."""
    with _change(run) as current:
        if current.state != Run.State.CANCELLED:
            _refuse_if_ended(current)
            current.state, current.pause_reason = Run.State.CANCELLED, ""
            current.calls.filter(state=Call.State.PENDING).delete()
            log_change(gettext_noop("Cancelled a run"), run)


def retry_failed(run: Run, **only: object) -> int:
    """Make the failed calls of the failed items again, and return how many items that is. `only` filters outcomes."""
    with _change(run) as current:
        if current.judge.provider == Provider.RECORDED:
            raise InputError(_("These verdicts were recorded elsewhere, so they cannot be asked for again."))
        if current.state == Run.State.CANCELLED:
            _refuse_if_ended(current)
        outcomes = current.outcomes.filter(value=FAILED, **only)
        calls = current.calls.filter(state=Call.State.FAILED, item__in=outcomes.values("item"))
        Reply.objects.filter(call__in=calls).delete()
        calls.update(state=Call.State.PENDING, served_model="", **Usage()._asdict())
        count = outcomes.delete()[1].get("judging.Outcome", 0)
        if count:
            check_cap(current.spending_cap, current.judges)
            current.concluded -= count
            current.revision += 1
            log_change(gettext_noop("Retried a run’s failed items"), run)
            _restart(current)
    return count


@contextmanager
def _change(run: Run) -> Iterator[Run]:
    """Yield the run as it is now, locked; then save it and bring the caller's copy up to date."""
    with transaction.atomic():
        current = lock_run(run.pk)
        if current is None or not current.criterion.batch.ready:
            raise NotFoundError(_("The run's batch has been deleted."))
        yield current
        current.save()
        if current.state in (Run.State.PAUSED, Run.State.CANCELLED):
            send_on_commit(run_stopped, criterion_id=run.criterion_id)
        run.refresh_from_db()


def _refuse_if_ended(run: Run) -> None:
    if run.state == Run.State.FINISHED:
        raise InputError(_("The run has finished already."))
    if run.state == Run.State.CANCELLED:
        raise InputError(_("The run was cancelled. Start a new one: replies that were paid for are reused."))


def _restart(run: Run) -> None:
    for judge in run.judges:
        if str(judge.pk) in run.faults:
            follow_newest(judge)
    run.faults = {}
    if run.state != Run.State.RUNNING:
        run.progressed_at, run.recent_items, run.recent_seconds = timezone.now(), 0, 0
    run.state, run.pause_reason, run.finished_at = Run.State.RUNNING, "", None
    update_state(run)
    transaction.on_commit(lambda: wake(run))
