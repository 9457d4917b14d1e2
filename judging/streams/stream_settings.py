"""A stream's settings, and how its open period stands."""

from dataclasses import dataclass
from types import EllipsisType

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.errors import InputError
from judging.judges.spending_caps import check_cap
from judging.models import Batch, Run, Series
from judging.runs.control import resume_run, set_cap
from judging.runs.engine.states import CAP_HELD
from judging.runs.following import list_followers
from judging.runs.starting import share_cap
from judging.signals import log_change
from judging.stored_messages import translate_stored
from judging.streams.period_runs import explain_waiting
from judging.streams.periods import list_open_periods

MOST_LABELS = 10_000


@dataclass(frozen=True)
class StreamState:
    period: Batch | None  # the newest that is open
    closing: int  # the open periods that are over
    runs: list[tuple[Run, str]]  # that period's, each with the reason for its pause
    spent: float
    obstacle: str  # why the stream's judge cannot start


@transaction.atomic
def change_stream(
    series: Series, *, spending_cap: float | EllipsisType | None = ..., labels: int | None = None
) -> Series:
    """What is left out stays, and a `spending_cap` of None removes it. Periods that have closed keep what they had."""
    if not series.every:
        raise InputError(_("Only a stream has a spending cap and a number of labels for each period."))
    if labels is not None:
        if not 0 <= labels <= MOST_LABELS:
            raise InputError(_("A period can ask for 0 to %(most)s labels.") % {"most": f"{MOST_LABELS:,}"})
        series.labels = labels
    is_recapped = not isinstance(spending_cap, EllipsisType) and spending_cap != series.spending_cap
    if not isinstance(spending_cap, EllipsisType):
        check_cap(spending_cap, [series.judge] if series.judge else [])
        series.spending_cap = spending_cap
    series.save(update_fields=["labels", "spending_cap"])
    if is_recapped:
        _recap(series)
    log_change(gettext_noop("Changed a stream’s settings"), series)
    return series


def _recap(series: Series) -> None:
    for batch in _list_open(series):
        for run in list_followers(batch):
            was_held = run.pause_reason == CAP_HELD
            set_cap(run, share_cap(batch))
            if was_held and not run.pause_reason:
                resume_run(run)
    if series.spending_cap is None:  # The next period would take the cap over from the last run.
        runs = Run.objects.filter(criterion__batch__series=series, criterion__batch__ready=True)
        runs.filter(state=Run.State.FINISHED).update(spending_cap=None)
        for run in runs.filter(spending_cap__isnull=False):
            set_cap(run, None)


def _list_open(series: Series) -> QuerySet[Batch]:
    return list_open_periods().filter(series=series).order_by("starts_on")


def read_stream(series: Series) -> StreamState:
    periods = list(_list_open(series))
    runs = list(list_followers(periods[-1]).select_related("judge", "criterion")) if periods else []
    return StreamState(
        periods[-1] if periods else None,
        sum(period.is_over for period in periods),
        [(run, translate_stored(run.pause_reason)) for run in runs],
        sum(run.spent for run in runs),
        explain_waiting(series),
    )
