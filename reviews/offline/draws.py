"""Reserving items for labelling away from the review page, and giving them back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import in_pieces
from judging.errors import InputError, NotFoundError
from judging.models import Criterion, Item
from judging.signals import log_change
from reviews.models import AWAITED, Draw, Entry, Sample
from reviews.sampling.drawing import draw_entries
from reviews.sampling.samples import catch_up, check_reviewable, lock_sample

MAX_DRAW = 100_000


@dataclass(frozen=True)
class OpenDraw:
    """A draw that still has items out."""

    number: int
    size: int
    reserved: int
    created_at: datetime


def make_draw(criterion: Criterion, count: int, key: str = "") -> Draw | None:
    """Reserve the queue's next items, past the audit if need be. The same key and count give the same draw again."""
    check_reviewable(criterion)
    if not 1 <= count <= MAX_DRAW:
        raise InputError(_("Draw from 1 to %(most)s items at a time.") % {"most": f"{MAX_DRAW:,}"})
    key = key and f"{count} {key}"
    with lock_sample(criterion) as sample:
        if key and (same := sample.draws.filter(key=key).first()):
            return same
        if not sample.strata.exists():
            raise InputError(_("Nothing has been judged yet, so there is nothing to draw. Run a judge first."))
        leased = sample.leases.filter(expires_at__gt=timezone.now()).values("entry")
        abandoned = sample.entries.filter(AWAITED, reserved=False, labelled=False).exclude(pk__in=leased)
        entry_ids = list(abandoned.order_by("key").values_list("pk", flat=True)[:count])
        entry_ids += draw_entries(sample, count - len(entry_ids), past_audit=True)
        if not entry_ids:
            return None
        for piece in in_pieces(entry_ids):
            Entry.objects.filter(pk__in=piece).update(reserved=True)
        log_change(gettext_noop("Drew items for offline labelling"), criterion)
        last = sample.draws.values_list("number", flat=True).first() or 0
        return sample.draws.create(number=last + 1, key=key, entry_ids=entry_ids)


def explain_short_draw(criterion: Criterion) -> str:
    if catch_up(criterion).goal == Sample.Goal.SETTLED:
        return _("The goal is settled, so nothing new is drawn. To go on labelling, change or remove the goal.")
    return _("Every other judged item is labelled, reserved or on someone's screen.")


def draw_items(criterion: Criterion, count: int) -> list[Item]:
    """Make a draw and return its items in order, with texts not yet loaded."""
    return [entry.item for piece in list_entries(make_draw(criterion, count), "item") for entry in piece]


def list_entries(draw: Draw | None, related: str) -> Iterator[list[Entry]]:
    """Yield the entries in order, a piece at a time, so that a large draw's texts are never all in memory."""
    for piece in in_pieces(draw.entry_ids if draw else []):
        entries = Entry.objects.select_related(related).in_bulk(piece)
        yield [entries[pk] for pk in piece]


def find_draw(criterion: Criterion, number: int) -> Draw:
    if not 0 < number < 2**31 or not (draw := Draw.objects.filter(sample__criterion=criterion, number=number).first()):
        raise NotFoundError(_("There is no draw number %(number)s.") % {"number": number})
    return draw


def list_open_draws(criterion: Criterion) -> list[OpenDraw]:
    found = _find_reserved(catch_up(criterion)).items()
    return [OpenDraw(draw.number, len(draw.entry_ids), len(own), draw.created_at) for draw, own in found]


def release_items(criterion: Criterion, number: int | None = None, count: int | None = None) -> int:
    """Give reserved items back to the queue, which serves them first. Their labels can still be imported.

    `number` limits it to one draw, and `count` to the last items drawn, since people work down from the top.
    """
    if count is not None and count < 1:
        raise InputError(_("Give back at least one item."))
    only = None if number is None else find_draw(criterion, number)
    with lock_sample(criterion) as sample:
        draws = [own for draw, own in _find_reserved(sample).items() if only in (None, draw)]
        entry_ids = [pk for own in draws for pk in reversed(own)][:count]
        for piece in in_pieces(entry_ids):
            Entry.objects.filter(pk__in=piece).update(reserved=False)
        if entry_ids:
            log_change(gettext_noop("Released reserved items"), criterion)
    return len(entry_ids)


def _find_reserved(sample: Sample) -> dict[Draw, list[int]]:
    """Newest draw first. An item that was given back and drawn again belongs to its last draw."""
    left, found = set(sample.entries.filter(AWAITED, reserved=True).values_list("pk", flat=True)), {}
    for draw in sample.draws.iterator(20) if left else []:
        if own := [pk for pk in draw.entry_ids if pk in left]:
            found[draw] = own
            left.difference_update(own)
        if not left:
            break
    return found
