"""The one layer that tries a request again, and decides whether the item or the server is to blame."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from aiohttp import ClientSession
from django.utils.translation import gettext as _

from judging.judges.providers import Request, Response, RetryLater, StopRun, send
from judging.judges.providers.calls import Interruption
from judging.runs.engine.jobs import Job, Witness
from judging.runs.engine.rate_limits import RateLimiter

FIRST_WAIT_SECONDS = 0.2
LONGEST_WAIT_SECONDS = 4.0
PATIENCE_SECONDS = 180.0  # with a server that answers nothing
_LONGEST_OBEYED_SECONDS = 3600
# With one request in five failing at random, one call in 244 million fails all twelve.
_TRIES = 8
_LAST_TRIES = 4


class Ledger(Protocol):
    """Where a call reports what happens to it before it ends."""

    def note_fault(self, job: Job, message: str) -> None: ...

    def note_loss(self, job: Job, cost: float) -> None: ...


@dataclass
class _Server:
    """What one run has seen of one judge's server."""

    answered_at: float = 0.0
    witnessed_at: float = 0.0
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)


class Caller:
    def __init__(
        self, session: ClientSession, limiter: RateLimiter, find_witness: Callable[[Job], Awaitable[Witness | None]]
    ) -> None:
        self._session = session
        self._limiter = limiter
        self._find_witness = find_witness
        self._servers: dict[tuple[int, int], _Server] = defaultdict(_Server)

    async def ask(self, job: Job, ledger: Ledger) -> Response:
        """A request that keeps failing fails its item if the server answers other requests, and else pauses the run."""
        server = self._servers[job.run.id, job.judge.id]
        began = None
        tries = faults = 0
        server_works = False
        while True:
            try:
                return await self._send(job, job.request, ledger, tries)
            except RetryLater as error:
                failure, failed_at = error, time.monotonic()
            began = began or failed_at
            tries += 1
            ledger.note_fault(job, str(failure))
            # A try that may have been billed counts for several, so that no call is paid for more than three times.
            faults += _LAST_TRIES if failure.usage.input_tokens else not failure.throttled
            if server_works and faults >= _LAST_TRIES:
                message = _("The server answers other requests but failed on this one %(tries)s times: %(cause)s")
                return Response(error=message % {"tries": tries, "cause": failure})
            if (failure.seconds or 0) > _LONGEST_OBEYED_SECONDS:
                message = _("Its server asks for a wait of over an hour. Resume the run later. %(cause)s")
                raise StopRun(message % {"cause": failure})

            await asyncio.sleep(_choose_wait(tries, failure))
            if not (server_works or failure.throttled) and (faults >= _TRIES or failed_at - began > PATIENCE_SECONDS):
                server_works, faults = await self._answers_others(job, ledger, failed_at, failure), 0
            if not server_works and failed_at - max(began, server.answered_at) > PATIENCE_SECONDS:
                raise _give_up(failure)
            if server_works and failure.throttled:
                server_works, faults = False, 0

    async def _answers_others(self, job: Job, ledger: Ledger, since: float, failure: RetryLater) -> bool:
        """Late in a run only bad items are left, which looks just like an outage. One more request tells them apart."""
        server = self._servers[job.run.id, job.judge.id]
        async with server.asking:
            if max(server.answered_at, server.witnessed_at) < since:
                witness = await self._find_witness(job)
                if witness is None:
                    raise _give_up(failure)
                try:
                    response = await self._send(job, witness.request, ledger, 0)
                    ledger.note_loss(job, job.judge.price(*response.usage))
                except RetryLater:
                    if not witness.answered_before:
                        raise _give_up(failure) from None  # More likely a wrong address than an outage.
                server.witnessed_at = time.monotonic()
        if server.answered_at < since and failure.usage.input_tokens:
            raise _give_up(failure)  # Waiting this outage out would cost money.
        return server.answered_at >= since

    async def _send(self, job: Job, request: Request, ledger: Ledger, tries: int) -> Response:
        async with self._limiter:
            job.in_flight = True
            try:
                response = await send(self._session, job.judge, request, self._limiter.take_turn)
            except Interruption as failure:
                job.in_flight = False  # so that a cap which this reaches can stop the next try
                if failure.usage.input_tokens:
                    ledger.note_loss(job, job.judge.price(*failure.usage))
                if isinstance(failure, RetryLater) and failure.crowded:
                    self._limiter.note_throttle(min(_choose_wait(tries + 1, failure), PATIENCE_SECONDS))
                raise
            except asyncio.CancelledError:  # The process is stopping, and the server goes on without it.
                ledger.note_loss(job, job.judge.price(request.input_tokens, request.output_tokens))
                raise
            finally:
                job.in_flight = False
            self._servers[job.run.id, job.judge.id].answered_at = time.monotonic()
            self._limiter.note_answer()
            return response


def _choose_wait(tries: int, failure: RetryLater) -> float:
    """Double the wait each time, with jitter, on top of any that the server asked for."""
    backoff = min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** min(tries - 1, 20))
    return (failure.seconds or 0) + backoff * random.uniform(0.5, 1)


def _give_up(failure: RetryLater) -> StopRun:
    message = _("Its server is not answering. Check that, or correct the judge, and resume. Last error: %(cause)s")
    return StopRun(message % {"cause": failure})
