"""A lane's side of the database. All of it runs in one thread, off the event loop."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import InterfaceError, InternalError, OperationalError
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.judges.providers import StopRun
from judging.models import Call, Judge, Run
from judging.runs.engine.jobs import Job, load_jobs
from judging.runs.engine.lane_leases import Lease, LeaseLostError
from judging.runs.engine.recording import record_jobs
from judging.runs.engine.scheduling import count_plannable, plan_items
from judging.runs.engine.states import lock_run, runs_of_lane, update_state, working_runs
from judging.runs.strategies import StrategyRunner
from judging.signals import run_stopped, send_on_commit
from judging.sql import list_columns

logger = logging.getLogger(__name__)

# The database is away or busy, which is no fault of any run.
OUTAGES = (OperationalError, InterfaceError, InternalError)

_AWAITED_WITHIN = timedelta(seconds=15)
_WINDOWS_READY = 3
_JOBS_READY = 16


@dataclass(frozen=True)
class Delivery:
    """What a lane has for one run."""

    finished: Sequence[Job] = ()
    losses: Sequence[float] = ()  # what was paid for calls that left no reply
    faults: Mapping[int, str] = field(default_factory=dict)  # by judge: its server's error, if that is the last word
    pause_reason: str = ""
    held: frozenset[int] = frozenset()  # the calls that it has taken up
    ready: int = 0  # how many of those have not been started


@dataclass(frozen=True)
class Supply:
    """What one run that has work gives a lane."""

    jobs: list[Job]
    allowance: float  # this lane's part of what is left under the cap
    judges: dict[int, Judge]  # A version is the same object for as long as nobody edits it.
    has_verdict: bool  # from this lane


@dataclass(frozen=True)
class Statement:
    supplies: dict[int, Supply]
    limits: Judge | None  # the judge's newest version


def explain(error: Exception) -> str:
    """Give the reason for pausing a run on this error."""
    if isinstance(error, StopRun | InputError):
        return str(error)
    logger.error("A run is paused by an unexpected error.", exc_info=error)
    message = _("Evalsite met an unexpected error (%(kind)s), which is in the log. Resume the run to try again.")
    return message % {"kind": type(error).__name__}


class LaneStore:
    """With `awaited_only`, it leaves alone the runs that no worker or command is asking for."""

    def __init__(self, lease: Lease, awaited_only: bool) -> None:
        self._lease = lease
        self._runners: dict[int, StrategyRunner] = {}
        self._versions: dict[int, Judge] = {}
        self._has_verdict: dict[int, bool] = {}
        self._stored: dict[int, Delivery] = {}  # by run: the last one
        self._runs = runs_of_lane(lease.name)
        if awaited_only:
            self._runs = self._runs.filter(awaited_at__gt=Now() - _AWAITED_WITHIN)

    def has_work(self) -> bool:
        return self._runs.all().exists()

    def exchange(self, deliveries: dict[int, Delivery], wants_more: bool) -> Statement:
        """Store what has finished and fetch what comes next. After an outage, it can be called with the same again."""
        for run_id, delivery in deliveries.items():
            last = self._stored.get(run_id, Delivery())
            if delivery is not last and (delivery.finished or delivery.losses or delivery.faults != last.faults):
                with self._pausing_on_error(run_id), self._changing(run_id) as run:
                    if run:
                        self._store(run, delivery)
                self._stored[run_id] = delivery
            if delivery.pause_reason:
                self._pause(run_id, delivery.pause_reason)
        if self._lease.age > 0.1:
            with self._lease.renewing():
                pass

        runs = list(self._runs.all()) if wants_more else []
        versions = self._read_versions()
        supplies = {}
        for run in runs:
            with self._pausing_on_error(run.pk):
                supplies[run.pk] = self._supply(run, versions, deliveries.get(run.pk, Delivery()))
        self._runners = {pk: runner for pk, runner in self._runners.items() if pk in supplies}
        self._has_verdict = {pk: known for pk, known in self._has_verdict.items() if pk in supplies}
        self._stored = {pk: last for pk, last in self._stored.items() if pk in supplies or pk in deliveries}
        return Statement(supplies, versions[-1] if versions else None)

    def pause_all(self, error: Exception) -> None:
        """For an error in the lane itself, which its next holder would meet again."""
        reason = explain(error)
        for run in self._runs.all():
            self._pause(run.pk, reason)

    def _store(self, run: Run, delivery: Delivery) -> None:
        record_jobs(run, self._find_runner(run), delivery.finished)
        run.calls_lost += len(delivery.losses)
        run.spent += sum(delivery.losses)
        answered = {str(job.judge.pk) for job in delivery.finished if not job.reused}
        run.faults = {judge: fault for judge, fault in run.faults.items() if judge not in answered}
        run.faults |= {str(judge): fault for judge, fault in delivery.faults.items()}

    def _read_versions(self) -> list[Judge]:
        read, columns = Judge.objects.filter(name=self._lease.name).order_by("version"), list_columns(Judge)
        for judge in read:
            known = self._versions.setdefault(judge.pk, judge)
            if any(getattr(known, column) != getattr(judge, column) for column in columns):
                self._versions[judge.pk] = judge
        return [self._versions[judge.pk] for judge in read]

    def _supply(self, run: Run, versions: list[Judge], delivery: Delivery) -> Supply:
        runner = self._find_runner(run)
        judges = {judge.pk: judge for judge in versions if judge in runner.judges}
        allowance = math.inf
        if run.spending_limit is not None:
            allowance = (run.spending_limit - run.spent) / len({judge.name for judge in runner.judges})

        if run.pk not in self._has_verdict:
            self._has_verdict[run.pk] = run.calls.filter(judge__in=judges, state=Call.State.DONE).exists()
        terms = (allowance, judges, self._has_verdict[run.pk])

        stock = max(_JOBS_READY, _WINDOWS_READY * versions[-1].concurrency)
        wanted = stock - delivery.ready
        if wanted < stock / 4:
            return Supply([], *terms)
        jobs = load_jobs(runner.run, judges, delivery.held, wanted)
        if len(jobs) < wanted and count_plannable(run, runner):
            with self._changing(run.pk) as current:
                if current and current.has_work:
                    plan_items(current, runner, stock)
            held = delivery.held | {job.call_id for job in jobs}
            jobs += load_jobs(runner.run, judges, held, wanted - len(jobs))
        return Supply(jobs, *terms)

    def _find_runner(self, run: Run) -> StrategyRunner:
        if run.pk not in self._runners:
            self._runners[run.pk] = StrategyRunner(run)
        return self._runners[run.pk]

    @contextmanager
    def _changing(self, run_id: int) -> Iterator[Run | None]:
        with self._lease.renewing():
            run = lock_run(run_id)
            yield run
            if run:
                update_state(run)
                run.save()

    @contextmanager
    def _pausing_on_error(self, run_id: int) -> Iterator[None]:
        """Trying again would only pay for the same calls again, and the lane's other runs can go on."""
        try:
            yield
        except (*OUTAGES, LeaseLostError):
            raise
        except Exception as error:
            if working_runs().filter(pk=run_id).exists():
                self._pause(run_id, explain(error))

    def _pause(self, run_id: int, reason: str) -> None:
        with self._lease.renewing():
            row = Run.objects.filter(pk=run_id)
            if row.filter(state=Run.State.RUNNING).update(state=Run.State.PAUSED, pause_reason=reason):
                send_on_commit(run_stopped, criterion_id=row.get().criterion_id)
