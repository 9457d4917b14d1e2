"""The address that monitors poll. It needs no sign-in, so the causes go to the log and not into the answer."""

import logging
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from judging.formats.limits import MB
from judging.network import hide_passwords
from judging.runs.engine import seconds_since_heartbeat

logger = logging.getLogger(__name__)

_LONGEST_SILENCE = 60
_PATIENCE_SECONDS = 3.0
_LEAST_FREE_BYTES = 100 * MB


@login_not_required
@never_cache
@require_safe
def report_health(request: HttpRequest) -> JsonResponse:
    probes = {"database": _Probe(_hear_workers), "broker": _Probe(_ping_broker), "disk": _Probe(_try_disk)}
    parts = {}
    for name, probe in probes.items():
        if fault := probe.wait():
            logger.error("The %s is down: %s", name, hide_passwords(fault))
        parts[name] = "down" if fault else "ok"
    parts["workers"] = "unknown" if parts["database"] == "down" else "ok" if probes["database"].result else "down"
    return JsonResponse(parts, status=200 if set(parts.values()) == {"ok"} else 503)


class _Probe:
    """In a thread of its own, because no timeout ends a query to a frozen server or a write to a frozen disk."""

    def __init__(self, check: Callable[[], object]) -> None:
        self.result: object = None
        self._fault = f"no answer in {_PATIENCE_SECONDS:g} seconds"
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._thread = threading.Thread(target=self._run, args=[check], daemon=True)
        self._thread.start()

    def wait(self) -> str:
        """Return what is wrong, if anything is."""
        self._thread.join(self._deadline - time.monotonic())
        return self._fault

    def _run(self, check: Callable[[], object]) -> None:
        try:
            self.result, self._fault = check(), ""
        except Exception as error:
            self._fault = str(error) or repr(error)
        finally:
            connection.close()


def _hear_workers() -> bool:
    silence = seconds_since_heartbeat()
    return silence is not None and silence <= _LONGEST_SILENCE


def _ping_broker() -> None:
    if settings.REDIS_URL:  # The embedded broker is this process's own memory.
        from redis import Redis

        with Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, retry=None) as redis:
            redis.ping()


def _try_disk() -> None:
    folders = {settings.EVALSITE_HOME}
    if connection.vendor == "sqlite":
        folders.add(Path(connection.settings_dict["NAME"]).resolve().parent)
    for folder in folders:
        if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
            raise OSError(f"{folder} has only {free // MB} MB free")
        with tempfile.TemporaryFile(dir=folder) as file:  # A quota or a read-only disk shows only on writing.
            file.write(bytes(8192))
