"""Starting each period's runs with the stream's judge, and making up for whatever a restart cut short."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from judging.batches.lookups import not_archived, ready_batches
from judging.errors import InputError
from judging.models import Batch, Criterion, Run, Series
from judging.runs.control import set_cap
from judging.runs.engine.states import working_runs
from judging.runs.following import list_followers, wind_up_runs
from judging.runs.starting import Draft, draft_run, share_cap, start_draft
from judging.series.inheritance import inherit_judging
from judging.streams.periods import close_due_periods

# Of a history's runs, the oldest start first. Hundreds at once would keep a worker busy with looking after them.
_RUNS_AT_ONCE = 20
# A cap of 0 would be none, so a period that has spent its own gives a new run this much of a share.
_LEAST_SHARE = 1e-6


def advance_streams() -> None:
    """With nothing to do, this takes three queries, and a few more for each stream that lacks a judge."""
    close_due_periods()
    # A run that was started by hand just as its period closed.
    overtaken = Run.objects.filter(live=True, last_item__isnull=False, criterion__batch__live=False)
    for batch_id in set(overtaken.exclude(state=Run.State.CANCELLED).values_list("criterion__batch", flat=True)):
        with transaction.atomic():
            for batch in ready_batches().filter(pk=batch_id).select_for_update(no_key=True):
                wind_up_runs(batch)
    for series in Series.objects.filter(pk__in=_list_unjudged().values("batch__series")):
        start_runs(series)


def start_runs(series: Series) -> list[str]:
    """Give the periods' criteria a run if they have none. Return the causes for which that failed."""
    causes: dict[str, str] = {}
    room = _RUNS_AT_ONCE - working_runs().filter(criterion__batch__series=series).count()
    waiting = _list_waiting(series)
    past = waiting.filter(batch__ends_at__lte=(now := timezone.now()))[: max(0, room)]
    for criterion in [*waiting.filter(batch__ends_at__gt=now), *past]:
        if criterion.name not in causes:
            try:
                _start(criterion)
            except InputError as error:
                causes[criterion.name] = str(error)
    return list(dict.fromkeys(filter(None, causes.values())))


def explain_waiting(series: Series) -> str:
    """Why the stream's judge cannot start, if it has one that cannot."""
    try:
        for criterion in _list_waiting(series).reverse()[:1]:
            _draft(criterion)
    except InputError as error:
        return str(error)
    return ""


def _list_unjudged() -> QuerySet[Criterion]:
    """A run on a part of a period, or on its early rows alone, does not stand in for the stream's."""
    whole = Q(last_item__isnull=False) | Q(total__gte=OuterRef("batch__item_count"))
    runs = Run.objects.filter(whole, criterion=OuterRef("pk"), purpose=Run.Purpose.EVALUATION)
    criteria = Criterion.objects.filter(not_archived(), batch__ready=True, batch__starts_on__isnull=False)
    return criteria.exclude(Exists(runs))


def _list_waiting(series: Series) -> QuerySet[Criterion]:
    """Without a judge of its own, a stream goes on as it was last judged, and leaves the periods before that."""
    waiting = _list_unjudged().filter(batch__series=series).select_related("batch__series")
    if not series.judge_id:
        earlier = Run.objects.filter(
            last_item__isnull=False,
            pilot=None,
            criterion__name=OuterRef("name"),
            criterion__batch__series=series,
            criterion__batch__starts_on__lt=OuterRef("batch__starts_on"),
        )
        waiting = waiting.filter(Exists(earlier.exclude(state=Run.State.CANCELLED)))
    return waiting.order_by("batch__starts_on", "pk")


def _draft(criterion: Criterion) -> Draft | None:
    return draft_run(criterion, **inherited) if (inherited := inherit_judging(criterion)) else None


@transaction.atomic
def _start(criterion: Criterion) -> None:
    if not (batch := ready_batches().select_for_update(no_key=True).filter(pk=criterion.batch_id).first()):
        return
    criterion.batch = batch
    if _list_unjudged().select_for_update(no_key=True, of=["self"]).filter(pk=criterion.pk) and (
        draft := _draft(criterion)
    ):
        draft.run.spending_cap = _make_room(batch) or draft.run.spending_cap
        start_draft(draft)


def _make_room(period: Batch) -> float | None:
    """A new run's part of the stream's cap. A criterion may be added after the others have had all of it."""
    if not ((share := share_cap(period)) and period.series and (left := period.series.spending_cap)):
        return None
    for run in list_followers(period):
        if (run.spending_cap or 0) > share:
            set_cap(run, share)
    for run in Run.objects.filter(criterion__batch=period, last_item__isnull=False):
        goes_on = run.state in (Run.State.RUNNING, Run.State.PAUSED)
        left -= max(run.spent, (run.spending_cap or 0) * goes_on)
    return min(share, max(left, share * _LEAST_SHARE))
