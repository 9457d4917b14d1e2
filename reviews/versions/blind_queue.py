"""A comparison's queue. It shows a changed prompt's two answers to one person in turn, and never says which is new."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.db.models import QuerySet
from django.utils import timezone

from judging.batches.lookups import not_archived
from reviews.labels.choices import check_note, shuffle_order
from reviews.models import Comparison, ComparisonEntry, Label, Lease, Sample
from reviews.queue.assignments import read_rights
from reviews.queue.leases import LEASE_TIME, find_among, find_previous_lease, is_goal_due, store_choice, withdraw_choice
from reviews.signals import comparison_due, goal_due
from reviews.versions.changed_prompts import draw_prompts, enter_lacking, list_awaited, lock_comparison


@dataclass(frozen=True)
class Backlog:
    """Counts of prompts."""

    comparison: Comparison
    awaited: int  # drawn, and waiting for a label
    undrawn: int

    @property
    def is_open(self) -> bool:
        return bool(self.awaited or (self.undrawn and self.comparison.goal == Sample.Goal.OPEN))


def list_comparisons() -> QuerySet[Comparison]:
    found = Comparison.objects.filter(criterion__batch__ready=True, baseline__batch__ready=True)
    return found.select_related("criterion__batch", "baseline__batch")


def may_label(user: AbstractUser, comparison: Comparison) -> bool:
    return all(read_rights(user, each.batch).labels for each in (comparison.criterion, comparison.baseline))


def read_backlog(comparison: Comparison) -> Backlog:
    undrawn = sum(size - drawn for size, drawn in comparison.strata.values())
    return Backlog(comparison, len(list_awaited(comparison)), undrawn)


def list_open_queues(user: AbstractUser) -> list[Backlog]:
    """Those that wait for their goal, and that this person may label in."""
    waiting = list_comparisons().filter(not_archived("criterion__"), goal=Sample.Goal.OPEN)
    backlogs = (read_backlog(comparison) for comparison in waiting if may_label(user, comparison))
    return [backlog for backlog in backlogs if backlog.is_open]


def serve_answer(comparison: Comparison, user: AbstractUser) -> Lease | None:
    """Until it is labelled, the same answer comes back."""
    with lock_comparison(comparison) as samples:
        return _lease_next(comparison, samples, user)


def save_answer(comparison: Comparison, user: AbstractUser, lease_id: UUID, choice: str, note: str) -> Lease | None:
    """Save a choice and return the next lease. Sending it again adds nothing."""
    with lock_comparison(comparison) as samples:
        lease = find_own_lease(comparison, user, lease_id)
        sample = samples[lease.sample.criterion_id]
        store_choice(sample.criterion, sample, user, lease, choice, note)
        half_done = (each for each in list_awaited(comparison) if lease.entry.item_id in (each.new_id, each.old_id))
        following = _lease_next(comparison, samples, user, own) if (own := next(half_done, None)) else None
    if is_goal_due(sample, lease):
        goal_due.send_robust(None, criterion_id=sample.criterion_id)
    if own:
        return following
    comparison_due.send_robust(None, comparison_id=comparison.pk)
    return serve_answer(comparison, user)


def undo_answer(comparison: Comparison, user: AbstractUser, shown_id: UUID | None, note: str) -> Lease:
    """Withdraw the label given before the answer now on show, and lease its answer again."""
    check_note(note)
    with lock_comparison(comparison) as samples:
        shown = find_own_lease(comparison, user, shown_id) if shown_id else None
        lease = find_previous_lease(_own_leases(comparison, user), shown, note)
        sample = samples[lease.sample.criterion_id]
        withdraw_choice(sample.criterion, sample, user, lease)
    comparison_due.send_robust(None, comparison_id=comparison.pk)
    return lease


def _own_leases(comparison: Comparison, user: AbstractUser) -> QuerySet[Lease]:
    leases = Lease.objects.filter(comparison=comparison, user_id=user.pk)
    return leases.select_related("entry__item__text", "sample__criterion__batch")


def find_own_lease(comparison: Comparison, user: AbstractUser, lease_id: UUID) -> Lease:
    return find_among(_own_leases(comparison, user), lease_id)


def _lease_next(
    comparison: Comparison, samples: dict[int, Sample], user: AbstractUser, begun: ComparisonEntry | None = None
) -> Lease | None:
    now = timezone.now()
    live = Lease.objects.filter(sample__in=samples.values(), expires_at__gt=now)
    own = _own_leases(comparison, user).filter(pk__in=live, entry__labelled=False).order_by("created_at")
    if lease := own.first():
        Lease.objects.filter(pk=lease.pk).update(expires_at=now + LEASE_TIME)
        return lease
    held = set(live.exclude(user_id=user.pk).values_list("entry__item", flat=True))
    free = [each for each in list_awaited(comparison) if held.isdisjoint((each.new_id, each.old_id))]
    chosen = [each for each in free if each == begun] or free
    if not chosen and comparison.goal == Sample.Goal.OPEN:
        chosen = draw_prompts(comparison, 1)
    if not chosen:
        return None
    entry = enter_lacking(comparison, samples, chosen[0])[0]
    return entry.leases.create(
        sample=entry.sample,
        comparison=comparison,
        user_id=user.pk,
        order=shuffle_order(entry.item.size),
        source=Label.Source.PICKED,
        queued=True,
        expires_at=now + LEASE_TIME,
    )
