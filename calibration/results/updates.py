"""Storing what follows from a report: a borrowed calibration, the queue's allocation, the goal and the alerts.

Reading a report changes none of these. They follow at once when a run stops or labels are imported, and otherwise
when a worker finds that the run's stamp has changed.
"""

import logging
import time
from collections import Counter, deque
from datetime import timedelta
from functools import partial
from itertools import groupby
from operator import itemgetter

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from calibration.alerts.faults import list_tested
from calibration.alerts.lasting import sync_period_alerts
from calibration.alerts.lifecycle import Trial, sync_alerts
from calibration.goals.settling import check_goal
from calibration.models import Snapshot
from calibration.reports.allocation import adapt_allocation
from calibration.reports.borrowing import borrow_if_alike
from calibration.reports.cache import INLINE_ITEMS, read_stamps
from calibration.reports.predecessors import list_successors
from calibration.results.assessment import assess
from calibration.results.probes import read_probes
from calibration.stats.rate_drops import PERIODS_KEPT
from calibration.versions.comparison_goals import check_comparison_goal, list_unchecked
from judging.errors import InputError
from judging.kinds.orders import stable_key
from judging.models import Criterion, Run
from judging.runs.engine.states import attended_runs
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
_BY_TIME = ("criterion__batch__starts_on", "criterion__batch__pk", "pk")


def update_criterion(criterion_id: int) -> None:
    """Update the small runs, and let every run of the same judges borrow. The rest is left to a worker."""
    runs = _reportable_runs().filter(criterion=criterion_id)
    for sample in Sample.objects.filter(criterion=criterion_id):
        adapt_allocation(sample)
    borrowers = _reportable_runs().filter(judge__in=runs.values("judge"), loan=None, criterion__batch__starts_on=None)
    for run in borrowers.exclude(snapshot__calibrated=True):
        borrow_if_alike(run)
    _update_small_runs(runs)
    probes = visible_runs().filter(criterion=criterion_id, purpose__in=Run.PROBING)
    for judge in set(probes.exclude(judge__name__in=runs.values("judge__name")).values_list("judge__name", flat=True)):
        _update_alerts(criterion_id, judge)
    for criterion in Criterion.objects.filter(pk=criterion_id, batch__ready=True):
        if criterion.batch.series_id:
            _update_successors(criterion)
    for criterion in Criterion.objects.filter(pk=criterion_id, batch__ready=True, goal__isnull=False):
        check_goal(criterion)
    for comparison in list_unchecked(criterion_id):
        check_comparison_goal(comparison)


def _update_small_runs(runs: QuerySet[Run]) -> None:
    """All are of one criterion."""
    for run in runs.filter(criterion__batch__starts_on__isnull=False, concluded__lte=INLINE_ITEMS):
        borrow_if_alike(run)
    for criterion_id, judge in set(runs.values_list("criterion", "judge__name")):
        if not runs.filter(judge__name=judge, concluded__gt=INLINE_ITEMS).exists():
            _update_alerts(criterion_id, judge)


def _update_successors(criterion: Criterion) -> None:
    """Later batches rest on this one. While a worker is judging more of the series, its sweep sees to them."""
    later = _reportable_runs().filter(
        criterion.same_name_in_runs(), criterion__batch__in=list_successors(criterion.batch)
    )
    if not attended_runs().filter(criterion__batch__series=criterion.batch.series_id).exists():
        for pk in dict.fromkeys(later.order_by(*_BY_TIME).values_list("criterion", flat=True)):
            _update_small_runs(_reportable_runs().filter(criterion=pk))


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


def update_comparison_goals() -> None:
    for comparison in list_unchecked():
        try:
            check_comparison_goal(comparison)
        except (ObjectDoesNotExist, InputError):
            continue  # one of its batches has been deleted


def _update_alerts(criterion_id: int, judge_name: str) -> None:
    if not (trials := _list_trials(criterion_id, judge_name)):
        return
    if trials[0].run.criterion.batch.is_period:
        sync_period_alerts(trials, partial(_list_trials, judge_name=judge_name, falls=False))
    else:
        sync_alerts(trials)


def _list_trials(criterion_id: int, judge_name: str, *, falls: bool = True) -> list[Trial]:
    trials = []
    for run in _reportable_runs().filter(criterion=criterion_id, judge__name=judge_name):
        found = assess(run.criterion, run, wait=True, falls=falls)
        trials.append(Trial(run, found.findings, list_tested(found.report), found.report.judged - found.report.failed))
    # A version's probes are in the reports on its runs, and speak for themselves where it has none.
    alone = visible_runs().filter(criterion=criterion_id, judge__name=judge_name)
    for each in read_probes(alone.exclude(judge__in=[trial.run.judge_id for trial in trials])):
        findings, tested = [each.finding] if each.finding else [], {each.kind.value} if each.is_enough else set()
        trials.append(Trial(each.run, findings, tested, each.result.items))
    return sorted(trials, key=lambda trial: trial.run.pk)


def _reportable_runs() -> QuerySet[Run]:
    return visible_runs().filter(_REPORTABLE).order_by("pk")


def _find_outdated() -> dict[int, str]:
    """A run is due when its report is outdated, when a run of its judge ends or is calibrated, and once a day.

    In a series, it is also due when a batch just before it changes, and for a stream's period that is the only
    other cause. This takes three queries, however many runs there are.
    """
    oldest_first = F("criterion__batch__starts_on").asc(nulls_first=True), "pk"  # A fall is its first period's.
    runs, (pasts, periods) = visible_runs().annotate(reportable=_REPORTABLE).order_by(*oldest_first), _stamp_pasts()
    columns = ("pk", "judge__name", "reportable", "snapshot__alerts_stamp", "state", "snapshot__calibrated")
    rows, stamps, today = list(runs.values_list(*columns)), read_stamps(visible_runs()), timezone.localdate()
    ended = Counter(judge for _pk, judge, *_rest, state, _calibrated in rows if state != Run.State.RUNNING)
    calibrated = Counter(judge for _pk, judge, *_rest, has_labels in rows if has_labels)
    outdated = {}
    for pk, judge, reportable, stored, *_rest in rows:
        others = "" if pk in periods else f" {ended[judge]} {calibrated[judge]} {today}"
        if reportable and stored != (stamp := f"{stamps.get(pk)}{others}{pasts.get(pk, '')}"):
            outdated[pk] = stamp
    return outdated


def _stamp_pasts() -> tuple[dict[int, str], set[int]]:
    """By run in a series, a number for the state of its batch and those before it; and the runs of periods."""
    columns = ("pk", "criterion__batch__starts_on", "state", "revision", "criterion__sample__revision")
    runs = visible_runs().filter(criterion__batch__series__isnull=False).order_by("criterion__batch__series", *_BY_TIME)
    rows = runs.values_list("criterion__batch__series", "criterion__batch", *columns, "criterion__batch__live")
    pasts, periods = dict[int, str](), set[int]()
    for _series, of_series in groupby(rows, itemgetter(0)):
        window: deque[int] = deque(maxlen=PERIODS_KEPT + 1)
        for _batch, group in groupby(of_series, itemgetter(1)):
            window.append(stable_key(of_batch := list(group)))
            pasts |= {row[2]: f" {sum(window)}" for row in of_batch}
            periods |= {row[2] for row in of_batch if row[3]}
    return pasts, periods


def _update_run(run: Run, stamp: str) -> None:
    if run.has_work and run.covers_period and run.criterion.batch.is_over and run.total <= INLINE_ITEMS:
        return  # It is about to end, and until then a page works its report out.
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
