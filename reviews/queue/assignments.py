"""Who may label, and who may adjudicate, in which batch. Admins may do both everywhere."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.contrib.auth.models import AbstractUser
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_noop

from judging.access import MANAGE, REVIEW
from judging.models import Batch, Criterion
from judging.signals import log_change
from reviews.models import Assignment


@dataclass(frozen=True)
class Rights:
    labels: bool
    adjudicates: bool


def read_rights(user: AbstractUser, batch: Batch) -> Rights:
    """An unassigned reviewer may label in the batches that have nobody assigned."""
    if not user.has_perm(REVIEW) or batch.spec.exact_match:
        return Rights(labels=False, adjudicates=False)
    if user.has_perm(MANAGE):
        return Rights(labels=True, adjudicates=True)
    assignments = list(Assignment.objects.filter(Q(user_id=user.pk) | Q(batch=batch)))
    own = [each for each in assignments if (each.user_id, each.batch_id) == (user.pk, batch.pk)]
    return Rights(labels=bool(own or not assignments), adjudicates=any(each.adjudicates for each in own))


def open_criteria(user: AbstractUser) -> list[tuple[Criterion, Rights]]:
    """The criteria whose queues are open to this person, newest batch first."""
    criteria = Criterion.objects.filter(batch__ready=True).select_related("batch").order_by("-batch_id", "pk")
    return [(criterion, rights) for criterion in criteria if (rights := read_rights(user, criterion.batch)).labels]


def assign_reviewers(batch: Batch, adjudicates: Mapping[int, bool]) -> None:
    """Replace the batch's assignments. The keys are accounts' ids."""
    with transaction.atomic():
        batch.assignments.exclude(user_id__in=adjudicates).delete()
        for user_id, flag in adjudicates.items():
            batch.assignments.update_or_create(user_id=user_id, defaults={"adjudicates": flag})
        log_change(gettext_noop("Assigned reviewers"), batch)
