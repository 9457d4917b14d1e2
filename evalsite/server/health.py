"""The address that monitors poll. It needs no sign-in, so the causes go to the log and not into the answer."""

import logging

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from judging.runs.engine import seconds_since_heartbeat

logger = logging.getLogger(__name__)

_LONGEST_SILENCE = 60


@login_not_required
@never_cache
@require_safe
def report_health(request: HttpRequest) -> JsonResponse:
    parts = {"database": "ok", "broker": "ok" if _broker_answers() else "down", "workers": "ok"}
    try:
        silence = seconds_since_heartbeat()
    except Error as error:
        logger.error("The database does not answer: %s", error)
        parts |= {"database": "down", "workers": "unknown"}
    else:
        if silence is None or silence > _LONGEST_SILENCE:
            parts["workers"] = "down"
    return JsonResponse(parts, status=200 if set(parts.values()) == {"ok"} else 503)


def _broker_answers() -> bool:
    if not settings.REDIS_URL:
        return True  # The embedded broker is this process's own memory.
    from redis import Redis, RedisError

    try:
        with Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, retry=None) as redis:
            return bool(redis.ping())
    except RedisError as error:
        logger.error("Redis does not answer: %s", error)
        return False
