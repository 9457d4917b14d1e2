"""A criterion's sample: keeping it up with the runs, locking it, and its settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.kinds import Kind
from judging.models import Criterion, Run
from reviews.drawing import count_wanted
from reviews.models import MAX_AUDIT, Entry, Sample
from reviews.strata import join_outcomes


@contextmanager
def lock_sample(sample_id: int) -> Iterator[Sample]:
    """Open a transaction in which nobody else draws, leases or labels in this sample."""
    with transaction.atomic():
        try:
            sample = Sample.objects.select_for_update(no_key=True).get(pk=sample_id)
        except Sample.DoesNotExist:
            raise NotFoundError(_("The batch has been deleted.")) from None
        yield sample


def check_reviewable(criterion: Criterion) -> None:
    if criterion.batch.kind == Kind.CHOICE:
        raise InputError(_("Multiple-choice questions are scored against their right answers, so they take no labels."))


def catch_up(criterion: Criterion) -> Sample:
    """Join every outcome that has been written so far, a short transaction at a time."""
    sample = Sample.objects.get_or_create(criterion=criterion)[0]
    if criterion.batch.kind == Kind.CHOICE:
        return sample
    runs = Run.objects.filter(criterion=criterion, purpose=Run.Purpose.EVALUATION).order_by("pk")
    for run_id, revision, joined in runs.values_list("pk", "revision", "bookmark__revision"):
        done = revision == joined
        while not done:
            with lock_sample(sample.pk) as sample:
                done = join_outcomes(sample, criterion.batch, run_id, revision)
    return sample


def set_audit_size(criterion: Criterion, size: int) -> None:
    """Set how many of the items that the judge settled go to people. Items already drawn stay drawn."""
    if not 0 <= size <= MAX_AUDIT:
        raise InputError(_("The audit size must be from 0 to %(most)s.") % {"most": f"{MAX_AUDIT:,}"})
    Sample.objects.filter(pk=catch_up(criterion).pk).update(audit_size=size, revision=F("revision") + 1)


def set_overlap(criterion: Criterion, percent: int, reviewers: int) -> None:
    """Send a share of the drawn items, those already labelled too, to two or three people."""
    if not 0 <= percent <= 100 or reviewers not in (2, 3):
        raise InputError(_("A share of 0 to 100 percent of the items can go to 2 or 3 people."))
    with lock_sample(catch_up(criterion).pk) as sample:
        if (percent, reviewers) != (sample.overlap_percent, sample.overlap_reviewers):
            sample.overlap_percent, sample.overlap_reviewers = percent, reviewers
            sample.save(update_fields=["overlap_percent", "overlap_reviewers"])
            wanted = count_wanted(sample)
            Entry.objects.filter(sample=sample, drawn=True).exclude(wanted=wanted).update(wanted=wanted)
