"""Finding a series, and putting batches into one."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.fingerprints import take_fingerprints
from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name
from judging.errors import InputError, NotFoundError
from judging.models import Batch, Series
from judging.signals import batch_joined, log_change

NAME_CHARACTERS = 180
# A version holds copies of the labels that it took over, so the last few have nearly all there are.
VERSIONS_SEARCHED = 5


def find_series(name: str) -> Series:
    if series := Series.objects.filter(name=name).first():
        return series
    raise NotFoundError(_("There is no series called “%(name)s”.") % {"name": name})


def list_batches(series: Series | int) -> QuerySet[Batch]:
    """Oldest first."""
    return ready_batches().filter(series=series).order_by("starts_on", "pk")


def list_earlier(batch: Batch) -> QuerySet[Batch]:
    """The batches before it in its series, newest first."""
    before = {"starts_on__lt": batch.starts_on} if batch.is_period else {"pk__lt": batch.pk}
    return list_batches(batch.series_id).filter(**before).reverse() if batch.series_id else Batch.objects.none()


def find_previous(batch: Batch) -> Batch | None:
    """The usual baseline. A version that was archived has been set aside, and must not excuse the next one."""
    earlier = list_earlier(batch)
    return (earlier if batch.archived else earlier.filter(archived=False)).first()


def find_last_version(name: str) -> Batch | None:
    """The batch that a new version in the series would follow."""
    return ready_batches().filter(series__name=name.strip(), series__every="").order_by("pk").last() if name else None


def check_joining(name: str, kind: str) -> None:
    """Refuse a series that cannot take a new batch of this kind. An empty name is no series."""
    if not (series := Series.objects.filter(name=name and clean_name(name, NAME_CHARACTERS)).first()):
        return
    if series.every:
        cause = _("“%(name)s” is a stream, which makes its own batches. Send the rows to it, or name another series.")
        raise InputError(cause % {"name": series.name})
    if (last := list_batches(series).last()) and last.kind != kind:
        cause = _("The series “%(name)s” holds another kind of item (%(kind)s). Name another series.")
        raise InputError(cause % {"name": series.name, "kind": last.get_kind_display()})


@transaction.atomic
def join_series(batch: Batch, name: str) -> None:
    """Make the series on first use. Whoever calls this calls `carry_over` once that is stored."""
    check_joining(name, batch.kind)
    series = Series.objects.get_or_create(name=clean_name(name, NAME_CHARACTERS))[0]
    if batch.series_id == series.pk:
        return
    if batch.series:
        cause = _("“%(name)s” is in the series “%(series)s”. Take it out in its settings first.")
        raise InputError(cause % {"name": batch.name, "series": batch.series})
    if batch.live:
        raise InputError(_("A batch that still grows cannot be a version in a series."))
    # People mend the failures that they have seen, so the same sample again would flatter the new version.
    if twin := list_batches(series).filter(seed=batch.seed).first():
        cause = _("“%(name)s” has the same seed. Each batch of a series needs its own, so leave the seed out.")
        raise InputError(cause % {"name": twin.name})
    batch.series = series
    batch.save(update_fields=["series"])
    log_change(gettext_noop("Added a batch to a series"), batch, series)


def carry_over(batch: Batch) -> None:
    """Let the batch's unchanged answers have what earlier versions know of them. Repeating it does no harm."""
    refresh_fingerprints(batch)
    batch_joined.send(None, batch=batch)


def refresh_fingerprints(batch: Batch) -> list[Batch]:
    """Of the batch and of the versions that it takes things over from. Those are returned, newest first."""
    earlier = [] if batch.is_period else list(list_earlier(batch)[:VERSIONS_SEARCHED])
    for each in [batch, *earlier] if earlier else []:
        take_fingerprints(each)
    return earlier


def move_to_series(batch: Batch, name: str) -> None:
    """An empty name takes the batch out of its series. It keeps the verdicts and labels that it took over."""
    if name == (batch.series.name if batch.series else ""):
        return
    with transaction.atomic():
        if series := batch.series:
            if series.every:
                raise InputError(_("A period cannot leave its stream."))
            batch.series = None
            batch.save(update_fields=["series"])
            log_change(gettext_noop("Took a batch out of a series"), batch, series)
        if name:
            join_series(batch, name)
    if name:
        carry_over(batch)
