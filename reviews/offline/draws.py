"""Reserving items for labelling away from the review page, and giving them back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import in_pieces
from judging.errors import InputError, NotFoundError
from judging.models import Criterion, Item
from judging.signals import log_change
from reviews.models import AWAITED, Draw, Entry, Lease, Sample
from reviews.sampling.drawing import draw_entries
from reviews.sampling.samples import catch_up, check_reviewable, list_judged_criteria, lock_samples
from reviews.sampling.shared_draws import draw_together

MAX_DRAW = 100_000


@dataclass(frozen=True)
class OpenDraw:
    """A draw that still has items out."""

    number: int
    size: int
    reserved: int
    created_at: datetime


def choose_criteria(criterion: Criterion, all_criteria: bool) -> list[Criterion]:
    return (list_judged_criteria(criterion.batch) if all_criteria else []) or [criterion]


def make_draw(criteria: Sequence[Criterion], count: int, key: str = "") -> Draw | None:
    """Reserve the queue's next items, past the audit if need be. The same key and count give the same draw again.

    Several criteria, oldest first, each get a draw of the same items, and the first one's is returned.
    """
    key = _check_request(criteria, count, key)
    with lock_samples(criteria) as samples:
        if key and (same := samples[0].draws.filter(key=key).first()):
            return same
        chosen = _draw_for_all(samples, count) if len(samples) > 1 else [_draw_for_one(samples[0], count)]
        shared = uuid4() if len(samples) > 1 else None
        made = [_reserve(sample, ids, key, shared) for sample, ids in zip(samples, chosen, strict=True) if ids]
        return made[0] if made else None


def _draw_for_one(sample: Sample, count: int) -> list[int]:
    entry_ids = list(_find_abandoned([sample]).values_list("pk", flat=True)[:count])
    return entry_ids + draw_entries(sample, count - len(entry_ids), past_audit=True)


def _draw_for_all(samples: Sequence[Sample], count: int) -> list[list[int]]:
    keys = list(_find_abandoned(samples).values_list("key", flat=True).distinct()[:count])
    while len(keys) < count and (fresh := draw_together(samples, count - len(keys), past_audit=True)):
        keys = list(dict.fromkeys([*keys, *fresh]))
    return [_enter(sample, keys) for sample in samples]


def _check_request(criteria: Sequence[Criterion], count: int, key: str) -> str:
    """Return the key that a draw is stored under."""
    for criterion in criteria:
        check_reviewable(criterion)
    if not 1 <= count <= MAX_DRAW:
        raise InputError(_("Draw from 1 to %(most)s items at a time.") % {"most": f"{MAX_DRAW:,}"})
    if not any(catch_up(criterion).strata.exists() for criterion in criteria):
        raise InputError(_("Nothing has been judged yet, so there is nothing to draw. Run a judge first."))
    return key and f"{count}{'+' * (len(criteria) - 1)} {key}"


def _find_abandoned(samples: Sequence[Sample]) -> QuerySet[Entry]:
    leased = Lease.objects.filter(sample__in=samples, expires_at__gt=timezone.now()).values("entry")
    entries = Entry.objects.filter(AWAITED, sample__in=samples, reserved=False, labelled=False)
    return entries.exclude(pk__in=leased).order_by("key")


def _enter(sample: Sample, keys: Sequence[int]) -> list[int]:
    """The ids of these items' entries. An item that the criterion's judge has not reached gets one."""
    ids: dict[int, int] = {}
    for piece in in_pieces(keys):
        items = dict(sample.criterion.batch.items.filter(key__in=piece).values_list("pk", "key"))
        new = [Entry(sample=sample, item_id=pk, key=key) for pk, key in items.items()]
        Entry.objects.bulk_create(new, ignore_conflicts=True)
        ids.update(sample.entries.filter(item__in=items).values_list("key", "pk"))
    return [ids[key] for key in keys]


def _reserve(sample: Sample, entry_ids: list[int], key: str, shared: UUID | None) -> Draw:
    for piece in in_pieces(entry_ids):
        Entry.objects.filter(pk__in=piece, drawn=True, labelled=False).update(reserved=True)
    log_change(gettext_noop("Drew items for offline labelling"), sample.criterion)
    last = sample.draws.values_list("number", flat=True).first() or 0
    return sample.draws.create(number=last + 1, key=key, entry_ids=entry_ids, shared=shared)


def explain_short_draw(criterion: Criterion) -> str:
    if catch_up(criterion).goal == Sample.Goal.SETTLED:
        return _("The goal is settled, so nothing new is drawn. To go on labelling, change or remove the goal.")
    return _("Every other judged item is labelled, reserved or on someone's screen.")


def draw_items(criterion: Criterion, count: int) -> list[Item]:
    """Make a draw and return its items in order, with texts not yet loaded."""
    return [entry.item for piece in list_entries(make_draw([criterion], count), "item") for entry in piece]


def list_entries(draw: Draw | None, related: str) -> Iterator[list[Entry]]:
    """Yield the entries in order, a piece at a time, so that a large draw's texts are never all in memory."""
    for piece in in_pieces(draw.entry_ids if draw else []):
        entries = Entry.objects.select_related(related).in_bulk(piece)
        yield [entries[pk] for pk in piece]


def find_draw(criterion: Criterion, number: int) -> Draw:
    if not 0 < number < 2**31 or not (draw := Draw.objects.filter(sample__criterion=criterion, number=number).first()):
        raise NotFoundError(_("There is no draw number %(number)s.") % {"number": number})
    return draw


def list_sisters(draw: Draw) -> list[Draw]:
    """The draws that were made together with it and the draw itself, by their criteria's age."""
    if not draw.shared:
        return [draw]
    draws = Draw.objects.filter(sample__criterion__batch=draw.sample.criterion.batch_id, shared=draw.shared)
    return list(draws.select_related("sample__criterion__batch").order_by("sample__criterion"))


def list_open_draws(criterion: Criterion) -> list[OpenDraw]:
    found = _find_reserved(catch_up(criterion)).items()
    return [OpenDraw(draw.number, len(draw.entry_ids), len(own), draw.created_at) for draw, own in found]


def release_items(criterion: Criterion, number: int | None = None, count: int | None = None) -> int:
    """Give reserved items back to the queue, which serves them first. Their labels can still be imported.

    `number` limits it to one draw, and `count` to the last items drawn, since people work down from the top.
    Items that were drawn for several criteria go back to each.
    """
    if count is not None and count < 1:
        raise InputError(_("Give back at least one item."))
    only = None if number is None else find_draw(criterion, number)
    sharing = Q(pk=criterion.pk) | Q(sample__draws__shared__isnull=False)
    with lock_samples(criterion.batch.criteria.filter(sharing)) as samples:
        reserved = {sample.pk: _find_reserved(sample) for sample in samples}
        own = reserved[next(sample.pk for sample in samples if sample.criterion == criterion)]
        entry_ids = [pk for draw in own if only in (None, draw) for pk in reversed(own[draw])][:count]
        freed = set(entry_ids)
        for draw in (draw for draw in own if draw.shared and not freed.isdisjoint(own[draw])):
            # Sisters list their entries in the same order, so the last rows of one are the last rows of all.
            start = min(at for at, pk in enumerate(draw.entry_ids) if pk in freed) if count else 0
            for sister in list_sisters(draw):
                freed |= set(reserved[sister.sample_id].get(sister, [])) & set(sister.entry_ids[start:])
        for piece in in_pieces(freed):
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
