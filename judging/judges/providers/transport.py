"""One exchange with a server over HTTP. aiohttp is imported late, because most commands never call a judge."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from judging.judges.providers import parameter_fallbacks
from judging.judges.providers.api_formats import API_FORMATS, Body
from judging.judges.providers.api_keys import redact_error
from judging.judges.providers.calls import Completion, Request, RetryLater, StopRun
from judging.judges.providers.server_errors import act_on, find_error, make_printable, read_failure
from judging.models import Judge

if TYPE_CHECKING:
    from aiohttp import ClientSession

Turn = Callable[[], Awaitable[object]]

_MOST_BYTES = 64 * 2**20


def open_session() -> "ClientSession":
    """Call this inside the event loop. The caller limits how many requests are in flight."""
    import aiohttp

    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())


async def complete(
    session: "ClientSession", judge: Judge, request: Request, body: Body, key: str, before_repeat: Turn | None
) -> Completion:
    server = (judge.base_url, judge.model)
    known = made = parameter_fallbacks.granted.get(server, frozenset())
    while True:
        sent = parameter_fallbacks.apply_fallbacks(body, request.optional, made) if made else body
        payload = request.payload if sent is request.body else json.dumps(sent).encode()
        status, headers, raw = await _post(session, judge, payload, key)
        document = _decode(raw)
        if status == 200 and not find_error(document):
            if made != known:
                parameter_fallbacks.granted[server] = made
            return _read(judge, document, raw)
        failure = read_failure(status, document, raw, headers, key)
        if not (more := parameter_fallbacks.offer(failure, request, made)):
            return act_on(failure, judge.key_variable)
        made |= more
        if before_repeat:
            await before_repeat()


async def _post(session: "ClientSession", judge: Judge, payload: bytes, key: str) -> tuple[int, Mapping[str, str], str]:
    import aiohttp

    api = API_FORMATS[judge.provider]
    try:
        async with session.post(
            judge.base_url + api.path,
            data=payload,
            headers={"Content-Type": "application/json", **api.write_headers(key)},
            timeout=aiohttp.ClientTimeout(total=judge.timeout),
            proxy=_find_proxy(judge.base_url),
            allow_redirects=False,  # A redirect would carry the key and the item to another host.
        ) as response:
            raw = bytearray()
            while chunk := await response.content.readany():
                raw += chunk
                if len(raw) > _MOST_BYTES:
                    raise StopRun(_not_a_model_server())
            return response.status, response.headers, raw.decode("utf-8", "replace")
    except TimeoutError:
        fault: Exception = RetryLater(
            message=_("No reply came within %(seconds)g seconds.") % {"seconds": judge.timeout}
        )
    except (aiohttp.ClientSSLError, aiohttp.InvalidURL) as error:
        fault = StopRun(_unreachable(error, key) + "\n" + _("Check the base URL, and http against https."))
    except (aiohttp.ClientError, OSError) as error:
        fault = RetryLater(message=_unreachable(error, key))
    # Raised out here, so that no traceback holds aiohttp's error and with it the request's headers.
    raise fault


@lru_cache(maxsize=256)
def _find_proxy(url: str) -> str | None:
    """Look once per server. aiohttp's own `trust_env` would look, and read .netrc, on every request."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(url)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)


def _decode(raw: str) -> Any:
    try:
        return json.loads(raw, strict=False)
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
