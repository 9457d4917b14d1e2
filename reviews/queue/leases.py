"""Showing items to people under leases, and taking their labels back."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.kinds.values import WITHDRAWN
from judging.models import Criterion, Item, ItemText
from judging.signals import send_on_commit
from judging.sql import execute, fetch, insert, saving_round_trips, select_joined
from reviews.labels.choices import check_note, read_choice, shuffle_order
from reviews.labels.gold import add_labels, find_earlier
from reviews.models import Entry, Label, Lease, Sample
from reviews.queue.assignments import Rights, read_rights
from reviews.queue.status import disputed_entries
from reviews.sampling.drawing import draw_entries
from reviews.sampling.samples import lock_sample
from reviews.signals import goal_due

LEASE_TIME = timedelta(minutes=10)
_LABELS_A_CHECK = 5

# This spells out models.AWAITED. With NOT EXISTS in place of the count, PostgreSQL reads every label for a reviewer
# whom it has no statistics on.
_HELD_OR_AWAITED = """
    SELECT NULL FROM reviews_lease WHERE sample_id = %s AND expires_at > %s AND user_id = %s
    UNION ALL
    SELECT id FROM (
        SELECT e.id FROM reviews_entry e
        WHERE e.sample_id = %s AND e.reserved = %s AND e.given < e.wanted AND NOT e.ruled
          AND (SELECT count(*) FROM reviews_label l WHERE l.entry_id = e.id AND l.reviewer = %s AND l.standing) = 0
          AND (SELECT count(CASE WHEN h.expires_at > %s THEN 1 END) FROM reviews_lease h WHERE h.entry_id = e.id)
              < e.wanted - e.given
        ORDER BY e.key LIMIT 1
    ) awaited
"""
_WITH_ENTRY = "reviews_lease JOIN reviews_entry ON reviews_entry.id = entry_id WHERE reviews_lease.id = %s"
_WITH_TEXTS = """
    reviews_entry JOIN judging_item ON judging_item.id = reviews_entry.item_id
    JOIN judging_itemtext ON judging_itemtext.item_id = judging_item.id WHERE reviews_entry.id = %s
"""


def serve_next(criterion: Criterion, user: AbstractUser, source: str = Label.Source.QUEUE) -> Lease | None:
    """Lease the queue's next item, or with RULING its next dispute. Until it is labelled, the same one comes back."""
    with lock_sample(criterion) as sample:
        return _lease_next(sample, user, source)


def save_label(
    criterion: Criterion, user: AbstractUser, lease_id: UUID, choice: str, note: str = "", rights: Rights | None = None
) -> tuple[Lease, Lease | None]:
    """Save a choice among the answers as the lease showed them. Return that lease, and the queue's next if any.

    Sending it again adds nothing. An expired lease is as good as a live one: the label was honestly given.
    """
    with lock_sample(criterion) as sample, saving_round_trips():
        lease = find_lease(sample, user, lease_id)
        check_rights(rights or read_rights(user, criterion.batch), lease.source)
        store_choice(criterion, sample, user, lease, choice, note)
        if not is_goal_due(sample, lease):
            return lease, _lease_next(sample, user, lease.source) if lease.queued else None
    # Outside the lock: others need not wait for the check, and the label is safe whatever becomes of it.
    goal_due.send_robust(None, criterion_id=criterion.pk)
    return lease, serve_next(criterion, user, lease.source) if lease.queued else None


def check_rights(rights: Rights, source: str) -> None:
    if rights.allow(source):
        return
    if source == Label.Source.RULING:
        raise InputError(_("You no longer adjudicate in this batch, so the ruling was not saved."))
    raise InputError(_("You no longer label in this batch, so the label was not saved."))


