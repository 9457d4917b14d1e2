"""Opening and closing the periods of a stream."""

from datetime import date, datetime, time, timedelta
from itertools import count

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name, make_seed
from judging.errors import InputError
from judging.models import Batch, Series
from judging.runs.following import wind_up_runs
from judging.series.inheritance import inherit_setup
from judging.series.membership import NAME_CHARACTERS, list_batches
from judging.signals import period_closed

# A period that is over stays open this long after its last row, so that a history can come in many requests.
QUIET = timedelta(minutes=10)


def find_stream(name: str) -> Series | None:
    return Series.objects.exclude(every="").filter(name=name.strip()).first()


def lock_stream(name: str, every: str, kind: str) -> Series:
    """Make it on first use. Whoever stores rows holds this lock, and then those of the period and its runs."""
    if every not in ("", *Series.Every.values):
        raise InputError(_("A stream's period is a day or a week."))
    named = Series.objects.select_for_update(no_key=True)
    series = named.get_or_create(name=clean_name(name, NAME_CHARACTERS), defaults={"every": every or "day"})[0]
    if not series.every:
        cause = _("“%(name)s” is a series of versions, which cannot take a stream's rows. Name another series.")
    elif every not in ("", series.every):
        cause = _("The stream “%(name)s” has one batch a %(every)s, and that cannot change. Name another series.")
    elif list_batches(series).exclude(kind=kind).exists():
        cause = _("The stream “%(name)s” holds another kind of item. Name another series.")
    else:
        return series
    raise InputError(cause % {"name": series.name, "every": series.get_every_display()})


def find_span(series: Series, day: date) -> tuple[date, datetime]:
    """The first day and the end of the period that holds this day. A week begins on Monday."""
    days = 7 if series.every == Series.Every.WEEK else 1
    first = day - timedelta(days=day.weekday() % days)
    return first, datetime.combine(first + timedelta(days=days), time.min, timezone.get_default_timezone())


def lock_period(series: Series, day: date) -> Batch | None:
    periods = ready_batches().filter(series=series, starts_on=find_span(series, day)[0])
    return periods.select_for_update(no_key=True).first()


def open_period(series: Series, day: date, kind: str, keeps_thinking: bool) -> Batch:
    """An empty one, set up as the stream's newest is."""
    (first, end), last = find_span(series, day), list_batches(series).last()
    stem = f"{series.name}-{first:%G-W%V}" if series.every == Series.Every.WEEK else f"{series.name}-{first}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    name = next(name for name in names if not Batch.objects.filter(name=name).exists())
    batch = Batch.objects.create(
        name=name,
        kind=kind,
        seed=make_seed(name),
        ready=True,
        live=True,
        series=series,
        starts_on=first,
        ends_at=end,
        keeps_thinking=last.keeps_thinking if last else keeps_thinking,
    )
    if last is None:
        batch.criteria.create()
        return batch
    inherit_setup(batch, last)
    # Its first rows need not have every column, and one that was hidden must stay so.
    batch.context_columns, batch.extra_columns = last.context_columns, last.extra_columns
    batch.text_columns = last.text_columns
    return batch


def list_open_periods() -> QuerySet[Batch]:
    return ready_batches().filter(live=True, starts_on__isnull=False)


def close_due_periods(**only: object) -> None:
    _close(list_open_periods().filter(closes_at__lte=timezone.now(), **only))


def close_if_over(batch: Batch) -> None:
    """Whoever turns to a period that is over has sent its rows, and need not wait for the quiet time."""
    if batch.is_open_period and batch.is_over:
        _close(list_open_periods().filter(pk=batch.pk))
        batch.live = False


def _close(periods: QuerySet[Batch]) -> None:
    for batch in periods.order_by("starts_on"):
        with transaction.atomic():
            if periods.filter(pk=batch.pk).update(live=False):
                batch.live = False
                wind_up_runs(batch)
                period_closed.send(None, batch=batch)
