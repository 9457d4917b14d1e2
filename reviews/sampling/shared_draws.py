"""One draw for several criteria of a batch. Whoever calls this holds the lock of each sample.

All criteria share the batch's random order. So the items that come first in it are, for each criterion, the first of
each of its strata: a valid sample for all of them at once, allocated in proportion.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reviews.models import MAX_AUDIT, Sample, Stratum
from reviews.sampling.allocation import OPENING_DRAWS
from reviews.sampling.drawing import Drawing, list_open_sizes

# After this many draws, the strata that chance has left without their opening draws go first, the emptiest of all.
_LEFT_TO_CHANCE = 10


class _Wish(NamedTuple):
    opened: int  # of the stratum's opening draws, those that need no hurry
    key: int


def draw_together(samples: Sequence[Sample], count: int, *, past_audit: bool = False) -> list[int]:
    """Draw until `count` items that lack a label have come up, and return their keys in the order drawn."""
    drawings, fresh = [Drawing(sample, count) for sample in samples], dict[int, None]()
    while len(fresh) < count:
        wishes = [(drawing, *wish) for drawing in drawings if (wish := _find_wish(drawing, past_audit))]
        if not wishes:
            break
        key = min(wish for _drawing, _stratum, wish in wishes).key
        taken = [drawing.take(stratum) for drawing, stratum, wish in wishes if wish.key == key]
        if not all(entry.labelled for entry in taken):
            fresh[key] = None
    for drawing in drawings:
        drawing.save()
    return list(fresh)


def _find_wish(drawing: Drawing, past_audit: bool) -> tuple[Stratum, _Wish] | None:
    """The first item in the random order that this sample still wants."""
    strata = drawing.strata
    sizes = list_open_sizes(strata, MAX_AUDIT if past_audit else drawing.sample.audit_limit)
    is_early = sum(each.drawn for each in strata if each.audited or each.unsettled) < _LEFT_TO_CHANCE
    wishes = (
        (each, _Wish(OPENING_DRAWS if is_early else min(each.drawn, OPENING_DRAWS), drawing.peek(each).key))
        for each, size in zip(strata, sizes, strict=True)
        if each.drawn < size
    )
    return min(wishes, key=lambda found: found[1], default=None)
