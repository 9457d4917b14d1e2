"""A call's requests to a server over HTTP. aiohttp is imported late, because most commands never call a judge."""

import json
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from judging.judges.providers import parameter_fallbacks
from judging.judges.providers.api_formats import API_FORMATS, Body
from judging.judges.providers.api_keys import redact_error
from judging.judges.providers.calls import NO_USAGE, Completion, Request, RetryLater, StopRun, Usage
from judging.judges.providers.server_errors import act_on, find_error, make_printable, read_failure
from judging.judges.providers.token_counts import estimate_most
from judging.models import Judge
from judging.network import make_tls_context

if TYPE_CHECKING:
    from aiohttp import ClientSession

Turn = Callable[[], Awaitable[object]]

# A request that fails this late was most likely cut off by a gateway while the model worked on it.
BILLED_AFTER_SECONDS = 30.0
_CONNECT_SECONDS = 5
_MOST_BYTES = 64 * 2**20
_DECODER = json.JSONDecoder(strict=False)


def open_session() -> "ClientSession":
    """Call this inside the event loop. The caller limits how many requests are in flight."""
    import aiohttp

    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())


@dataclass(slots=True, repr=False)
class Exchange:
    """The requests of one call, and what they may have been billed."""

    session: "ClientSession"
    judge: Judge
    request: Request
    key: str
    before_repeat: Turn | None
    usage: Usage = NO_USAGE
    _sent_at: float | None = None

    async def complete(self, body: Body) -> Completion:
        try:
            completion = await self._negotiate(body)
        except RetryLater as failure:
            waited = time.monotonic() - (self._sent_at or 0)
            if isinstance(failure, _Timeout) or waited >= BILLED_AFTER_SECONDS:
                self.usage = self.usage.add(estimate_most(self.request, body))
            raise
        usage = completion.usage
        if not (usage.input_tokens or completion.error):  # With nothing counted, a spending cap would never bite.
            written = len(completion.text) // 4
            usage = (
                estimate_most(self.request, body) if completion.cut_off else Usage(self.request.input_tokens, written)
            )
        self.usage = self.usage.add(usage)
        if completion.broken:
            raise RetryLater(message=_("The server broke off its reply."))
        return completion

    async def _negotiate(self, body: Body) -> Completion:
        judge, request = self.judge, self.request
        server = (judge.base_url, judge.model)
        known = made = parameter_fallbacks.granted.get(server, frozenset())
        while True:
            sent = parameter_fallbacks.apply_fallbacks(body, request.optional, made) if made else body
            payload = request.payload if sent is request.body else json.dumps(sent).encode()
            if self._sent_at and self.before_repeat:
                await self.before_repeat()
            self._sent_at = time.monotonic()
            status, headers, raw = await _post(self.session, judge, payload, self.key)
            document = _decode(raw)
            if status == 200 and not find_error(document, raw):
                if made != known:
                    parameter_fallbacks.granted[server] = made
                return _read(judge, document, raw)
            failure = read_failure(status, document, raw, headers, self.key)
            if not (more := parameter_fallbacks.offer(failure, request, made)):
                return act_on(failure, judge.key_variable)
            made |= more


class _Timeout(RetryLater):
    """The server took the request, and has not answered in time."""


async def _post(session: "ClientSession", judge: Judge, payload: bytes, key: str) -> tuple[int, Mapping[str, str], str]:
    import aiohttp

    api = API_FORMATS[judge.provider]
    try:
        async with session.post(
            judge.base_url + api.path,
            data=payload,
            headers={"Content-Type": "application/json", **api.write_headers(key)},
            timeout=aiohttp.ClientTimeout(total=judge.timeout, sock_connect=_CONNECT_SECONDS),
            proxy=_find_proxy(judge.base_url),
            ssl=load_authorities() if judge.base_url[:6].lower() == "https:" else True,
            allow_redirects=False,  # A redirect would carry the key and the item to another host.
        ) as response:
            raw = bytearray()
            while chunk := await response.content.readany():
                raw += chunk
                if len(raw) > _MOST_BYTES:
                    raise StopRun(_not_a_model_server())
            return response.status, response.headers, raw.decode("utf-8", "replace")
    except aiohttp.ClientConnectorCertificateError as error:
        advice = _("If your own authority signed its certificate, name that authority’s file in SSL_CERT_FILE.")
        fault: Exception = StopRun(f"{_unreachable(error, key)}\n{advice}")
    except aiohttp.ClientSSLError as error:
        fault = StopRun(_unreachable(error, key) + "\n" + _("Check the base URL, and http against https."))
    except aiohttp.InvalidURL:  # Its text is the address, which may hold a password in any spelling.
        fault = StopRun(_("The base URL, or the proxy’s address in HTTP_PROXY or HTTPS_PROXY, is not a valid URL."))
    except aiohttp.ClientError as error:
        fault = RetryLater(message=_unreachable(error, key))
    except TimeoutError:
        fault = _Timeout(message=_("No reply came within %(seconds)g seconds.") % {"seconds": judge.timeout})
    except OSError as error:
        fault = RetryLater(message=_unreachable(error, key))
    # Raised out here, so that no traceback holds aiohttp's error and with it the request's headers.
    raise fault


@cache
def load_authorities() -> ssl.SSLContext:
    try:
        return make_tls_context()
    except OSError as error:
        raise StopRun(_("The file of certificate authorities cannot be read: %(cause)s") % {"cause": error}) from None


@lru_cache(maxsize=256)
def _find_proxy(url: str) -> str | None:
    """Look once per server. aiohttp's own `trust_env` would look, and read .netrc, on every request."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(url)
    proxy = None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _decode(raw: str) -> Any:
    try:
        return _DECODER.decode(raw)
    except (ValueError, RecursionError):
        return None


def _read(judge: Judge, document: Any, raw: str) -> Completion:
    try:
        return API_FORMATS[judge.provider].read_completion(document)
    except (AttributeError, LookupError, TypeError):
        if isinstance(document, dict) and ("choices" in document or "content" in document):
            return Completion()  # as good as empty
    # A web page is a wrong address. Anything else may be a gateway's hiccup.
    raise StopRun(_not_a_model_server()) if raw.lstrip().startswith("<") else RetryLater(message=_not_a_model_server())


def _unreachable(error: Exception, key: str) -> str:
    cause = redact_error(str(error) or type(error).__name__, key)
    return _("The connection to the server failed: %(cause)s") % {"cause": make_printable(cause)}


def _not_a_model_server() -> str:
    return _("What the server sent is not a model's reply. Check the provider, and that the base URL ends in /v1.")
