"""What a server's error means for the call, the item and the run."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from django.utils.translation import gettext as _

from judging.judges.providers.api_keys import redact_error
from judging.judges.providers.calls import Completion, RetryLater, StopRun
from judging.network import hide_passwords


class Cause(Enum):
    BUSY = auto()
    CROWDED = auto()
    OUTAGE = auto()
    ITEM = auto()
    OUTPUT_LIMIT = auto()
    CREDIT = auto()
    KEY = auto()
    MODEL = auto()
    ADDRESS = auto()
    PARAMETER = auto()


# Errors that do not mean what their status usually does.
_EXCEPTIONS = [
    (400, "output limit was reached", Cause.OUTPUT_LIMIT),
    (402, "in_flight_budget", Cause.BUSY),  # OpenRouter holds credit back for each open request.
    (429, "request too large", Cause.ITEM),  # more than a whole minute's tokens
    (500, "context size has been exceeded", Cause.CROWDED),  # llama.cpp's slots share one context.
]
# A plain rate limit also speaks of quotas and billing pages, so only these words mean that the money is gone.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](?:quota|credit|balance|funds)|credit balance|spend(?:ing)?[_ ]limit|billing_(?:error|hard_limit)"
    r"|api usage limits|out of credits|余额不足"
)
_THIS_ITEM = re.compile(
    r"context[_ ](?:length|size|window)|(?:prompt|input|message|request|string)s?[_ ](?:is[_ ])?too[_ ](?:long|large)"
    r"|string_above_max|maximum (?:model|prompt|input) length|input (?:token count|length)|too many (?:input )?tokens"
    r"|content[_ ](?:filter|policy|management|exists risk)|moderation|flagged|invalid_prompt|prohibited_content"
    r"|data_inspection_failed|inappropriate content|request blocked:|guardrail_blocked"
)
_GATEWAY_FAULT = re.compile(r"\b(?:50[0234]|52[0-4])\b|bad gateway|gateway time-?out", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[_ ]key")
_NO_MODEL = re.compile(
    r"model.{0,120}(?:not[_ ]found|not exist|not a valid)|(?:unknown|invalid|no such) model|model: |deploymentnotfound"
)
_LONGEST_MESSAGE = 600
_PAGE_HEAD = 100
_LONGEST_WAIT = 86400


@dataclass(frozen=True)
class Failure:
    status: int
    message: str  # the server's own, fit to be shown
    details: str  # its whole error in lower case, to be searched
    seconds: float | None

    @property
    def cause(self) -> Cause:
        status = self.status
        for its_status, words, cause in _EXCEPTIONS:
            if status == its_status and words in self.details:
                return cause
        if status == 402 or (status < 500 and _NO_CREDIT.search(self.details)):
            return Cause.CREDIT
        if status in (429, 529):
            return Cause.BUSY
        if status == 413 or (status in (400, 403, 422, 500) and _THIS_ITEM.search(self.details)):
            return Cause.ITEM
        if status in (408, 409, 425) or status >= 500:
            return Cause.OUTAGE
        if status in (401, 403) or _BAD_KEY.search(self.details):
            return Cause.KEY
        if _NO_MODEL.search(self.details):
            return Cause.MODEL
        return Cause.PARAMETER if status in (400, 422) else Cause.ADDRESS


def read_failure(status: int, document: Any, raw: str, headers: Mapping[str, str], key: str) -> Failure:
    details = redact_error(raw[:20_000], key)
    error = find_error(document, raw) or document
    if isinstance(error, dict):
        # OpenRouter sends an error with status 200 once a model has started, and the real status inside.
        if status == 200:
            status = _read_status(error) or 502
        upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
        parts = [error.get("message") or error.get("detail"), upstream]
        error = " ".join(part for part in parts if isinstance(part, str)) or None
    elif status == 200:
        status = 502 if _GATEWAY_FAULT.search(str(error)) else 400
    message = redact_error(error, key) if isinstance(error, str) else details
    return Failure(status, make_printable(message), details.lower(), _read_wait(headers))


def make_printable(message: str) -> str:
    """Make one short line of a server's words, which go to the database and to terminals."""
    line = " ".join(hide_passwords(message[:20_000]).split())[:_LONGEST_MESSAGE]
    return "".join(character if character.isprintable() else "\ufffd" for character in line)


def find_error(document: Any, raw: str) -> Any:
    """Gemini wraps its errors in a list, OpenRouter may put one inside a choice, and a gateway may send a page."""
    if isinstance(document, list) and document:
        document = document[0]
    if not isinstance(document, dict):
        return raw[:_LONGEST_MESSAGE] if "{" not in raw[:1] and _GATEWAY_FAULT.search(raw[:_PAGE_HEAD]) else None
    choices = document.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    found = document.get("error") or (choice.get("error") if isinstance(choice, dict) else None)
    return found or (document if not choice and _read_status(document) else None)


def _read_status(error: dict[str, Any]) -> int | None:
    codes = (str(error.get(name)) for name in ("code", "status", "statusCode"))
    return next((int(code) for code in codes if re.fullmatch(r"[45][0-9][0-9]", code)), None)


def _read_wait(headers: Mapping[str, str]) -> float | None:
    for name, read in [
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    ]:
        try:
            seconds = read(headers[name])
        except (KeyError, ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return min(max(seconds, 0.0), _LONGEST_WAIT)
    return None


def act_on(failure: Failure, key_variable: str) -> Completion:
    """Fail the item, or raise."""
    said = _("The server answered %(status)s: %(message)s") % {
        "status": failure.status,
        "message": failure.message or _("(no message)"),
    }
    cause = failure.cause
    if cause == Cause.ITEM:
        return Completion(error=said)
    if cause == Cause.OUTPUT_LIMIT:
        return Completion(cut_off=True)
    if cause in (Cause.BUSY, Cause.CROWDED, Cause.OUTAGE):
        raise RetryLater(failure.seconds, cause == Cause.BUSY, said, cause == Cause.CROWDED)
    raise StopRun(f"{said}\n{_advise(cause, key_variable)}")


def _advise(cause: Cause, key_variable: str) -> str:
    if cause == Cause.KEY and not key_variable:
        return _("No key was sent. Put yours in an environment variable, and give the judge that variable's name.")
    return {
        Cause.CREDIT: _("Add credit to the account, or raise its spending limit."),
        Cause.KEY: _("Check the key in %(name)s, and that it may use this model.") % {"name": key_variable},
        Cause.MODEL: _("Check the model's name against the server's list."),
        Cause.ADDRESS: _("Check the base URL, which usually ends in /v1. Redirects are not followed."),
        Cause.PARAMETER: _("Change or clear the setting that the server names."),
    }[cause]
