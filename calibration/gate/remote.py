"""Asking another Evalsite's API for a gate's decision."""

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from pydantic import TypeAdapter

from calibration.gate.decision import Decision
from judging.errors import InputError
from judging.formats.faults import quote

# The first decision on a million items has to read them all.
_TIMEOUT_SECONDS = 600
_REPLY_BYTES = 1 << 22


class _NoRedirects(HTTPRedirectHandler):
    """The token is for the server that the user named, and no other."""

    def redirect_request(self, *args: Any, **options: Any) -> None:
        return None


def ask_gate(url: str, token: str, batch: str, min_rate: float, **scope: str | None) -> Decision:
    """`scope` may name a criterion, a judge and a model."""
    api = f"{_check_url(url)}/api"
    try:
        found = _get(f"{api}/batches", token, {"name": batch})["items"]
        if not found:
            raise InputError(f"The server has no batch called “{quote(batch, 200)}”.")
        reply = _get(f"{api}/batches/{int(found[0]['id'])}/gate", token, {"min_rate": min_rate, **scope})
        return TypeAdapter(Decision).validate_python(reply)
    except (LookupError, TypeError, ValueError):
        raise InputError("The server's reply is not Evalsite's. Check the address given with --url.") from None


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii()
    except ValueError:
        usable = False
    if not usable or set(url) & set("@?# "):
        raise InputError("Give the server's address as in https://evalsite.example.com, with no password or query.")
    return url.rstrip("/").removesuffix("/api")


def _get(url: str, token: str, query: dict[str, Any]) -> Any:
    given = urlencode({name: value for name, value in query.items() if value is not None}, errors="replace")
    request = Request(f"{url}?{given}", headers={"Authorization": f"Bearer {token}"})
    try:
        with build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.loads(response.read(_REPLY_BYTES))
    except HTTPError as refusal:
        with refusal:
            raise InputError(_explain(refusal).replace(token, "[token]")) from None
    except (OSError, HTTPException) as error:
        cause = quote(getattr(error, "reason", error), 200)
        raise InputError(f"The server at {urlsplit(url).netloc} cannot be reached: {cause}") from None


def _explain(refusal: HTTPError) -> str:
    if 300 <= refusal.code < 400:
        target = quote(refusal.headers.get("Location", "").partition("/api/")[0], 200)
        return f"The server redirects to {target}. The token is not sent on: if that is right, give it with --url."
    try:
        detail = json.loads(refusal.read(_REPLY_BYTES))["detail"]
    except (OSError, HTTPException, LookupError, TypeError, ValueError):
        detail = refusal.reason
    return f"The server answered {refusal.code}: {quote(detail, 1000)}"
