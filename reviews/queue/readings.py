"""Readings: an item is shown once, under a lease for each criterion, and labelled on all of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID, uuid4

from django.contrib.auth.models import AbstractUser
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.models import Batch, Item
from reviews.labels.choices import check_note, shuffle_order
from reviews.models import Entry, Label, Lease, Sample
from reviews.queue.assignments import read_rights
from reviews.queue.leases import LEASE_TIME, check_rights, is_goal_due, look_ahead, store_choice, withdraw_choice
from reviews.sampling.samples import list_judged_criteria, lock_samples
from reviews.sampling.shared_draws import draw_together
from reviews.signals import goal_due


class Ask(NamedTuple):
    """One criterion's part of a reading. It has a label only when an undo has brought the item back."""

    lease: Lease
    label: Label | None = None


class Answer(NamedTuple):
    choice: str
    note: str = ""


_CURRENT = Q(sample__criterion__archived=False)
Reading = list[Ask]  # in the order of the criteria; empty when there is nothing to show


def serve_reading(batch: Batch, user: AbstractUser) -> Reading:
    """Lease the next item that any criterion wants. Until it is labelled, the same one comes back."""
    with lock_samples(list_judged_criteria(batch)) as samples:
        if reading := _resume(batch, samples, user):
            return reading
        while not (awaited := [pk for sample in samples for pk in look_ahead(sample, user) if pk]):
            if not draw_together(samples, 1):
                return []
        first = Entry.objects.filter(pk__in=awaited).select_related("item__text").order_by("key")[0]
        return _lease(samples, user, first.item)


def save_reading(batch: Batch, user: AbstractUser, answers: Mapping[UUID, Answer]) -> None:
    """Save the answers, which go by lease: all of them or none. Sending them again adds nothing."""
    check_rights(read_rights(user, batch), Label.Source.QUEUE)
    criteria = [lease.sample.criterion for lease in _find_leases(batch, user, list(answers))]
    with lock_samples(criteria) as samples:
        leases = {lease.sample_id: lease for lease in _find_leases(batch, user, list(answers))}
        for sample in samples:
            lease = leases[sample.pk]
            try:
                store_choice(sample.criterion, sample, user, lease, *answers[lease.pk], sharing=len(leases))
            except InputError as error:
                raise InputError(f"{sample.criterion.topic}: {error}") from None
        due = [sample for sample in samples if is_goal_due(sample, leases[sample.pk])]
    for sample in due:
        goal_due.send_robust(None, criterion_id=sample.criterion_id)


def undo_reading(batch: Batch, user: AbstractUser, shown: Mapping[UUID, Answer], saved_id: UUID | None) -> Reading:
    """Withdraw one label, and show its reading again: the one on show from `saved_id`, or the last before the item.

    Going by what is on show makes a repeated request harmless. Its notes are kept for when it comes back.
    """
    on_show = _find_leases(batch, user, list(shown)) if shown else []
    earlier = _own_leases(batch, user).filter(_CURRENT, used=True)
    if saved_id:
        earlier = earlier.filter(pk=saved_id)
    elif on_show:
        earlier = earlier.filter(created_at__lt=on_show[0].created_at).exclude(reading=on_show[0].reading)
    if (lease := earlier.order_by("-created_at", "-sample__criterion").first()) is None:
        raise InputError(_("There is no earlier label to undo."))
    with lock_samples([lease.sample.criterion]) as [sample]:
        for each in on_show:
            check_note(shown[each.pk].note)
            Lease.objects.filter(pk=each.pk).update(note=shown[each.pk].note)
        withdraw_choice(sample.criterion, sample, user, lease)
        return _gather(batch, user, lease)


def _own_leases(batch: Batch, user: AbstractUser) -> QuerySet[Lease]:
    leases = Lease.objects.filter(user_id=user.pk, sample__criterion__batch=batch, reading__isnull=False)
    return leases.select_related("entry", "sample__criterion__batch").order_by("sample__criterion")


def _find_leases(batch: Batch, user: AbstractUser, ids: Sequence[UUID]) -> list[Lease]:
    leases = list(_own_leases(batch, user).filter(pk__in=ids))
    if len(leases) < len(ids) or len({lease.reading for lease in leases}) != 1:
        raise NotFoundError(_("This item was not shown to your account, so nothing was saved. Reload the page."))
    return leases


def _gather(batch: Batch, user: AbstractUser, lease: Lease) -> Reading:
    leases = _own_leases(batch, user).filter(_CURRENT, entry__item=lease.entry.item_id, reading=lease.reading)
    votes = {vote.entry_id: vote for vote in _own_votes(user, lease.entry.item_id)}
    return [Ask(each, votes.get(each.entry_id)) for each in leases]


def _own_votes(user: AbstractUser, item_id: int) -> QuerySet[Label]:
    votes = Label.objects.filter(entry__item=item_id, reviewer=user.get_username(), standing=True)
    return votes.exclude(source=Label.Source.RULING)


def _resume(batch: Batch, samples: Sequence[Sample], user: AbstractUser) -> Reading:
    """Renew the person's oldest reading that is still wanted, and give up their other kinds of lease."""
    live = Lease.objects.filter(sample__in=samples, expires_at__gt=timezone.now(), user_id=user.pk)
    for lease in live.select_related("entry").order_by("created_at"):
        reading = _gather(batch, user, lease) if lease.reading else []
        if any(ask.lease.wants_vote and not ask.label for ask in reading):
            unanswered = [ask.lease.pk for ask in reading if not ask.label]
            Lease.objects.filter(pk__in=unanswered).update(expires_at=timezone.now() + LEASE_TIME)
            return reading
        Lease.objects.filter(pk=lease.pk).update(expires_at=None)
    return []


def _lease(samples: Sequence[Sample], user: AbstractUser, item: Item) -> Reading:
    """Ask about each criterion that lacks a label, or awaits this person's vote, unless others are at it."""
    entries = {entry.sample_id: entry for entry in item.entries.filter(sample__in=samples)}
    voted = set(_own_votes(user, item.pk).values_list("entry", flat=True))
    earlier = Lease.objects.filter(entry__in=entries.values(), user_id=user.pk, source=Label.Source.QUEUE)
    notes = dict(earlier.order_by("created_at").values_list("entry", "note"))
    live = Lease.objects.filter(entry__in=entries.values(), expires_at__gt=timezone.now())
    held = Counter(live.values_list("entry", flat=True))
    shared = {"reading": uuid4(), "order": shuffle_order(item.size), "expires_at": timezone.now() + LEASE_TIME}
    leases = []
    for sample in samples:
        entry = entries.get(sample.pk) or sample.entries.create(item=item, key=item.key)
        seats = entry.wanted - entry.given if entry.is_awaited else int(not entry.labelled)
        if entry.pk not in voted and held[entry.pk] < seats:
            entry.item, note = item, notes.get(entry.pk, "")
            leases.append(Lease(sample=sample, entry=entry, user_id=user.pk, queued=True, note=note, **shared))
    return list(map(Ask, Lease.objects.bulk_create(leases)))
