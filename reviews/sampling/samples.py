"""A criterion's sample: keeping it up with the runs, locking it, and its settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.models import Criterion, Run
from reviews.models import MAX_AUDIT, Entry, Sample
from reviews.sampling.drawing import count_wanted
from reviews.sampling.strata import join_outcomes

# Asked at each key press, where building it with the ORM would cost more than running it.
_RUNS_BEHIND = """
    SELECT r.id, r.revision FROM judging_run r LEFT JOIN reviews_bookmark b ON b.run_id = r.id
    WHERE r.criterion_id = %s AND r.purpose = %s AND r.revision <> coalesce(b.revision, -1)
    ORDER BY r.id
"""


def check_reviewable(criterion: Criterion) -> None:
    if criterion.spec.exact_match:
        raise InputError(_("Multiple-choice questions are scored against their right answers, so they take no labels."))


def catch_up(criterion: Criterion) -> Sample:
    """Join every outcome that has been written so far, a short transaction at a time."""
    _join_runs(criterion)
    return _get_sample(Sample.objects.all(), criterion)


def find_sample(criterion: Criterion) -> Sample | None:
    """The sample, caught up, or None where nobody labels."""
    return None if criterion.spec.exact_match else catch_up(criterion)


@contextmanager
def lock_sample(criterion: Criterion) -> Iterator[Sample]:
    """Catch up, then open a transaction in which nobody else draws, leases or labels in the criterion's sample."""
    _join_runs(criterion)
    with transaction.atomic():
        yield _take_lock(criterion)


def _take_lock(criterion: Criterion) -> Sample:
    return _get_sample(Sample.objects.select_for_update(no_key=True), criterion)


def _get_sample(samples: QuerySet[Sample], criterion: Criterion) -> Sample:
    try:
        return samples.get(criterion_id=criterion.pk)
    except Sample.DoesNotExist:
        if not Criterion.objects.filter(pk=criterion.pk).exists():
            raise NotFoundError(_("The batch has been deleted.")) from None
        return samples.get_or_create(criterion_id=criterion.pk)[0]


def _join_runs(criterion: Criterion) -> None:
    if criterion.spec.exact_match:
        return
    with connection.cursor() as cursor:
        cursor.execute(_RUNS_BEHIND, [criterion.pk, Run.Purpose.EVALUATION.value])
        behind = cursor.fetchall()
    for run_id, revision in behind:
        done = False
        while not done:
            with transaction.atomic():
                done = join_outcomes(_take_lock(criterion), criterion, run_id, revision)


def set_audit_size(criterion: Criterion, size: int) -> None:
    """Set how many of the items that the judge settled go to people. Items already drawn stay drawn."""
    if not 0 <= size <= MAX_AUDIT:
        raise InputError(_("The audit size must be from 0 to %(most)s.") % {"most": f"{MAX_AUDIT:,}"})
    Sample.objects.filter(pk=catch_up(criterion).pk).update(audit_size=size, revision=F("revision") + 1)


def set_overlap(criterion: Criterion, percent: int, reviewers: int) -> None:
    """Send a share of the drawn items, those already labelled too, to two or three people."""
    if not 0 <= percent <= 100 or reviewers not in (2, 3):
        raise InputError(_("A share of 0 to 100 percent of the items can go to 2 or 3 people."))
    with lock_sample(criterion) as sample:
        if (percent, reviewers) != (sample.overlap_percent, sample.overlap_reviewers):
            sample.overlap_percent, sample.overlap_reviewers = percent, reviewers
            sample.save(update_fields=["overlap_percent", "overlap_reviewers"])
            wanted = count_wanted(sample)
            Entry.objects.filter(sample=sample, wanted__gt=0).exclude(wanted=wanted).update(wanted=wanted)
