"""Log lines that can be handed to anyone."""

import logging
import re
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from judging.network import hide_passwords

logger = logging.getLogger("evalsite.requests")

_SECRETS = re.compile(
    r"""
      (/link/) [\w-]{20,}              # a one-time link
    | (evalsite_) [\w-]{43}            # an API token
    """,
    re.VERBOSE,
)


class RedactingFormatter(logging.Formatter):
    """Works on the finished text, so it covers tracebacks and other libraries' messages too."""

    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith("django.security"):
            # A refused request is the sender's fault; its traceback would say nothing.
            record.exc_info = None
        text = _SECRETS.sub(r"\1\2[hidden]", super().format(record))
        return hide_passwords(text.replace(settings.ALERT_WEBHOOK, "[hidden]") if settings.ALERT_WEBHOOK else text)


def log_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A line for each request. The query string is left out: it can hold a sign-in code or words from an item."""

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        milliseconds = 1000 * (time.perf_counter() - start)
        logger.info("%s %r %d %.0f ms", request.method, request.path, response.status_code, milliseconds)
        return response

    return middleware
