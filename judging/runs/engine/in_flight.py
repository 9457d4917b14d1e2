"""The calls that a lane has in memory: ready to start, started, and finished but not yet stored."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from judging.judges.providers import Response
from judging.runs.engine.database_sync import Delivery, Statement, explain
from judging.runs.engine.jobs import Job

# A killed process loses what is started or unstored, and that is never more than this many windows.
_WINDOWS_AT_RISK = 4


@dataclass
class _Share:
    """One run's part of the window."""

    ready: deque[Job] = field(default_factory=deque)
    started: int = 0
    finished: list[Job] = field(default_factory=list)
    held: set[int] = field(default_factory=set)
    open: bool = True
    pause_reason: str = ""
    allowance: float = math.inf
    dearest: float | None = None

    def can_start(self) -> bool:
        """Under a cap, count each started call as the dearest so far. Until one is known, go one at a time."""
        if not self.ready or self.allowance == math.inf:
            return bool(self.ready)
        if self.dearest is None:
            return not self.started and self.allowance > 0
        return self.started * self.dearest < self.allowance


class Window:
    def __init__(self, ask: Callable[[Job], Awaitable[Response]]) -> None:
        self.worth_storing = asyncio.Event()
        self._ask = ask
        self._size = 0
        self._shares: dict[int, _Share] = {}
        self._tasks: dict[Job, asyncio.Task[None]] = {}
        self._unstored = 0
        # For each request that is held, the first job that needs it and then those that wait to reuse its reply.
        self._twins: dict[str, list[Job]] = {}

    @property
    def empty(self) -> bool:
        return not self._shares

    def deliver(self) -> dict[int, Delivery]:
        self.worth_storing.clear()
        return {
            run_id: Delivery(share.finished.copy(), share.pause_reason, frozenset(share.held), len(share.ready))
            for run_id, share in self._shares.items()
        }

    def accept(self, stored: dict[int, Delivery], statement: Statement) -> None:
        """Forget what has been stored, and take up what the runs have supplied."""
        for run_id, delivery in stored.items():
            share = self._shares[run_id]
            del share.finished[: len(delivery.finished)]
            self._unstored -= len(delivery.finished)
            for job in delivery.finished:
                self._let_go(job)
            if delivery.pause_reason:
                share.pause_reason = ""
        for run_id, supply in statement.supplies.items():
            share = self._shares.setdefault(run_id, _Share())
            share.open = not share.pause_reason
            share.allowance = supply.allowance - sum(job.cost for job in share.finished)
            for job in supply.jobs:
                self._take_up(share, job)
        for run_id, share in list(self._shares.items()):
            if run_id not in statement.supplies or not share.open:
                self._close(share)
                if not (share.held or share.pause_reason):
                    del self._shares[run_id]
        self._size = statement.limits.concurrency if statement.limits else 0
        self._fill()

    def close(self) -> None:
        for share in self._shares.values():
            self._close(share)

    async def abort(self) -> None:
        """Give up on the calls in flight too. They stay pending in the database."""
        self.close()
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _take_up(self, share: _Share, job: Job) -> None:
        share.held.add(job.call_id)
        if job.reused:
            self._finish(share, job)
        elif job.digest in self._twins:
            self._twins[job.digest].append(job)
        else:
            share.ready.append(job)
            if job.digest:
                self._twins[job.digest] = [job]

    def _let_go(self, job: Job) -> None:
        """Its twins go too. When they are loaded again, they find its reply or one of them takes its place."""
        for gone in self._twins.pop(job.digest) if job.digest and not job.reused else [job]:
            self._shares[gone.run.pk].held.discard(gone.call_id)

    def _close(self, share: _Share) -> None:
        share.open = False
        while share.ready:
            self._let_go(share.ready.pop())
        for job, task in self._tasks.items():
            if job.call_id in share.held and not job.in_flight:
                task.cancel()

    def _fill(self) -> None:
        """Give each free place to the run that has the fewest, and among equals to the one that has waited longest."""
        while len(self._tasks) < min(self._size, _WINDOWS_AT_RISK * self._size - self._unstored):
            run_id = min(
                (run_id for run_id, share in self._shares.items() if share.can_start()),
                key=lambda run_id: self._shares[run_id].started,
                default=None,
            )
            if run_id is None:
                break
            share = self._shares[run_id] = self._shares.pop(run_id)
            self._start(share, share.ready.popleft())
        if self._unstored >= (self._size if self._tasks else 1):
            self.worth_storing.set()

    def _start(self, share: _Share, job: Job) -> None:
        share.started += 1
        self._tasks[job] = asyncio.create_task(self._work(share, job))
        # A task that is cancelled before its first step never runs, so it cannot clear up after itself.
        self._tasks[job].add_done_callback(lambda _task: self._end(share, job))

    async def _work(self, share: _Share, job: Job) -> None:
        try:
            job.response = await self._ask(job)
        except Exception as error:
            if share.open:
                share.pause_reason = explain(error)
                self._close(share)
                self.worth_storing.set()

    def _end(self, share: _Share, job: Job) -> None:
        del self._tasks[job]
        share.started -= 1
        if job.response is None:
            self._let_go(job)
        else:
            share.allowance -= job.cost
            if job.response.verdict or job.cost:
                share.dearest = max(share.dearest or 0, job.cost)
            self._finish(share, job)
        self._fill()

    def _finish(self, share: _Share, job: Job) -> None:
        share.finished.append(job)
        self._unstored += 1
