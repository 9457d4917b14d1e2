"""A criterion's sample: keeping it up with the runs, locking it, and its settings."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.models import Batch, Criterion, Run
from judging.sql import execute, fetch, select, slots
from reviews.models import MAX_AUDIT, Sample
from reviews.sampling.drawing import spell_wanted
from reviews.sampling.strata import join_outcomes

_RUNS_BEHIND = """
    SELECT r.criterion_id, r.id, r.revision FROM judging_run r LEFT JOIN reviews_bookmark b ON b.run_id = r.id
    WHERE r.criterion_id IN {criteria} AND r.purpose = 'evaluation' AND r.revision <> coalesce(b.revision, -1)
"""
_CAUGHT_UP = f"WHERE criterion_id = %s AND NOT EXISTS ({_RUNS_BEHIND.format(criteria='(%s)')})"


def check_reviewable(criterion: Criterion) -> None:
    if criterion.spec.exact_match:
        raise InputError(_("Multiple-choice questions are scored against their right answers, so they take no labels."))


def catch_up(criterion: Criterion) -> Sample:
    join_runs([criterion])
    return _get_sample(criterion)


def find_sample(criterion: Criterion) -> Sample | None:
    """The sample, caught up, or None where nobody labels."""
    return None if criterion.spec.exact_match else catch_up(criterion)


@contextmanager
def lock_sample(criterion: Criterion) -> Iterator[Sample]:
    """Catch up, then open a transaction in which nobody else draws, leases or labels in the criterion's sample."""
    with transaction.atomic():
        # Mostly there is nothing to join, and one query finds that out and takes the lock.
        for sample in select(Sample, _CAUGHT_UP + _spell_lock(), criterion.pk, criterion.pk):
            yield sample
            return
    join_runs([criterion])
    with transaction.atomic():
        yield _take_lock(criterion)


@contextmanager
def lock_samples(criteria: Iterable[Criterion]) -> Iterator[list[Sample]]:
    """`lock_sample` for each, oldest first, so that two callers cannot wait for each other. Each has its criterion."""
    ordered = sorted(set(criteria), key=lambda criterion: criterion.pk)
    join_runs(ordered)
    with ExitStack() as stack:
        samples = [stack.enter_context(lock_sample(criterion)) for criterion in ordered]
        for sample, criterion in zip(samples, ordered, strict=True):
            sample.criterion = criterion
        yield samples


def list_judged_criteria(batch: Batch) -> list[Criterion]:
    """The current criteria that have a run, and so a queue. They are labelled together."""
    runs = Run.objects.filter(criterion=OuterRef("pk"), purpose=Run.Purpose.EVALUATION)
    return list(batch.criteria.filter(Exists(runs), archived=False))


def _take_lock(criterion: Criterion) -> Sample:
    return _get_sample(criterion, _spell_lock())


def _spell_lock() -> str:
    return " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""


def _get_sample(criterion: Criterion, lock: str = "") -> Sample:
    while not (found := select(Sample, f"WHERE criterion_id = %s{lock}", criterion.pk)):
        if not (batch := Batch.objects.filter(criteria=criterion.pk).first()):
            raise NotFoundError(_("The batch has been deleted."))
        Sample.objects.get_or_create(criterion_id=criterion.pk, defaults=_size_for_period(batch))
    return found[0]


def _size_for_period(batch: Batch) -> dict[str, int]:
    if not (batch.is_period and batch.series):
        return {}
    return {"audit_size": batch.series.labels, "planned": max(1, batch.series.labels)}


def fix_period_samples(period: Batch) -> None:
    """It has closed, and asks for the stream's number of labels whatever the period before it asked for."""
    for criterion in period.criteria.all():
        Sample.objects.filter(criterion=criterion).update(**_size_for_period(period), revision=F("revision") + 1)


def join_runs(criteria: Sequence[Criterion]) -> None:
    """Join every outcome that has been written so far, a short transaction at a time."""
    if not (by_id := {criterion.pk: criterion for criterion in criteria if not criterion.spec.exact_match}):
        return
    for criterion_id, run_id, revision in fetch(_RUNS_BEHIND.format(criteria=slots(by_id)) + "ORDER BY r.id", *by_id):
        criterion = by_id[criterion_id]
        for piece in count(1):
            with transaction.atomic():
                if join_outcomes(_take_lock(criterion), criterion, run_id, revision):
                    break
            if connection.vendor == "sqlite" and piece % 4 == 0:
                time.sleep(0.11)  # SQLite has no queue: a waiting writer tries again every tenth of a second.


def set_audit_size(criterion: Criterion, size: int, planned: int | None = None) -> None:
    """Set how many of the items that the judge settled go to people. Items already drawn stay drawn.

    Until the first label, this also plans the gate's easiest look: at `planned` labels, or else at `size`.
    """
    if not 0 <= size <= MAX_AUDIT:
        raise InputError(_("The audit size must be from 0 to %(most)s.") % {"most": f"{MAX_AUDIT:,}"})
    with lock_sample(criterion) as sample:
        if (planned or size != sample.audit_size) and not sample.entries.filter(labelled=True).exists():
            sample.planned = planned or size or sample.planned
        sample.audit_size, sample.revision = size, sample.revision + 1
        sample.save(update_fields=["audit_size", "planned", "revision"])


def set_overlap(criterion: Criterion, percent: int, reviewers: int) -> None:
    """Send a share of the drawn items, those already labelled too, to two or three people."""
    if not 0 <= percent <= 100 or reviewers not in (2, 3):
        raise InputError(_("A share of 0 to 100 percent of the items can go to 2 or 3 people."))
    with lock_sample(criterion) as sample:
        if (percent, reviewers) != (sample.overlap_percent, sample.overlap_reviewers):
            sample.overlap_percent, sample.overlap_reviewers = percent, reviewers
            sample.save(update_fields=["overlap_percent", "overlap_reviewers"])
            wanted = spell_wanted(sample)
            execute(
                f"UPDATE reviews_entry SET wanted = {wanted} WHERE sample_id = %s AND wanted NOT IN (0, {wanted})",
                sample.pk,
            )
