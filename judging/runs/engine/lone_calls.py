"""One call that belongs to no run, with the retries of those that do."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread

from judging.judges.providers import Request, Response, open_session
from judging.models import Item, Judge, Run
from judging.runs.engine.jobs import Job
from judging.runs.engine.lane_leases import Lease
from judging.runs.engine.rate_limits import RateLimiter
from judging.runs.engine.retries import Caller

_TICK_SECONDS = 0.1
_LOOK_SECONDS = 1.0


class LoneCall:
    """It is made in another thread, so that this one can use the database meanwhile."""

    def __init__(self, judge: Judge, request: Request, lease: Lease) -> None:
        self.spent = 0.0  # also on tries that left no reply
        self.fault = ""  # the server's last error
        self._job = Job(0, Run(), judge, Item(), "", 0, request, None)
        self._lease = lease
        self._wanted, self._abandoned = True, False

    def make(self, is_wanted: Callable[[], bool]) -> Response | None:
        """Return the reply, or raise StopRun. Once it is not wanted, only a request that is out is waited for."""
        result: Future[Response | None] = Future()
        Thread(target=self._work, args=[result], name="lone call", daemon=True).start()
        try:
            while not wait([result], _LOOK_SECONDS).done:
                self._wanted = is_wanted()
        finally:
            self._abandoned = True
            wait([result], _LOOK_SECONDS)
        return result.result()

    def note_fault(self, job: Job, message: str) -> None:
        self.fault = message

    def note_loss(self, job: Job, cost: float) -> None:
        self.spent += cost

    def _work(self, result: "Future[Response | None]") -> None:
        try:
            result.set_result(asyncio.run(self._ask()))
        except Exception as error:
            result.set_exception(error)

    async def _ask(self) -> Response | None:
        job, limiter = self._job, RateLimiter(self._lease)
        async with open_session() as session:
            # There is no other item to ask about, so a server that keeps failing is taken to be down.
            asking = asyncio.create_task(Caller(session, limiter, lambda _job: asyncio.sleep(0)).ask(job, self))
            while not asking.done():
                limiter.set_limits(1, job.judge.requests_per_minute)
                if self._abandoned or not (self._wanted or job.in_flight):
                    asking.cancel()
                await asyncio.wait([asking], timeout=_TICK_SECONDS)
        if asking.cancelled():
            return None
        self.spent += job.judge.price(*asking.result().usage)
        return asking.result()