def store_choice(
    criterion: Criterion, sample: Sample, user: AbstractUser, lease: Lease, choice: str, note: str, sharing: int = 1
) -> None:
    """The caller holds the sample's lock. `sharing` labels came of the time that the item was on screen."""
    check_note(note)
    label = _make_label(lease, user, read_choice(criterion.spec, lease.order, choice))
    label.note = note.strip()
    if (other := _find_others_ruling(lease, user)) and other.created_at > lease.created_at:
        raise InputError(
            _("Someone else has ruled on this item since you opened it, so your ruling was not saved. Reload the page.")
        )
    if lease.queued and not lease.used:
        label.seconds = (timezone.now() - lease.created_at).total_seconds() / sharing
    add_labels(criterion.spec, sample, [label], first=not lease.entry.labelled)
    execute("UPDATE reviews_lease SET used = TRUE, expires_at = NULL, note = '' WHERE id = %s", lease.pk)


def is_goal_due(sample: Sample, lease: Lease) -> bool:
    """After every few labels from the queue, and after any other label that could change how the goal stands."""
    if sample.goal == Sample.Goal.OPEN and lease.queued:
        return sample.revision % _LABELS_A_CHECK == 0
    return bool(sample.goal)


def undo_label(criterion: Criterion, user: AbstractUser, source: str, shown_id: UUID | None, note: str = "") -> Lease:
    """Withdraw the label given before the item now on show, and lease its item again in the same order.

    Going by the item on show makes a repeated request harmless. That item keeps `note` for when it comes back.
    """
    check_note(note)
    with lock_sample(criterion) as sample:
        earlier = Lease.objects.filter(user_id=user.pk, sample=sample, source=source, queued=True)
        lease = find_previous_lease(earlier, find_lease(sample, user, shown_id) if shown_id else None, note)
        if _find_others_ruling(lease, user):
            raise InputError(_("Someone else has overruled your last ruling, so there is nothing to undo."))
        return withdraw_choice(criterion, sample, user, lease)


def find_previous_lease(leases: QuerySet[Lease], shown: Lease | None, note: str) -> Lease:
    """The last of these that was used before the one on show, which keeps `note`."""
    if shown:
        Lease.objects.filter(pk=shown.pk).update(note=note)
        leases = leases.filter(created_at__lt=shown.created_at)
    if lease := leases.filter(used=True).order_by("-created_at").first():
        return lease
    raise InputError(_("There is no earlier label to undo."))


def find_among(leases: QuerySet[Lease], lease_id: UUID) -> Lease:
    """The leases are one person's."""
    if lease := leases.filter(pk=lease_id).first():
        return lease
    raise _refuse_lease()


def _refuse_lease() -> NotFoundError:
    return NotFoundError(_("This item was not shown to your account, so nothing was saved. Reload the page."))


def withdraw_choice(criterion: Criterion, sample: Sample, user: AbstractUser, lease: Lease) -> Lease:
    """Take back the label that came of the lease, and renew it. The caller holds the sample's lock."""
    withdrawal = _make_label(lease, user, WITHDRAWN)
    for _withdrawal, given in find_earlier([withdrawal]):
        lease.note = given.note
    add_labels(criterion.spec, sample, [withdrawal])
    if sample.goal == Sample.Goal.SETTLED:
        send_on_commit(goal_due, criterion_id=criterion.pk)
    return renew_lease(lease)


def pick_item(criterion: Criterion, user: AbstractUser, item: Item, source: str = Label.Source.PICKED) -> Lease:
    """Show an item that someone chose. Nobody is kept off it, and it is no more drawn than it was."""
    with lock_sample(criterion) as sample:
        entry = Entry.objects.get_or_create(sample=sample, item=item, defaults={"key": item.key})[0]
        return sample.leases.create(entry=entry, user_id=user.pk, order=shuffle_order(item.size), source=source)


def reopen_label(label: Label, user: AbstractUser) -> Lease:
    """Show a label's item again, as it was shown then, so that its reviewer can revise it."""
    entry = label.entry
    order = label.order or shuffle_order(entry.item.size)
    return entry.leases.create(
        sample_id=entry.sample_id, user_id=user.pk, order=order, source=label.source, note=label.note
    )


