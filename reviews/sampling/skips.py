"""Rows of a draw that people passed over. They tend to be the hard ones, so the rest are no random sample alone."""

from django.db.models import Max

from judging.batches.lookups import in_pieces
from reviews.models import AWAITED, Label, Sample


def find_skipped(sample: Sample) -> list[int]:
    """The items with no label, although a later row of their stratum and draw has come back in a file."""
    out = list(sample.entries.filter(AWAITED, labelled=False).values_list("item", "stratum", "draw_serial", "key"))
    if not out:
        return []
    returned = sample.entries.filter(labelled=True, labels__source__in=[Label.Source.DRAWN, Label.Source.RANDOM])
    last = {
        (stratum, draw_serial): key
        for stratum, draw_serial, key in returned.values_list("stratum", "draw_serial").annotate(Max("key"))
    }
    return [item for item, stratum, draw_serial, key in out if key < last.get((stratum, draw_serial), -1)]


def release_skipped(sample: Sample) -> int:
    """Give them back to the queue, which serves them before anything new. The caller holds the sample's lock."""
    skipped = find_skipped(sample)
    for piece in in_pieces(skipped):
        sample.entries.filter(item__in=piece, reserved=True).update(reserved=False)
    return len(skipped)
