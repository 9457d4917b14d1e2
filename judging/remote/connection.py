"""Requests to one site with one token, sent again while the site is busy or out of reach."""

import io
import logging
import random
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from requests.exceptions import ChunkedEncodingError, SSLError
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from judging.http_sessions import secure_session
from judging.network import hide_passwords
from judging.remote.errors import ApiError, EvalsiteError, Json, UnreachableError

logger = logging.getLogger("evalsite.client")

URL_VARIABLE, TOKEN_VARIABLE = "EVALSITE_URL", "EVALSITE_TOKEN"
TIMEOUT_SECONDS = 600.0  # The first decision on a million items has to read them all.
_CONNECT_SECONDS = 30.0
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30.0
_LONGEST_RETRY_AFTER_SECONDS = 300.0
_BUSY = (429, 502, 503, 504)
_DETAIL_CHARACTERS = 4_000


class Body(NamedTuple):
    content: bytes
    media_type: str = "application/json"


class Connection:
    """It keeps no socket open, so threads may share it."""

    def __init__(
        self, url: str, token: str, *, retries: int = 0, timeout: float = TIMEOUT_SECONDS, language: str = ""
    ) -> None:
        self.url, self._token = _check_url(url), token.strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise EvalsiteError(f"Put an API token in the environment variable {TOKEN_VARIABLE}.")
        if retries < 0 or not timeout > 0:
            raise EvalsiteError("retries must be 0 or more, and timeout above 0.")
        self._retries, self._timeout = retries, timeout
        self._headers = {"Accept-Language": language} if language else {}

    def get(self, path: str, **query: object) -> Any:
        return self.send("GET", path, query, repeatable=True)

    def find_batch(self, name: str) -> Json | None:
        """A name is stored without the spaces around it. With no name, the route would list every batch."""
        if name is None:
            raise EvalsiteError("Give the batch's name, not None.")
        with expecting_evalsite():
            return next(iter(self.get("/batches", name=str(name).strip())["items"]), None)

    def identify(self, batch: str | int) -> int:
        """The id of the batch of this name. A number is one already."""
        if not isinstance(batch, str):
            return int(batch)
        if (found := self.find_batch(batch)) is None:
            raise ApiError(f"The server has no batch called “{self._show(batch, 200)}”.", 404)
        with expecting_evalsite():
            return int(found["id"])

    def send(
        self, method: str, path: str, query: Mapping[str, object], body: Body | None = None, *, repeatable: bool
    ) -> Any:
        """Return the reply's JSON. A request is `repeatable` if it does no harm when it gets through twice."""
        for attempt in range(self._retries if repeatable else 0):
            try:
                return self._send_once(method, path, query, body)
            except _Passing as fault:
                # Chance keeps many clients from coming back together.
                backoff = min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
                pause = max(backoff, fault.retry_after)
                logger.warning("Trying again in %.1f s. %s", pause, fault.error)
            time.sleep(pause)
        try:
            return self._send_once(method, path, query, body)
        except _Passing as fault:
            raise fault.error from None

    def _send_once(self, method: str, path: str, query: Mapping[str, Any], body: Body | None) -> Any:
        try:
            with secure_session(_Session()) as session:
                reply = session.request(
                    method,
                    f"{self.url}/api/{path.lstrip('/')}",
                    params=query,
                    data=body and io.BytesIO(body.content),  # Each block of a file gets a timeout of its own.
                    headers=self._headers | ({"Content-Type": body.media_type} if body else {}),
                    auth=self._authorise,
                    timeout=(min(_CONNECT_SECONDS, self._timeout), self._timeout),
                )
        except OSError as cause:
            words = self._show(hide_passwords(str(cause)), 400)
            error = UnreachableError(f"The server at {urlsplit(self.url).netloc} cannot be reached: {words}")
            raise (_Passing(error) if _may_pass(cause) else error) from None
        if reply.status_code >= 300:
            refusal = self._explain(reply)
            if reply.status_code in _BUSY and (wait := _read_retry_after(reply)) <= _LONGEST_RETRY_AFTER_SECONDS:
                raise _Passing(refusal, wait)
            raise refusal
        with expecting_evalsite():
            return None if (method, reply.status_code) == ("DELETE", 204) else reply.json()

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """A plain header would lose to ~/.netrc."""
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _explain(self, reply: requests.Response) -> ApiError:
        if reply.is_redirect:
            target = self._show(reply.headers["Location"].partition("/api/")[0], 200)
            cause = f"The server redirects to {target}. The token is not sent on: if that address is right, use it."
            return ApiError(cause, reply.status_code)
        try:
            detail = reply.json()["detail"]
        except (LookupError, TypeError, ValueError):
            detail = reply.reason  # a proxy's page
        return ApiError.answered(reply.status_code, self._show(str(detail), _DETAIL_CHARACTERS))

    def _show(self, text: str, length: int) -> str:
        """Without the token, and with nothing that a terminal would act on."""
        text = text.replace(self._token, "[token]")
        shown = "".join(each if each.isprintable() or each == "\n" else " " for each in text[:length])
        return shown + "…" * (len(text) > length)


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """The token is for the server that the user named, so no redirect is followed."""


class _Passing(Exception):
    """A fault that may be gone at the next attempt."""

    def __init__(self, error: EvalsiteError, retry_after: float = 0) -> None:
        self.error, self.retry_after = error, retry_after


@contextmanager
def expecting_evalsite() -> Iterator[None]:
    """For code that reads a reply, which another program at the address may have sent."""
    try:
        yield
    except (LookupError, TypeError, ValueError):
        raise EvalsiteError("The server's reply is not Evalsite's. Check its address.") from None


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii()
    except ValueError:
        usable = False
    if not usable or set(url) & set("@?# \\") or not url.isprintable():
        raise EvalsiteError("Give the server's address as in https://evalsite.example.com, with no password or query.")
    return url.rstrip("/").removesuffix("/api")


def _may_pass(error: OSError) -> bool:
    if isinstance(error, SSLError):  # A connection that drops can show as one too.
        return "CERTIFICATE_VERIFY_FAILED" not in str(error) and "WRONG_VERSION_NUMBER" not in str(error)
    return isinstance(error, requests.ConnectionError | requests.Timeout | ChunkedEncodingError)


def _read_retry_after(reply: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0
