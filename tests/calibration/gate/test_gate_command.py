import io
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.management import CommandError, call_command

from calibration.management.commands import gate as command
from calibration.reports.borrowing import borrow_calibration
from calibration.results.assessment import assess
from evalsite.accounts.tokens import create_token
from judging.batches.lookups import find_run
from tests.support.batches import make_pairs
from tests.support.exports import give_labels, record_outcomes
from tests.support.installations import closed_port, evalsite, make_certificate

pytestmark = pytest.mark.django_db
OUTCOMES = {n: "a" if n % 5 else "b" for n in range(1, 201)}


def gate(*arguments):
    """The exit code, and what was printed or else the refusal."""
    printed = io.StringIO()
    try:
        call_command("gate", *arguments, stdout=printed, stderr=io.StringIO())
    except SystemExit as stop:
        return stop.code, printed.getvalue()
    except CommandError as error:
        return error.returncode, str(error)
    return 0, printed.getvalue()


@pytest.fixture
def labelled():
    criterion = record_outcomes(make_pairs(count=200), OUTCOMES)
    give_labels(criterion, {n: OUTCOMES[n] for n in range(1, 101)}, sampling="random")
    return criterion


@pytest.mark.parametrize(("bar", "code", "word"), [("0.6", 0, "Pass"), ("0.95", 1, "Fail"), ("0.8", 3, "Not enough")])
def test_the_exit_code_is_the_decision(labelled, bar, code, word):
    found, printed = gate("pairs", "--min-rate", bar)
    assert found == code and printed.startswith(word)


def test_json_and_another_model(labelled):
    code, printed = gate("pairs", "--min-rate=0.5", "--model=old", "--judge=recorded", "--json")
    decision = json.loads(printed)
    assert (code, decision["result"], decision["rate"]["value"]) == (1, "fail", pytest.approx(0.2))


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ("--min-rate=55", "from 0 to 1"),
        ("--min-rate=nan", "from 0 to 1"),
        ("--judge=x", "“x”"),
        ("--model=x", "has a result for: new, old"),
        ("--criterion=x", "no criterion “x”"),
    ],
)
def test_bad_input_is_2(labelled, odd, cause):
    code, message = gate("pairs", "--min-rate=0.5", odd)
    assert code == 2 and cause in message


def test_it_never_passes_on_the_judges_word_or_on_picked_labels():
    criterion = record_outcomes(make_pairs(count=200), dict.fromkeys(OUTCOMES, "a"))
    assert gate("pairs", "--min-rate=0.01")[0] == 3
    give_labels(criterion, dict.fromkeys(range(1, 100), "a"), sampling="picked")
    assert gate("pairs", "--min-rate=0.01")[0] == 3


def test_it_never_passes_on_a_borrowed_calibration(labelled):
    later = record_outcomes(make_pairs("later", 200), OUTCOMES)
    borrow_calibration(find_run(later), find_run(labelled))
    assert assess(later, find_run(later)).report.borrowed.rate.low > 0.6
    assert gate("later", "--min-rate=0.1")[0] == 3


def test_a_crash_is_neither_a_pass_nor_a_fail(labelled, monkeypatch):
    monkeypatch.setattr(command, "run_gate", lambda *_, **__: 1 / 0)
    assert gate("pairs", "--min-rate=0.5") == (4, "The gate crashed, so nothing was decided.")


@pytest.mark.slow
def test_a_server_decides_the_same_with_no_database_here(site, labelled, viewer, reviewer, tmp_path, monkeypatch):
    token = create_token(viewer, "ci")
    asked = evalsite(tmp_path, "gate", "pairs", "--min-rate=0.95", "--url", site.url, EVALSITE_TOKEN=token)
    assert (asked.returncode, asked.stdout) == gate("pairs", "--min-rate=0.95")
    assert not list(tmp_path.glob("*.sqlite3"))

    monkeypatch.setenv("EVALSITE_TOKEN", token)
    for options in (["--min-rate=0.6"], ["--min-rate=0.8", "--json"], ["--min-rate=0.5", "--model=old"]):
        assert gate("pairs", *options, "--url", site.url) == gate("pairs", *options)
    assert gate("other", "--min-rate=0.5", "--url", site.url) == (2, "The server has no batch called “other”.")
    assert "no criterion “x”" in gate("pairs", "--min-rate=0.5", "--criterion=x", "--url", site.url)[1]
    for secret, words in [("wrong", "401"), (create_token(reviewer, "ci"), "403"), ("", "EVALSITE_TOKEN")]:
        monkeypatch.setenv("EVALSITE_TOKEN", secret)
        code, message = gate("pairs", "--min-rate=0.5", "--url", site.url)
        assert code == 2 and words in message


@contextmanager
def answering(status, body=b"", tls=None, **headers):
    """A loopback server with one reply. Yields its address and the Authorization headers that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", seen
        server.shutdown()


@pytest.fixture
def ask(monkeypatch):
    monkeypatch.setenv("EVALSITE_TOKEN", "evalsite_secret")
    return lambda url: gate("pairs", "--min-rate=0.5", "--url", url)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_the_token_does_not_follow_a_redirect(ask, status):
    with answering(200) as (elsewhere, leaked), answering(status, Location=f"{elsewhere}/api/batches") as (url, seen):
        code, message = ask(url)
    assert (code, seen, leaked) == (2, ["Bearer evalsite_secret"], [])
    assert f"redirects to {elsewhere}." in message


@pytest.mark.parametrize(
    ("status", "body"),
    [(200, b"<html>"), (200, b"[]"), (200, b'{"items": [{"id": 1}], "result": "pass"}'), (502, b"<html>"), (204, b"")],
)
def test_a_reply_that_is_no_decision_is_2(ask, status, body):
    with answering(status, body) as (url, _seen):
        code, message = ask(url)
    assert code == 2 and ("answered 502" if status == 502 else "reply is not Evalsite's") in message


def test_the_systems_certificate_authorities_are_trusted_and_no_others(ask, tmp_path, monkeypatch):
    certificate, key = make_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with answering(200, b'{"items": []}', tls) as (url, seen):
        assert "CERTIFICATE_VERIFY_FAILED" in ask(url)[1] and seen == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert ask(url) == (2, "The server has no batch called “pairs”.")


def test_an_unreachable_or_malformed_address_is_2(ask):
    with closed_port() as port:
        code, message = ask(f"http://127.0.0.1:{port}")
        assert code == 2 and "cannot be reached" in message
        for url in ("", f"127.0.0.1:{port}", f"ftp://127.0.0.1:{port}", f"http://me:pw@127.0.0.1:{port}", "http://["):
            code, message = ask(url)
            assert code == 2 and message.startswith("Give the server's address")
