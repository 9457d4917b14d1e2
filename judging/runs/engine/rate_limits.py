"""The limits that every request to a judge passes: how many at once, and how many a minute."""

import asyncio
import time

from judging.runs.engine.lane_leases import Lease

_RECOVERY = 0.1  # places won back by an answer; a 429 costs one
_LATENESS = 0.02  # seconds by which a request may start late without delaying those behind it


class RateLimiter:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._concurrency = 0
        self._interval = 0.0
        self._places = 0.0
        self._inside = 0
        self._just_throttled = False
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()

    def set_limits(self, concurrency: int, requests_per_minute: int | None) -> None:
        lowered = self._places < self._concurrency
        self._places = min(self._places, concurrency) if lowered else concurrency
        self._concurrency = concurrency
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self._changed.set()

    async def __aenter__(self) -> None:
        async with self._line:
            while True:
                if self._inside >= int(self._places) or self._lease.age >= 1:
                    self._changed.clear()
                    await self._changed.wait()
                elif not await self._wait_or_take_turn():
                    self._inside += 1
                    return

    async def __aexit__(self, *_error: object) -> None:
        self._inside -= 1
        self._changed.set()

    async def take_turn(self) -> None:
        """Wait until a caller that is inside already may start one more request."""
        while await self._wait_or_take_turn():
            pass

    async def _wait_or_take_turn(self) -> bool:
        """Requests are spaced evenly, since servers enforce a minute's limit over seconds. True means it waited."""
        now, due = time.time(), self._lease.ready_at
        if now < due:
            await asyncio.sleep(due - now)
            return True
        if self._interval:
            self._lease.ready_at = (due if now - due < _LATENESS else now) + self._interval
        return False

    def note_answer(self) -> None:
        self._places = min(self._concurrency, self._places + _RECOVERY)
        self._just_throttled = False

    def note_throttle(self, seconds: float) -> None:
        """Give up a place. When even one request at a time is refused, all of them wait."""
        if self._places < 2 and self._just_throttled:
            self._lease.ready_at = max(self._lease.ready_at, time.time() + seconds)
        self._places = max(1.0, self._places - 1)
        self._just_throttled = True
