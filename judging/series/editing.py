"""Making, changing and dissolving a series."""

from django.db import IntegrityError, transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import find_criterion, find_judge
from judging.batches.saving import clean_name
from judging.errors import InputError, NotFoundError
from judging.judges.spending_caps import check_cap
from judging.models import Judge, Provider, Series
from judging.runs.starting import check_judge
from judging.series.membership import NAME_CHARACTERS, list_batches
from judging.signals import log_change


def list_series() -> QuerySet[Series]:
    """By name, each with `batch_count`, and with `current_count` for those that are not archived."""
    ready = Q(batches__ready=True)
    counted = Series.objects.select_related("judge").annotate(
        batch_count=Count("batches", filter=ready),
        current_count=Count("batches", filter=ready & Q(batches__archived=False)),
    )
    return counted.order_by("name")


def create_series(name: str, every: str = "") -> Series:
    """Return the series of that name if it is there already. With `every` it is a stream."""
    if every not in ("", *Series.Every.values):
        raise InputError(_("A stream's period is a day or a week."))
    series, is_new = Series.objects.get_or_create(name=clean_name(name, NAME_CHARACTERS), defaults={"every": every})
    if series.every != every:
        cause = _("The series “%(name)s” is there already, and its period cannot change. Choose another name.")
        raise InputError(cause % {"name": series.name})
    if is_new:
        log_change(gettext_noop("Made a series"), series)
    return series


@transaction.atomic
def change_series(
    series: Series, *, name: str | None = None, judge: Judge | str | None = None, archived: bool | None = None
) -> None:
    """Make all of the changes or none. None leaves a setting as it is, and the judge "" means the last batch's."""
    if not Series.objects.select_for_update(no_key=True).filter(pk=series.pk):
        raise NotFoundError(_("The series has been dissolved."))
    if name is not None:
        _rename(series, clean_name(name, NAME_CHARACTERS))
    if judge is not None:
        _choose_judge(series, find_judge(judge) if judge and isinstance(judge, str) else judge or None)
    if archived is not None and list_batches(series).filter(archived=not archived).update(archived=archived):
        log_change(gettext_noop("Archived a series") if archived else gettext_noop("Restored a series"), series)


@transaction.atomic
def dissolve_series(series: Series) -> None:
    """Its batches stay, with all that they hold."""
    Series.objects.select_for_update().filter(pk=series.pk).first()
    if series.every and list_batches(series).exists():
        raise InputError(_("A stream that has periods cannot be dissolved. Archive it instead."))
    log_change(gettext_noop("Dissolved a series"), series)
    Series.objects.filter(pk=series.pk).delete()


def _rename(series: Series, name: str) -> None:
    if name == series.name:
        return
    try:
        with transaction.atomic():
            Series.objects.filter(pk=series.pk).update(name=name)
    except IntegrityError:
        raise InputError(_("Another series is called “%(name)s”. Choose another name.") % {"name": name}) from None
    log_change(gettext_noop("Renamed a series"), series, name)
    series.name = name


def _choose_judge(series: Series, judge: Judge | None) -> None:
    if judge and judge.provider == Provider.RECORDED:
        cause = _("“%(name)s” only holds imported verdicts, so it cannot judge new batches. Choose another judge.")
        raise InputError(cause % {"name": judge.name})
    if judge != series.judge:
        if judge and (last := list_batches(series).last()):
            check_judge(judge, find_criterion(last).spec)
        check_cap(series.spending_cap, [judge] if judge else [])
        series.judge = judge
        series.save(update_fields=["judge"])
        log_change(gettext_noop("Chose the judge of a series"), series, judge or "")
