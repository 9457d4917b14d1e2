"""Rows of a draw that people passed over. They tend to be the hard ones, so the rest are no random sample alone."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from judging.batches.lookups import in_pieces
from reviews.models import AWAITED, Entry, Label, Sample


def find_skipped(sample: Sample) -> list[int]:
    """The items with no label, although a later row of their stratum and draw has come back in a file."""
    return [item for _criterion, item in _list_skipped(sample.entries.all())]


def count_skipped(criterion_ids: Iterable[int]) -> Counter[int]:
    entries = Entry.objects.filter(sample__in=list(Sample.objects.filter(criterion__in=criterion_ids)))
    return Counter(criterion for criterion, _item in _list_skipped(entries))


def _list_skipped(entries: QuerySet[Entry]) -> list[tuple[int, int]]:
    columns = ("sample__criterion", "item", "stratum", "draw_serial", "key")
    if not (out := list(entries.filter(AWAITED, labelled=False).values_list(*columns))):
        return []
    returned = entries.filter(labelled=True, labels__source__in=[Label.Source.DRAWN, Label.Source.RANDOM])
    last = {row[:2]: row[2] for row in returned.values_list("stratum", "draw_serial").annotate(Max("key"))}
    return [(criterion, item) for criterion, item, stratum, serial, key in out if key < last.get((stratum, serial), -1)]


def release_skipped(sample: Sample) -> int:
    """Give them back to the queue, which serves them before anything new. The caller holds the sample's lock."""
    skipped = find_skipped(sample)
    for piece in in_pieces(skipped):
        sample.entries.filter(item__in=piece, reserved=True).update(reserved=False)
    return len(skipped)


def describe_skipped(count: int) -> str:
    text = _(
        "Drawn rows that were skipped: %(count)s. They count as “cannot tell” until they are labelled, and the "
        "queue and the next draw start with them."
    )
    return text % {"count": f"{count:,}"} if count else ""
