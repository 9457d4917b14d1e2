"""Storing what follows from a report: a borrowed calibration, the queue's allocation, the goal and the alerts.

Reading a report changes none of these. They follow at once when a run stops or labels are imported, and otherwise
when a worker finds that the run's stamp has changed.
"""

import logging
import time
from collections import Counter
from datetime import timedelta

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils import timezone

from calibration.alerts.faults import list_tested
from calibration.alerts.lifecycle import Trial, sync_alerts
from calibration.goals.settling import check_goal
from calibration.models import Snapshot
from calibration.reports.allocation import adapt_allocation
from calibration.reports.borrowing import borrow_if_alike
from calibration.reports.cache import INLINE_ITEMS, read_stamps
from calibration.results.assessment import assess
from calibration.versions.drop_goals import check_drop_goal, list_unchecked
from judging.errors import InputError
from judging.models import Criterion, Run
from judging.runs.progress import read_progress
from judging.runs.starting import visible_runs
from reviews.models import Sample
from reviews.sampling.samples import find_sample

logger = logging.getLogger(__name__)

_CLAIM = timedelta(minutes=5)
# While labels keep arriving, a worker spends at most a quarter of its time on one report.
_REST_FACTOR = 3
# A report takes its time from the calls in the same process. So one on a run at work gets a tenth, and none if the
# run's end is about to outdate it.
_RACING_REST_FACTOR = 9
_SOON_SECONDS = 30
_REPORTABLE = Q(purpose=Run.Purpose.EVALUATION, concluded__gt=0)


def update_criterion(criterion_id: int) -> None:
    """Update the small runs, and let every run of the same judges borrow. The rest is left to a worker."""
    runs = _reportable_runs().filter(criterion=criterion_id)
    for sample in Sample.objects.filter(criterion=criterion_id):
        adapt_allocation(sample)
    for run in _reportable_runs().filter(judge__in=runs.values("judge"), loan=None).exclude(snapshot__calibrated=True):
        borrow_if_alike(run)
    for judge in set(runs.values_list("judge__name", flat=True)):
        if not runs.filter(judge__name=judge, concluded__gt=INLINE_ITEMS).exists():
            _update_alerts(criterion_id, judge)
    for criterion in Criterion.objects.filter(pk=criterion_id, batch__ready=True, goal__isnull=False):
        check_goal(criterion)
    for comparison in list_unchecked(criterion_id):
        check_drop_goal(comparison)


def update_small_goal(criterion_id: int) -> None:
    """A reviewer waits for this, so a large batch's goal is left to a worker."""
    for criterion in Criterion.objects.filter(pk=criterion_id, batch__item_count__lte=INLINE_ITEMS):
        check_goal(criterion)


def update_outdated_runs() -> None:
    for run_id, stamp in _find_outdated().items():
        try:
            _update_run(_reportable_runs().get(pk=run_id), stamp)
        except (ObjectDoesNotExist, IntegrityError):
            continue  # its batch has been deleted
        except Exception:
            logger.exception("The report on run %s could not be made.", run_id)


def update_drop_goals() -> None:
    for comparison in list_unchecked():
        try:
            check_drop_goal(comparison)
        except (ObjectDoesNotExist, InputError):
            continue  # one of its batches has been deleted


def _update_alerts(criterion_id: int, judge_name: str) -> None:
    trials = []
    for run in _reportable_runs().filter(criterion=criterion_id, judge__name=judge_name):
        found = assess(run.criterion, run, wait=True)
        trials.append(Trial(run, found.findings, list_tested(found.report), found.report.judged - found.report.failed))
    if trials:
        sync_alerts(trials)


def _reportable_runs() -> QuerySet[Run]:
    return visible_runs().filter(_REPORTABLE).order_by("pk")


def _find_outdated() -> dict[int, str]:
    """A run is due when its report is outdated, when a run of its judge ends or is calibrated, and once a day.

    This takes two queries, however many runs there are.
    """
    runs = visible_runs().annotate(reportable=_REPORTABLE).order_by("pk")
    columns = ("pk", "judge__name", "reportable", "snapshot__alerts_stamp", "state", "snapshot__calibrated")
    rows, stamps, today = list(runs.values_list(*columns)), read_stamps(visible_runs()), timezone.localdate()
    ended = Counter(judge for _pk, judge, *_rest, state, _calibrated in rows if state != Run.State.RUNNING)
    calibrated = Counter(judge for _pk, judge, *_rest, has_labels in rows if has_labels)
    return {
        pk: stamp
        for pk, judge, reportable, stored, *_rest in rows
        if reportable and stored != (stamp := f"{stamps.get(pk)} {ended[judge]} {calibrated[judge]} {today}")
    }


def _update_run(run: Run, stamp: str) -> None:
    racing = run.has_work and not run.live
    if racing and (read_progress(run).seconds_left or _SOON_SECONDS) < _SOON_SECONDS:
        return
    Snapshot.objects.bulk_create([Snapshot(run=run)], ignore_conflicts=True)
    started, now, row = time.monotonic(), timezone.now(), Snapshot.objects.filter(run=run)
    if not row.filter(rests_until__lte=now).update(rests_until=now + _CLAIM):
        return  # another worker has it, or had it a moment ago
    check_goal(run.criterion)
    borrow_if_alike(run)
    _update_alerts(run.criterion_id, run.judge.name)
    if sample := find_sample(run.criterion):
        adapt_allocation(sample)
    rest = timedelta(seconds=(_RACING_REST_FACTOR if racing else _REST_FACTOR) * (time.monotonic() - started))
    row.update(alerts_stamp=stamp, rests_until=timezone.now() + rest)