def find_lease(sample: Sample, user: AbstractUser, lease_id: UUID) -> Lease:
    # By its key alone, so that no planner goes through all of this person's leases.
    for lease, entry in select_joined([Lease, Entry], _WITH_ENTRY, lease_id):
        if (lease.sample_id, lease.user_id) == (sample.pk, user.pk):
            lease.entry = entry
            return lease
    raise _refuse_lease()


def _find_others_ruling(lease: Lease, user: AbstractUser) -> Label | None:
    if lease.source != Label.Source.RULING:
        return None
    return lease.entry.labels.filter(source=lease.source, standing=True).exclude(reviewer=user.get_username()).first()


def _make_label(lease: Lease, user: AbstractUser, value: str) -> Label:
    """A label that the queue asked for on another criterion's account is a picked one."""
    is_extra = lease.source == Label.Source.QUEUE and not lease.entry.drawn
    return Label(
        entry_id=lease.entry_id,
        reviewer=user.get_username(),
        user_id=user.pk,
        value=value,
        order=lease.order,
        source=Label.Source.PICKED if is_extra else lease.source,
    )


def renew_lease(lease: Lease) -> Lease:
    lease.expires_at = timezone.now() + LEASE_TIME
    lease.save(update_fields=["expires_at", "note"])
    return lease


def _lease_next(sample: Sample, user: AbstractUser, source: str) -> Lease | None:
    found = look_ahead(sample, user)
    if None in found:
        return _resume(sample, user, source) or _lease_next(sample, user, source)
    if source == Label.Source.RULING:
        held = sample.leases.filter(expires_at__gt=timezone.now(), source=source).values("entry")
        found = list(disputed_entries(sample).exclude(pk__in=held).order_by("key").values_list("pk", flat=True)[:1])
    elif not found:
        if fresh := draw_entries(sample, 1):
            return _lease(sample, user, fresh[0], source, "")
        found = look_ahead(sample, user)  # The draw may have passed picked items that want a second vote.
    if not found:
        return None
    notes = Lease.objects.filter(entry=found[0], user_id=user.pk, source=source).order_by("-created_at")
    return _lease(sample, user, found[0], source, notes.values_list("note", flat=True).first() or "")


def look_ahead(sample: Sample, user: AbstractUser) -> list[Any]:
    """A None for each lease that the person holds, and the id of the first drawn entry that awaits their vote."""
    now = timezone.now()
    rows = fetch(_HELD_OR_AWAITED, sample.pk, now, user.pk, sample.pk, False, user.get_username(), now)
    return [entry_id for (entry_id,) in rows]


def _resume(sample: Sample, user: AbstractUser, source: str) -> Lease | None:
    """Renew the person's oldest lease, and give up those from their other queue or on items settled meanwhile."""
    live = sample.leases.filter(user_id=user.pk, expires_at__gt=timezone.now()).select_related("entry")
    kept = [lease for lease in live.order_by("created_at") if lease.source == source and _is_due(lease, user)]
    live.exclude(pk__in=[lease.pk for lease in kept]).update(expires_at=None)
    return renew_lease(kept[0]) if kept else None


def _is_due(lease: Lease, user: AbstractUser) -> bool:
    if lease.source == Label.Source.RULING:
        return lease.entry.is_disputed
    return lease.wants_vote and not lease.entry.labels.filter(reviewer=user.get_username(), standing=True).exists()


def _lease(sample: Sample, user: AbstractUser, entry_id: int, source: str, note: str) -> Lease:
    [(entry, item, text)] = select_joined([Entry, Item, ItemText], _WITH_TEXTS, entry_id)
    entry.item, item.text = item, text
    lease = Lease(
        sample=sample,
        entry=entry,
        user_id=user.pk,
        order=shuffle_order(item.size),
        source=source,
        queued=True,
        note=note,
        expires_at=timezone.now() + LEASE_TIME,
    )
    insert([lease])
    return lease
