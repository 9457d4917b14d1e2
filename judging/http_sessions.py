"""Sessions of the `requests` library that trust whom `network` trusts, and keep a proxy's password out of errors."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

from requests import PreparedRequest, Response, Session
from requests.adapters import HTTPAdapter
from requests.exceptions import InvalidProxyURL
from requests.utils import select_proxy

from judging.network import make_tls_context

_S = TypeVar("_S", bound=Session)


def secure_session(session: _S) -> _S:
    """Its requests raise OSError, of which the library's own errors are subclasses."""
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter())
    return session


class _Adapter(HTTPAdapter):
    def build_connection_pool_key_attributes(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, *arguments, **options)
        return host, {**pool, "ssl_context": make_tls_context()} if host["scheme"] == "https" else pool

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        proxy = select_proxy(request.url or "", options.get("proxies"))
        if proxy and not _is_readable(proxy):
            # The library would quote the address, or take a part of the password for the host and quote that.
            raise InvalidProxyURL(
                "The proxy's address should look like http://user:password@host:3128, percent-encoded."
            )
        return super().send(request, *arguments, **options)


def _is_readable(proxy: str) -> bool:
    try:
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        return bool(parts.hostname) and parts.port != 0 and "@" not in "".join(parts[2:]) and "\\" not in proxy
    except ValueError:
        return False
