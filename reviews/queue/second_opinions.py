"""Blind second opinions on labels that looked wrong. They are kept apart from the labels, and enter no figure."""

from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from judging.batches.lookups import not_archived
from judging.models import Criterion
from judging.signals import log_change
from reviews.labels.choices import check_note, read_choice, shuffle_order
from reviews.models import Label, Lease, SecondOpinion
from reviews.queue.assignments import read_rights
from reviews.queue.leases import LEASE_TIME, find_among, find_previous_lease, renew_lease
from reviews.sampling.samples import lock_sample


def ask_second_opinion(criterion: Criterion, entry_id: int, asker: str) -> None:
    """Asking again changes nothing."""
    with lock_sample(criterion):
        if not SecondOpinion.objects.filter(entry=entry_id).exists():
            SecondOpinion.objects.create(entry_id=entry_id, asker=asker)
            log_change(gettext_noop("Asked for a second opinion"), criterion)


def list_awaited(user: AbstractUser) -> QuerySet[SecondOpinion]:
    """Those that this person could give: they have neither asked for it, nor ever said anything of the item."""
    name = user.get_username()
    spoken = [Exists(model.objects.filter(entry=OuterRef("entry"), reviewer=name)) for model in (Label, SecondOpinion)]
    return SecondOpinion.objects.filter(*(~each for each in spoken), reviewer="").exclude(asker=name)


def count_open_queues(user: AbstractUser) -> list[tuple[Criterion, int]]:
    counts = dict(list_awaited(user).order_by().values_list("entry__sample__criterion").annotate(Count("pk")))
    criteria = Criterion.objects.filter(not_archived(), pk__in=counts, batch__ready=True).select_related("batch")
    return [(each, counts[each.pk]) for each in criteria if read_rights(user, each.batch).labels]


def serve_item(criterion: Criterion, user: AbstractUser) -> Lease | None:
    """Until it is answered, the same item comes back."""
    with lock_sample(criterion) as sample:
        now = timezone.now()
        awaited = list_awaited(user).filter(entry__sample=sample)
        own = _own_leases(criterion, user).filter(entry__in=awaited.values("entry"), expires_at__gt=now)
        if lease := own.order_by("created_at").first():
            return lease
        held = sample.leases.filter(expires_at__gt=now).values("entry")
        if not (opinion := awaited.exclude(entry__in=held).order_by("entry__key").first()):
            return None
        shown = {"order": shuffle_order(opinion.entry.item.size), "source": Label.Source.PICKED, "queued": True}
        return opinion.entry.leases.create(sample=sample, user_id=user.pk, expires_at=now + LEASE_TIME, **shown)


def save_opinion(criterion: Criterion, user: AbstractUser, lease_id: UUID, choice: str, note: str) -> Lease | None:
    """Return the next lease. An opinion that comes after someone else's stands beside it."""
    check_note(note)
    with lock_sample(criterion):
        lease, name = find_own_lease(criterion, user, lease_id), user.get_username()
        said = {"value": read_choice(criterion.spec, lease.order, choice), "order": lease.order, "note": note.strip()}
        opinions = lease.entry.second_opinions
        if not any(opinions.filter(reviewer=seat).update(reviewer=name, **said) for seat in (name, "")):
            opinions.create(reviewer=name, **said)
        Lease.objects.filter(pk=lease.pk).update(used=True, expires_at=None, note="")
    return serve_item(criterion, user)


def undo_opinion(criterion: Criterion, user: AbstractUser, shown_id: UUID | None, note: str) -> Lease:
    """Withdraw the opinion given before the item now on show, and lease its item again."""
    check_note(note)
    with lock_sample(criterion):
        shown = find_own_lease(criterion, user, shown_id) if shown_id else None
        lease = find_previous_lease(_own_leases(criterion, user), shown, note)
        opinions = lease.entry.second_opinions
        for own in opinions.filter(reviewer=user.get_username()):
            lease.note = own.note
            own.delete()
            opinions.get_or_create(reviewer="", defaults={"asker": own.asker})
        return renew_lease(lease)


def find_own_lease(criterion: Criterion, user: AbstractUser, lease_id: UUID) -> Lease:
    return find_among(_own_leases(criterion, user), lease_id)


def _own_leases(criterion: Criterion, user: AbstractUser) -> QuerySet[Lease]:
    asked = Exists(SecondOpinion.objects.filter(entry=OuterRef("entry")))
    leases = Lease.objects.filter(asked, sample__criterion=criterion, user_id=user.pk, comparison=None)
    return leases.filter(source=Label.Source.PICKED, queued=True).select_related("entry__item__text")
