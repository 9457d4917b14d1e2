"""Starting each period's runs with the stream's judge, and making up for whatever a restart cut short."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from judging.batches.lookups import not_archived, ready_batches
from judging.errors import InputError
from judging.models import Criterion, Run, Series
from judging.runs.following import wind_up_runs
from judging.runs.starting import Draft, draft_run, start_draft
from judging.series.inheritance import inherit_judging
from judging.streams.periods import close_due_periods


def advance_streams() -> None:
    """With nothing to do, this takes three queries and two for each stream that has a criterion without a run."""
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
    """Give each criterion of each period a run if it has none. Return the causes for which that failed."""
    causes: dict[str, str] = {}
    for criterion in _list_waiting(series):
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
    runs = Run.objects.filter(criterion=OuterRef("pk"), purpose=Run.Purpose.EVALUATION)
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
        start_draft(draft)
