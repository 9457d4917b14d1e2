"""The draws that still have items out, and giving those back."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import in_pieces
from judging.errors import InputError
from judging.models import Criterion
from judging.signals import log_change
from reviews.models import AWAITED, Draw, Entry, Sample
from reviews.offline.draws import find_draw, list_sisters
from reviews.sampling.samples import lock_samples

_Row = list[int]  # the reserved entries of one item


@dataclass(frozen=True)
class OpenDraw:
    """A draw that still has items out."""

    number: int
    size: int
    reserved: int
    created_at: datetime


def list_open_draws(criterion: Criterion) -> list[OpenDraw]:
    found = _find_open_rows(criterion).items()
    return [OpenDraw(draw.number, len(draw.entry_ids), len(rows), draw.created_at) for draw, rows in found]


def release_items(criterion: Criterion, number: int | None = None, count: int | None = None) -> int:
    """Give reserved items back to the queue, which serves them first. Their labels can still be imported.

    `number` limits it to one draw, and `count` to the last items drawn, since people work down from the top.
    Items that were drawn for several criteria go back to each.
    """
    if count is not None and count < 1:
        raise InputError(_("Give back at least one item."))
    only = None if number is None else find_draw(criterion, number)
    with lock_samples(_list_sharing(criterion)):
        draws = [rows for draw, rows in _find_open_rows(criterion).items() if only in (None, draw)]
        freed = [row for rows in draws for row in reversed(rows)][:count]
        for piece in in_pieces(pk for row in freed for pk in row):
            Entry.objects.filter(pk__in=piece).update(reserved=False)
        if freed:
            log_change(gettext_noop("Released reserved items"), criterion)
    return len(freed)


def _list_sharing(criterion: Criterion) -> set[Criterion]:
    return set(criterion.batch.criteria.filter(Q(pk=criterion.pk) | Q(sample__draws__shared__isnull=False)))


def _find_open_rows(criterion: Criterion) -> dict[Draw, list[_Row]]:
    """The criterion's draws, newest first, each with its rows that any criterion still waits for."""
    samples = Sample.objects.filter(criterion__in=_list_sharing(criterion))
    reserved = {draw: own for sample in samples for draw, own in _find_reserved(sample).items()}
    found: dict[Draw, list[_Row]] = {}
    for sisters in map(list_sisters, {draw.shared or draw.pk: draw for draw in reserved}.values()):
        columns = [[pk if pk in reserved.get(each, ()) else 0 for pk in each.entry_ids] for each in sisters]
        rows = [list(filter(None, row)) for row in zip(*columns, strict=True) if any(row)]
        found |= {each: rows for each in sisters if each.sample.criterion_id == criterion.pk}
    return dict(sorted(found.items(), key=lambda pair: -pair[0].number))


def _find_reserved(sample: Sample) -> dict[Draw, set[int]]:
    """An item that was given back and drawn again belongs to its last draw."""
    left, found = set(sample.entries.filter(AWAITED, reserved=True).values_list("pk", flat=True)), {}
    for draw in sample.draws.iterator(20) if left else []:
        if own := left.intersection(draw.entry_ids).difference(draw.spared_ids):
            found[draw] = own
            left -= own
        if not left:
            break
    return found
