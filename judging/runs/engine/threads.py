"""The lanes that this process holds. Each has a thread, so that long runs never use up a worker's pool."""

import gc
import math
import sys
import threading
import time
from collections.abc import Iterable

from judging.runs.engine.lane_leases import Lease, claim_lane

if sys.platform == "win32":
    from asyncio import run as _run_loop
else:
    from uvloop import run as _run_loop

GRACE_SECONDS = 2.0
_ALLOCATIONS_PER_COLLECTION = 50_000
_OPEN_FILES = 10_240  # the most that macOS grants


class LaneThread(threading.Thread):
    def __init__(self, lease: Lease, awaited_only: bool) -> None:
        # Imported late because it loads aiohttp, which most commands never need.
        from judging.runs.engine.event_loop import LaneWorker

        super().__init__(name=f"lane {lease.name}", daemon=True)
        self.lease = lease
        self.deadline: float | None = None
        self._worker = LaneWorker(awaited_only, lambda: self.deadline)
        self._ended = threading.Event()

    def run(self) -> None:
        try:
            # A window holds thousands of objects. At Python's default of 700, collecting takes a fifth of the time.
            gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
            _allow_open_files()
            _run_loop(self._worker.work(self.lease))
        finally:
            self._ended.set()

    def join(self, timeout: float | None = None) -> None:
        """In Python 3.11, Ctrl-C in `Thread.join` marks a running thread as ended, and nothing waits for it."""
        if self._ended.wait(timeout):
            super().join()


def _allow_open_files() -> None:
    """Each call in flight is a socket, and the usual limit of 1,024 is less than one window can hold."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def start_lane(name: str, awaited_only: bool = False) -> LaneThread | None:
    """Work the lane in this process, unless it is held already."""
    # A holder that was only kept from renewing has replies that a new one would pay for again.
    if any(thread.lease.name == name for thread in list_lanes()) or not (lease := claim_lane(name)):
        return None
    thread = LaneThread(lease, awaited_only)
    thread.start()
    return thread


def list_lanes() -> list[LaneThread]:
    return [thread for thread in threading.enumerate() if isinstance(thread, LaneThread)]


def stop_lanes(threads: Iterable[LaneThread], grace: float = GRACE_SECONDS) -> None:
    """Start no more calls, wait up to `grace` seconds for those in flight, store them and give the lanes back."""
    threads, deadline = list(threads), time.monotonic() + grace
    for thread in threads:
        thread.deadline = deadline
    for thread in threads:
        thread.join(None if grace == math.inf else max(0, deadline + GRACE_SECONDS - time.monotonic()))
