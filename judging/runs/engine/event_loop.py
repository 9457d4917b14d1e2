"""Working a lane: an event loop keeps its window full while one other thread talks to the database."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from django.db import connections

from judging.judges.providers import open_session
from judging.runs.engine.database_sync import OUTAGES, LaneStore
from judging.runs.engine.in_flight import Window
from judging.runs.engine.jobs import find_witness
from judging.runs.engine.lane_leases import Lease, LeaseLostError, claim_lane
from judging.runs.engine.rate_limits import RateLimiter
from judging.runs.engine.retries import Caller

logger = logging.getLogger(__name__)

_T = TypeVar("_T")
_TICK_SECONDS = 0.1
_RECONNECT_SECONDS = 0.5


class LaneWorker:
    """`deadline` gives None until it is time to stop, and then the monotonic time to stop waiting for replies."""

    def __init__(self, awaited_only: bool, deadline: Callable[[], float | None]) -> None:
        self._awaited_only = awaited_only
        self._deadline = deadline
        self._database = ThreadPoolExecutor(1, "store")

    async def work(self, lease: Lease | None) -> None:
        try:
            while lease:
                store = LaneStore(lease, self._awaited_only)
                try:
                    await self._hold(lease, store)
                except (*OUTAGES, LeaseLostError):
                    raise
                except Exception as error:
                    await self._query(store.pause_all, error)
                await self._query(lease.release)
                # A wake-up that came just before the release found the lane taken.
                more = self._deadline() is None and await self._query(store.has_work)
                lease = await self._query(claim_lane, lease.name) if more else None
        except LeaseLostError as error:
            logger.warning("Another worker has taken over the judge %r.", str(error))
        except OUTAGES as error:
            logger.warning("Stopped while the database was away: %s", error)
        finally:
            await self._query(connections.close_all)
            self._database.shutdown()

    async def _hold(self, lease: Lease, store: LaneStore) -> None:
        limiter = RateLimiter(lease)
        async with open_session() as session:
            window = Window(Caller(session, limiter, lambda job: self._query(find_witness, job)).ask)
            try:
                while True:
                    stopping = self._deadline() is not None
                    if stopping:
                        window.close()
                    if self._overdue():
                        await window.abort()
                    deliveries = window.deliver()
                    statement = await self._query(store.exchange, deliveries, not stopping)
                    if statement.limits:
                        limiter.set_limits(statement.limits.concurrency, statement.limits.requests_per_minute)
                    window.accept(deliveries, statement)
                    if window.empty:
                        return
                    with suppress(TimeoutError):
                        await asyncio.wait_for(window.worth_storing.wait(), _TICK_SECONDS)
            finally:
                await window.abort()

    async def _query(self, function: Callable[..., _T], *arguments: object) -> _T:
        """Run a function in the database's thread. Replies that are paid for are worth waiting out an outage."""
        loop, warned = asyncio.get_running_loop(), False
        while True:
            try:
                return await loop.run_in_executor(self._database, function, *arguments)
            except OUTAGES as error:
                if self._overdue():
                    raise
                if not warned:
                    logger.warning("Waiting for the database: %s", error)
                    warned = True
                await loop.run_in_executor(self._database, connections.close_all)
                await asyncio.sleep(_RECONNECT_SECONDS)

    def _overdue(self) -> bool:
        deadline = self._deadline()
        return deadline is not None and time.monotonic() >= deadline
