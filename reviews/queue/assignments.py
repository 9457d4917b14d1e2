"""Who may label, and who may adjudicate, in which batch. Admins may do both everywhere."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from django.contrib.auth.models import AbstractUser
from django.db import transaction
from django.utils.translation import gettext_noop

from judging.access import MANAGE, REVIEW
from judging.batches.lookups import not_archived
from judging.models import Batch, Criterion
from judging.signals import log_change
from judging.sql import select
from reviews.models import Assignment, Label


@dataclass(frozen=True)
class Rights:
    labels: bool
    adjudicates: bool

    @property
    def any(self) -> bool:
        return self.labels or self.adjudicates

    def allow(self, source: str) -> bool:
        return self.adjudicates if source == Label.Source.RULING else self.labels


LABELS, BOTH, ADJUDICATES = Rights(True, False), Rights(True, True), Rights(False, True)


def read_rights(user: AbstractUser, batch: Batch) -> Rights:
    assignments = select(Assignment, "WHERE user_id = %s OR batch_id = %s", user.pk, batch.pk)
    return _choose_rights(user, batch, assignments)


def open_criteria(user: AbstractUser) -> list[tuple[Criterion, Rights]]:
    """The criteria whose queues are open to this person, newest batch first. Archived batches are left out."""
    criteria = (
        Criterion.objects.filter(not_archived(), batch__ready=True).select_related("batch").order_by("-batch_id", "pk")
    )
    by_batch, elsewhere = defaultdict(list), []
    for assignment in Assignment.objects.all():
        by_batch[assignment.batch_id].append(assignment)
        if assignment.user_id == user.pk and assignment.labels:
            elsewhere = [assignment]  # One is enough to show that the person is assigned to label.
    found = ((each, _choose_rights(user, each.batch, by_batch[each.batch_id] + elsewhere)) for each in criteria)
    return [(each, rights) for each, rights in found if rights.any]


def _choose_rights(user: AbstractUser, batch: Batch, assignments: Iterable[Assignment]) -> Rights:
    """A reviewer who is assigned to label nowhere may label in the batches that nobody is assigned to label."""
    if not user.has_perm(REVIEW) or batch.spec.exact_match:
        return Rights(labels=False, adjudicates=False)
    if user.has_perm(MANAGE):
        return BOTH
    concerning = [each for each in assignments if each.user_id == user.pk or each.batch_id == batch.pk]
    for each in concerning:
        if (each.user_id, each.batch_id) == (user.pk, batch.pk):
            return Rights(each.labels, each.adjudicates)
    return Rights(labels=not any(each.labels for each in concerning), adjudicates=False)


def assign_reviewers(batch: Batch, parts: Mapping[int, Rights]) -> None:
    """Replace the batch's assignments. The keys are accounts' ids."""
    with transaction.atomic():
        batch.assignments.exclude(user_id__in=parts).delete()
        for user_id, rights in parts.items():
            batch.assignments.update_or_create(user_id=user_id, defaults=asdict(rights))
        log_change(gettext_noop("Assigned reviewers"), batch)
