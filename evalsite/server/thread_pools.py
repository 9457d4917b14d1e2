"""Threads of their own for each sort of request that can be slow, so that none of them holds up the pages."""

import json
import time
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.urls import Resolver404, resolve
from waitress.task import ThreadedTaskDispatcher

THREADS = {"pages": 16, "judges": 16, "downloads": 8, "api": 8, "health": 2}
ROUTES = {
    **dict.fromkeys(["api:pick_best", "api:test_judge", "judge-test"], "judges"),
    **dict.fromkeys(["download", "labelling-download", "api:export", "api:draw"], "downloads"),
    **dict.fromkeys(["versions-download", "proof-download", "api:draw_prompts", "api:draw_for_proof"], "downloads"),
    "health": "health",
}
# A request that waits holds a connection, of which the server takes 500.
MOST_WAITING = 100
_STOP_SECONDS = 5


class ThreadPools:
    """Stands in for waitress's one dispatcher."""

    def __init__(self) -> None:
        self._pools = {name: ThreadedTaskDispatcher() for name in THREADS}
        for name, pool in self._pools.items():
            pool.set_thread_count(THREADS[name])
        self.pages = self._pools["pages"]

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        pool = self.pages if request.error else self._pools[_choose_pool(request.path)]
        if pool is not self.pages and len(pool.queue) >= MOST_WAITING:
            request.error, pool = _Busy(), self.pages
        pool.add_task(channel if pool is self.pages else _Disconnecting(channel))

    def shutdown(self) -> None:
        deadline = time.monotonic() + _STOP_SECONDS
        for pool in self._pools.values():
            pool.set_thread_count(0)
        for pool in self._pools.values():
            pool.shutdown(timeout=deadline - time.monotonic())


def _choose_pool(path: str) -> str:
    try:
        route = resolve("/" + path.lstrip("/"))
    except Resolver404:
        return "pages"
    return ROUTES.get(route.view_name, "api" if route.namespace == "api" else "pages")


@dataclass(frozen=True)
class _Disconnecting:
    """Only the pages' threads keep their connection to the database: PostgreSQL takes 100 by default."""

    channel: Any

    def service(self) -> None:
        try:
            self.channel.service()
        finally:
            connection.close()

    def cancel(self) -> None:
        self.channel.cancel()


class _Busy:
    def to_response(self, _server: str) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"detail": "Too many requests like this one are waiting. Send it again later."}).encode()
        return "503 Service Unavailable", [("Content-Type", "application/json"), ("Retry-After", "5")], body
