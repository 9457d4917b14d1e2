"""The calls that a lane has in memory: ready to start, started, and finished but not yet stored."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from judging.judges.providers import Response
from judging.runs.engine.database_sync import Delivery, Statement, Supply, explain
from judging.runs.engine.jobs import Job
from judging.runs.engine.retries import Ledger
from judging.runs.engine.shares import Share
from judging.stored_messages import name_culprit

# A killed process loses what is started or unstored, and that is never more than this many windows.
_WINDOWS_AT_RISK = 4


class Window:
    def __init__(self, ask: Callable[[Job, Ledger], Awaitable[Response]]) -> None:
        self.worth_storing = asyncio.Event()
        self._ask = ask
        self._size = 0
        self._shares: dict[int, Share] = {}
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
            run_id: Delivery(
                finished=share.finished.copy(),
                losses=share.losses.copy(),
                faults=share.faults.copy(),
                pause_reason=share.pause_reason,
                held=frozenset(share.held),
                ready=len(share.ready) + len(share.reusable),
            )
            for run_id, share in self._shares.items()
        }

    def accept(self, stored: dict[int, Delivery], statement: Statement) -> None:
        """Forget what has been stored, and take up what the runs have supplied."""
        for run_id, delivery in stored.items():
            share = self._shares[run_id]
            del share.finished[: len(delivery.finished)], share.losses[: len(delivery.losses)]
            self._unstored -= len(delivery.finished)
            for job in delivery.finished:
                self._let_go(job)
            if delivery.pause_reason:
                share.pause_reason, share.failures = "", 0
        for run_id, supply in statement.supplies.items():
            self._restock(self._shares.setdefault(run_id, Share()), supply)
        for run_id, share in list(self._shares.items()):
            if run_id not in statement.supplies or not share.open:
                self._close(share)
                if not (share.held or share.pause_reason or share.losses):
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

    def note_fault(self, job: Job, message: str) -> None:
        self._shares[job.run.id].faults[job.judge.id] = message

    def note_loss(self, job: Job, cost: float) -> None:
        share = self._shares[job.run.id]
        share.losses.append(cost)
        share.charge(cost)
        if share.allowance <= 0:
            self._close(share)

    def _restock(self, share: Share, supply: Supply) -> None:
        share.open = not share.pause_reason
        share.allowance = supply.allowance - sum(job.cost for job in share.finished) - sum(share.losses)
        share.has_verdict |= supply.has_verdict
        # Calls to a judge that has been edited since are loaded again.
        self._withdraw(share, lambda job: job.judge is not supply.judges[job.judge.id])
        for job in supply.jobs:
            share.held.add(job.call_id)
            if job.response:
                self._finish(share, job)
            elif job.stored:
                share.reusable.append(job)
            else:
                self._take_up(share, job)
        self._reuse(share)

    def _reuse(self, share: Share) -> None:
        """A stored reply stands only if the server names its model now. To learn that, one may be asked again."""
        waiting, share.reusable = share.reusable, []
        for job in waiting:
            if (served := share.served.get(job.judge.id)) is None and (share.ready or share.started):
                share.reusable.append(job)
            elif job.stored and served is not None and served in job.stored:
                job.response, job.reused = job.stored[served], True
                self._finish(share, job)
            else:
                self._take_up(share, job)

    def _take_up(self, share: Share, job: Job) -> None:
        if job.digest in self._twins:
            self._twins[job.digest].append(job)
        else:
            share.ready.append(job)
            if job.digest:
                self._twins[job.digest] = [job]

    def _let_go(self, job: Job) -> None:
        """Its twins go too. When they are loaded again, they find its reply or one of them takes its place."""
        for gone in self._twins.pop(job.digest) if job.digest and not job.reused else [job]:
            self._shares[gone.run.id].held.discard(gone.call_id)

    def _close(self, share: Share) -> None:
        share.open = False
        self._withdraw(share, lambda _job: True)

    def _withdraw(self, share: Share, unwanted: Callable[[Job], bool]) -> None:
        """Give back these jobs, apart from those whose request is out."""
        for job in filter(unwanted, share.ready):
            self._let_go(job)
        share.ready = deque(job for job in share.ready if job.call_id in share.held)
        share.held -= {job.call_id for job in share.reusable if unwanted(job)}
        share.reusable = [job for job in share.reusable if job.call_id in share.held]
        for job, task in self._tasks.items():
            if not job.in_flight and job.call_id in share.held and job.response is None and unwanted(job):
                task.cancel()

    def _fill(self) -> None:
        """Give each free place to the run that has the fewest, and among equals to the one that has waited longest.

        A run also gets its even part of a window that is full, because another's calls may all be waiting to retry.
        """
        while len(self._tasks) + self._unstored < _WINDOWS_AT_RISK * self._size:
            run_id = min(
                (run_id for run_id, share in self._shares.items() if share.can_start()),
                key=lambda run_id: self._shares[run_id].started,
                default=None,
            )
            if run_id is None or min(len(self._tasks), self._shares[run_id].started * len(self._shares)) >= self._size:
                break
            share = self._shares[run_id] = self._shares.pop(run_id)
            self._start(share, share.ready.popleft())
        if self._unstored >= (self._size if self._tasks else 1):
            self.worth_storing.set()

    def _start(self, share: Share, job: Job) -> None:
        share.started += 1
        self._tasks[job] = asyncio.create_task(self._work(share, job))
        # A task that is cancelled before its first step never runs, so it cannot clear up after itself.
        self._tasks[job].add_done_callback(lambda _task: self._end(share, job))

    async def _work(self, share: Share, job: Job) -> None:
        try:
            share.note_reply(job, await self._ask(job, self))
        except Exception as error:
            if share.open:
                cause = explain(error)
                if job.response is None:
                    self.note_fault(job, cause)
                share.pause_reason = name_culprit(job.judge, cause)
                self._close(share)
                self.worth_storing.set()

    def _end(self, share: Share, job: Job) -> None:
        del self._tasks[job]
        share.started -= 1
        if job.response is None:
            self._let_go(job)
        else:
            self._finish(share, job)
        if share.reusable:
            self._reuse(share)
        self._fill()

    def _finish(self, share: Share, job: Job) -> None:
        share.finished.append(job)
        self._unstored += 1
