"""Keeping each run's report current without making a page wait for a large one."""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.db import IntegrityError
from django.utils import timezone
from pydantic import TypeAdapter

from calibration.models import Loan, Snapshot
from calibration.reports.allocation import adapt_allocation
from calibration.reports.building import Report, build_report
from calibration.reports.predictors import is_adjusted, list_other_runs
from judging.models import Run
from reviews.models import Sample
from reviews.sampling.samples import find_sample

# Up to this many items, a page works the report out itself.
INLINE_ITEMS = 5_000
# Raise it whenever a figure's meaning or the fields of a report change.
_FORMAT = "1"
_REPORTS = TypeAdapter(Report)
_CLAIM = timedelta(minutes=5)
# While labels keep arriving, a worker spends at most a quarter of its time on one report.
_REST_FACTOR = 3


@dataclass(frozen=True)
class Reading:
    report: Report | None  # None until a large run's first report is ready
    current: bool


def read_report(run: Run, *, wait: bool = False) -> Reading:
    """The run's report. Unless told to wait, return a large run's last one and leave the next to a worker."""
    stored = Snapshot.objects.filter(run=run).first()
    if stored and stored.stamp == _read_stamp(run):
        return Reading(open_snapshot(stored), True)
    if wait or run.concluded <= INLINE_ITEMS:
        return Reading(refresh_report(run), True)
    return Reading(open_snapshot(stored) if stored else None, False)


def open_snapshot(stored: Snapshot) -> Report | None:
    return _REPORTS.validate_json(stored.report) if stored.stamp.startswith(f"{_FORMAT} ") else None


def claim_outdated(run: Run) -> bool:
    """Say whether the report is out of date, and this worker is the one to renew it."""
    stored, _ = Snapshot.objects.defer("report").get_or_create(run=run)
    if stored.stamp == _read_stamp(run):
        return False
    now = timezone.now()
    return bool(Snapshot.objects.filter(run=run, rests_until__lte=now).update(rests_until=now + _CLAIM))


def refresh_report(run: Run) -> Report:
    started = time.monotonic()
    # Each part of the stamp is read before the data that it stands for, so a change meanwhile outdates the report.
    run = Run.objects.select_related("judge", "criterion__batch").get(pk=run.pk)
    sample = find_sample(run.criterion)
    stamp = _read_stamp(run)
    if sample:
        adapt_allocation(sample)
    report = build_report(run, sample, find_probe(run), Loan.objects.filter(run=run).first())
    snapshot = Snapshot(
        run=run,
        stamp=stamp,
        report=_REPORTS.dump_json(report).decode(),
        calibrated=report.calibrated,
        rests_until=timezone.now() + timedelta(seconds=_REST_FACTOR * (time.monotonic() - started)),
    )
    try:
        Snapshot.objects.bulk_create(
            [snapshot],
            update_conflicts=True,
            unique_fields=["run"],
            update_fields=["stamp", "report", "calibrated", "rests_until"],
        )
    except IntegrityError:
        raise Run.DoesNotExist from None
    return report


def find_probe(run: Run) -> Run | None:
    """The newest anchoring probe of the run's judge on the same criterion."""
    probes = Run.objects.filter(criterion=run.criterion_id, judge=run.judge_id, purpose=Run.Purpose.ANCHORING)
    return probes.filter(concluded__gt=0).first()


def _read_stamp(run: Run) -> str:
    sample = Sample.objects.filter(criterion=run.criterion_id).values_list("revision", "adaptive").first()
    loan = Loan.objects.filter(run=run).values_list("pk", flat=True).first()
    probe = find_probe(run)
    others = list(list_other_runs(run).values_list("pk", "revision")) if is_adjusted(run.criterion) else None
    batch = run.criterion.batch
    parts = [run.revision, sample, loan, probe and (probe.pk, probe.revision), others, batch.subject, batch.item_count]
    return f"{_FORMAT} {parts}"
