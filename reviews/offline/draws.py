"""Reserving items for labelling away from the review page."""

from collections.abc import Iterator, Sequence
from uuid import UUID, uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import in_pieces
from judging.errors import InputError, NotFoundError
from judging.models import Criterion, Item
from judging.signals import log_change
from judging.streams.periods import close_if_over
from reviews.models import AWAITED, Draw, Entry, Lease, Sample
from reviews.sampling.drawing import draw_entries, select_fixed_strata
from reviews.sampling.samples import catch_up, check_reviewable, list_judged_criteria, lock_samples
from reviews.sampling.shared_draws import draw_together

MAX_DRAW = 100_000


def make_draw(criterion: Criterion, count: int, key: str = "", *, all_criteria: bool = False) -> Draw | None:
    """Reserve the queue's next items, past the audit if need be. The same key and count give the same draw again.

    With `all_criteria`, each judged criterion of the batch gets a draw of the same items. The first one's is returned.
    """
    criteria = (list_judged_criteria(criterion.batch) if all_criteria else []) or [criterion]
    _check_request(criteria, count)
    key, shared = key and f"{count}{'+' * all_criteria} {key}", uuid4() if all_criteria else None
    with lock_samples(criteria) as samples:
        if key and (same := samples[0].draws.filter(key=key).first()):
            return same
        chosen = _draw_for_all(samples, count) if len(samples) > 1 else [_draw_for_one(samples[0], count)]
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


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_DRAW:
        raise InputError(_("Draw from 1 to %(most)s items at a time.") % {"most": f"{MAX_DRAW:,}"})


def _check_request(criteria: Sequence[Criterion], count: int) -> None:
    for criterion in criteria:
        check_reviewable(criterion)
    check_count(count)
    if not any(catch_up(criterion).strata.exists() for criterion in criteria):
        raise InputError(_("Nothing has been judged yet, so there is nothing to draw. Run a judge first."))
    close_if_over(batch := criteria[0].batch)
    if batch.is_period and not select_fixed_strata([catch_up(criterion).pk for criterion in criteria]):
        raise InputError(_("A period's items can be drawn once it has closed and its run has ended."))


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
    spared: list[int] = []
    for piece in in_pieces(entry_ids):
        entries = Entry.objects.filter(pk__in=piece)
        spared += entries.filter(Q(labelled=True) | Q(reserved=True)).values_list("pk", flat=True)
        entries.filter(drawn=True, labelled=False).update(reserved=True)
    log_change(gettext_noop("Drew items for offline labelling"), sample.criterion)
    last = sample.draws.values_list("number", flat=True).first() or 0
    return sample.draws.create(number=last + 1, key=key, entry_ids=entry_ids, shared=shared, spared_ids=spared)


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


def list_sisters(draw: Draw) -> list[Draw]:
    """The draws that were made together with it and the draw itself, by their criteria's age."""
    if not draw.shared:
        return [draw]
    draws = Draw.objects.filter(sample__criterion__batch=draw.sample.criterion.batch_id, shared=draw.shared)
    return list(draws.select_related("sample__criterion__batch").order_by("sample__criterion"))
