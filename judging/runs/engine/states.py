"""Which runs have work, and when a run finishes or pauses by itself."""

from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_noop

from judging.models import Run
from judging.signals import run_stopped, send_on_commit

# Stored in English and translated when shown.
PILOT_DONE = gettext_noop("The pilot is done. Look at its results, then resume the run to judge the rest.")
CAP_REACHED = gettext_noop("The spending cap is reached. Resume the run with a higher cap to judge the rest.")
CAP_HELD = gettext_noop(
    "Half of the spending cap is used. The rest is kept for a random sample of the whole period, once it closes."
)


def working_runs() -> QuerySet[Run]:
    return Run.objects.filter(state=Run.State.RUNNING, concluded__lt=F("total"))


def attended_runs() -> QuerySet[Run]:
    """Those that a worker or a command is seeing to, and that will therefore end."""
    return working_runs().filter(awaited_at__gt=Now() - timedelta(minutes=1))


def runs_of_lane(name: str) -> QuerySet[Run]:
    on_panel = Run.panel.through.objects.filter(judge__name=name).values("run")
    return working_runs().filter(Q(judge__name=name) | Q(second_judge__name=name) | Q(pk__in=on_panel))


def lock_run(run_id: int) -> Run | None:
    return Run.objects.select_for_update(no_key=True).filter(pk=run_id).first()


def update_state(run: Run) -> None:
    """Finish or pause a locked run if its counts say so. The caller saves it."""
    before = run.state
    if run.concluded >= run.total and not run.live:
        if run.state in (Run.State.RUNNING, Run.State.PAUSED):
            run.state, run.pause_reason, run.finished_at = Run.State.FINISHED, "", timezone.now()
    elif run.state == Run.State.RUNNING:
        if run.pilot is not None and run.concluded >= run.pilot:
            run.state, run.pause_reason = Run.State.PAUSED, PILOT_DONE
        elif run.spending_limit is not None and run.spent >= run.spending_limit:
            is_held = run.spending_limit != run.spending_cap
            run.state, run.pause_reason = Run.State.PAUSED, CAP_HELD if is_held else CAP_REACHED
    if run.state != before:
        send_on_commit(run_stopped, criterion_id=run.criterion_id)
