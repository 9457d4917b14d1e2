"""Certificates and proxies."""

import ssl
import traceback

import pytest

from judging.judges.providers import RetryLater, StopRun, transport
from tests.support.calls import ask, judge_on
from tests.support.certificates import CA_VARIABLES
from tests.support.installations import closed_port
from tests.support.judge_server import JudgeServer


@pytest.fixture(autouse=True)
def _fresh_environment():
    transport.load_authorities.cache_clear()
    yield
    transport.load_authorities.cache_clear()
    transport._find_proxy.cache_clear()


@pytest.fixture
def secure(authority):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*authority.issue())
    with JudgeServer(tls) as server:
        yield server


@pytest.mark.parametrize("variable", CA_VARIABLES)
def test_a_companys_own_authority_is_trusted_once_it_is_named(secure, authority, monkeypatch, variable):
    with pytest.raises(StopRun, match="SSL_CERT_FILE"):
        ask(judge_on(secure))
    assert not secure.requests
    monkeypatch.setenv(variable, authority.named_by(variable))
    transport.load_authorities.cache_clear()
    assert ask(judge_on(secure)).verdict == "b"


def test_a_missing_bundle_is_named(secure, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "none.pem"))
    with pytest.raises(StopRun, match=r"REQUESTS_CA_BUNDLE=.*none\.pem"):
        ask(judge_on(secure))


@pytest.mark.parametrize(
    "login", ["http://ann:hunter2@", "ann:hunter2@", "http://ann:hunter2 /x@", "http://a:b@hunter2@"]
)
@pytest.mark.parametrize("listening", [True, False])
def test_a_proxys_password_is_in_no_error(secure, judge_server, monkeypatch, login, listening):
    with closed_port() as port:
        # A model server is no proxy, so it refuses the tunnel.
        host = judge_server.url.split("/")[2] if listening else f"127.0.0.1:{port}"
        monkeypatch.setenv("https_proxy", login + host)
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises((StopRun, RetryLater)) as raised:
            ask(judge_on(secure))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert not secure.requests
