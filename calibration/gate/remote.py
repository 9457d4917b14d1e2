"""Asking another Evalsite's API for a gate's decision."""

from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import TypeAdapter

from calibration.gate.decision import Decision
from judging.errors import InputError
from judging.formats.faults import quote
from judging.http_sessions import secure_session
from judging.network import hide_passwords

# The first decision on a million items has to read them all.
_TIMEOUT_SECONDS = 600


def ask_gate(url: str, token: str, batch: str, min_rate: float | None, **scope: str | float | None) -> Decision:
    """`scope` may name a criterion, a judge and a model, and give `min_score`."""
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
    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:  # A header would lose to ~/.netrc.
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    try:
        with secure_session(requests.Session()) as session:
            # The token is for the server that the user named, so no redirect is followed.
            reply = session.get(url, params=query, auth=authorise, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    except OSError as error:
        cause = quote(hide_passwords(str(error)), 400)
        raise InputError(f"The server at {urlsplit(url).netloc} cannot be reached: {cause}") from None
    if reply.is_redirect:
        target = quote(reply.headers["Location"].partition("/api/")[0], 200)
        cause = f"The server redirects to {target}. The token is not sent on: if that is right, give it with --url."
    elif not reply.ok:
        detail = reply.json()["detail"] if "json" in reply.headers.get("Content-Type", "") else reply.reason
        cause = f"The server answered {reply.status_code}: {quote(detail, 1000)}"
    else:
        return reply.json()
    raise InputError(cause.replace(token, "[token]"))
