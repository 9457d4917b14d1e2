"""Showing items to people under leases, and taking their labels back."""

from collections import Counter
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.kinds.values import WITHDRAWN
from judging.models import Criterion, Item
from reviews.labels.choices import check_note, read_choice, shuffle_order
from reviews.labels.gold import add_labels
from reviews.models import Entry, Label, Lease, Sample
from reviews.queue.assignments import read_rights
from reviews.queue.status import disputed_entries
from reviews.sampling.drawing import draw_entries
from reviews.sampling.samples import lock_sample

LEASE_TIME = timedelta(minutes=10)

# Spells out models.AWAITED. Building this with the ORM was the largest single cost of a key press.
# With NOT EXISTS in place of the count, PostgreSQL reads every label for a reviewer whom it has no statistics on.
_AWAITED = """
    SELECT e.id, e.wanted, e.given FROM reviews_entry e
    WHERE e.sample_id = %s AND e.reserved = %s AND e.given < e.wanted AND NOT e.ruled
      AND (SELECT count(*) FROM reviews_label l WHERE l.entry_id = e.id AND l.reviewer = %s AND l.standing) = 0
    ORDER BY e.key LIMIT %s
"""


def serve_next(criterion: Criterion, user: AbstractUser, source: str = Label.Source.QUEUE) -> Lease | None:
    """Lease the queue's next item, or with RULING its next dispute. Until it is labelled, the same one comes back."""
    with lock_sample(criterion) as sample:
        return _lease_next(sample, user, source)


def save_label(
    criterion: Criterion, user: AbstractUser, lease_id: UUID, choice: str, note: str = ""
) -> tuple[Lease, Lease | None]:
    """Save a choice among the answers as the lease showed them. Return that lease, and the queue's next if any.

    Sending it again adds nothing. An expired lease is as good as a live one: the label was honestly given.
    """
    check_note(note)
    with lock_sample(criterion) as sample:
        lease = _find_lease(sample, user, lease_id)
        if lease.source == Label.Source.RULING and not read_rights(user, criterion.batch).adjudicates:
            raise InputError(_("You no longer adjudicate in this batch, so the ruling was not saved."))
        label = _make_label(lease, user, read_choice(criterion.spec, lease.order, choice))
        label.note = note.strip()
        if lease.queued and not lease.used:
            label.seconds = (timezone.now() - lease.created_at).total_seconds()
        add_labels(sample, [label])
        Lease.objects.filter(pk=lease.pk).update(used=True, expires_at=None)
        return lease, _lease_next(sample, user, lease.source) if lease.queued else None


def undo_label(criterion: Criterion, user: AbstractUser, source: str, shown_id: UUID | None) -> Lease:
    """Withdraw the label given before the item now on show, and lease its item again in the same order.

    Going by the item on show makes a repeated request harmless.
    """
    with lock_sample(criterion) as sample:
        earlier = Lease.objects.filter(user_id=user.pk, sample=sample, source=source, queued=True, used=True)
        if shown_id:
            earlier = earlier.filter(created_at__lt=_find_lease(sample, user, shown_id).created_at)
        lease = earlier.order_by("-created_at").first()
        if lease is None:
            raise InputError(_("There is no earlier label to undo."))
        add_labels(sample, [_make_label(lease, user, WITHDRAWN)])
        return _renew(lease)


def pick_item(criterion: Criterion, user: AbstractUser, item: Item, source: str) -> Lease:
    """Show an item that someone chose. Nobody is kept off it, and it is no more drawn than it was."""
    with lock_sample(criterion) as sample:
        entry = Entry.objects.get_or_create(sample=sample, item=item, defaults={"key": item.key})[0]
        return sample.leases.create(entry=entry, user_id=user.pk, order=shuffle_order(item.size), source=source)


def reopen_label(label: Label, user: AbstractUser) -> Lease:
    """Show a label's item again, as it was shown then, so that its reviewer can revise it."""
    entry = label.entry
    order = label.order or shuffle_order(entry.item.size)
    return entry.leases.create(sample_id=entry.sample_id, user_id=user.pk, order=order, source=label.source)


def _find_lease(sample: Sample, user: AbstractUser, lease_id: UUID) -> Lease:
    # By its key alone, so that no planner goes through all of this person's leases.
    for lease in Lease.objects.filter(pk=lease_id):
        if (lease.sample_id, lease.user_id) == (sample.pk, user.pk):
            return lease
    raise NotFoundError(_("This item was not shown to your account, so nothing was saved. Reload the page."))


def _make_label(lease: Lease, user: AbstractUser, value: str) -> Label:
    return Label(
        entry_id=lease.entry_id,
        reviewer=user.get_username(),
        user_id=user.pk,
        value=value,
        order=lease.order,
        source=lease.source,
    )


def _renew(lease: Lease) -> Lease:
    lease.expires_at = timezone.now() + LEASE_TIME
    lease.save(update_fields=["expires_at"])
    return lease


def _lease_next(sample: Sample, user: AbstractUser, source: str) -> Lease | None:
    now = timezone.now()
    # There are only as many live leases as people at work, so they are sorted out here and not in each query.
    live = list(Lease.objects.filter(sample=sample, expires_at__gt=now, source=source))
    if own := [lease for lease in live if lease.user_id == user.pk]:
        return _renew(min(own, key=lambda lease: lease.created_at))
    held = Counter(lease.entry_id for lease in live)
    if source == Label.Source.RULING:
        disputes = disputed_entries(sample).exclude(pk__in=held).order_by("key")
        entry_ids = list(disputes.values_list("pk", flat=True)[:1])
    else:
        entry_ids = _find_awaited(sample, user, held) or draw_entries(sample, 1)
    if not entry_ids:
        return None
    entry = Entry.objects.select_related("item__text").get(pk=entry_ids[0])
    return Lease.objects.create(
        sample=sample,
        entry=entry,
        user_id=user.pk,
        order=shuffle_order(entry.item.size),
        source=source,
        queued=True,
        expires_at=now + LEASE_TIME,
    )


def _find_awaited(sample: Sample, user: AbstractUser, held: Counter[int]) -> list[int]:
    """Find drawn entries that were abandoned or want another vote, and that this person has not voted on."""
    with connection.cursor() as cursor:
        cursor.execute(_AWAITED, [sample.pk, False, user.get_username(), len(held) + 1])
        first = cursor.fetchall()
    return [pk for pk, wanted, given in first if given + held[pk] < wanted]
