import pickle
import subprocess
import sys
import traceback
from email.utils import formatdate
from time import time
from types import SimpleNamespace

import pytest

from evalsite.client import ApiError, Client, EvalsiteError, UnreachableError
from judging.remote import connection
from tests.support.installations import closed_port

TOKEN = "evalsite_secret"


@pytest.fixture
def pauses(relay, monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "_FIRST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


def test_it_imports_no_heavy_library():
    code = "import sys, evalsite.client; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "requests" in loaded and not {"django", "numpy", "celery", "pandas", "pydantic"} & set(loaded)


def test_the_environment_gives_what_the_arguments_leave_out(relay, monkeypatch):
    for name, value in [("EVALSITE_URL", f"{relay.url}/api/"), ("EVALSITE_TOKEN", f"{TOKEN}\n")]:
        monkeypatch.setenv(name, "")
        with pytest.raises(EvalsiteError, match=name):
            Client()
        monkeypatch.setenv(name, value)
    relay.answer("GET /me", 200, {"role": "admin"})
    assert Client().request("get", "me") == {"role": "admin"}
    assert (relay.headers["Authorization"], repr(Client())) == (f"Bearer {TOKEN}", f"Client('{relay.url}')")


def test_the_pauses_grow_and_the_last_fault_is_raised(relay, pauses):
    relay.answer("GET /me", 502, b"<html>", times=8)
    with pytest.raises(ApiError, match="answered 502: Bad Gateway"):
        Client(relay.url, TOKEN, retries=7).request("GET", "/me")
    assert all(most / 2 <= pause <= most for pause, most in zip(pauses, [1, 2, 4, 8, 16, 30, 30], strict=True))


def test_retry_after_is_obeyed_and_a_very_long_one_is_raised(relay, pauses):
    for wait in ("7", formatdate(time() + 60, usegmt=True), "soon", "3600"):
        relay.answer("GET /me", 429, {"detail": f"Wait {wait}."}, Retry_After=wait)
    with pytest.raises(ApiError, match="Wait 3600"):
        Client(relay.url, TOKEN).request("GET", "/me")
    assert pauses == [7, pytest.approx(60, abs=10), pytest.approx(3, abs=1)]


def test_a_reply_that_is_cut_off_is_asked_for_again(relay):
    relay.answer("GET /me", 200, b'{"ro', Content_Length=17)
    relay.answer("GET /me", 200, {"role": "admin"})
    assert Client(relay.url, TOKEN).request("GET", "/me") == {"role": "admin"}


@pytest.mark.parametrize(("method", "status"), [("POST", 503), ("DELETE", 502), ("GET", 500), ("GET", 401)])
def test_what_is_unsafe_or_useless_to_repeat_is_sent_once(relay, method, status):
    relay.answer(f"{method} /pick", status, {"detail": "No."}, times=2)
    with pytest.raises(ApiError) as caught:
        Client(relay.url, TOKEN).request(method, "/pick")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, copy.detail, str(copy)) == (status, "No.", f"The server answered {status}: No.")
    assert len(relay.seen) == 1


def test_a_site_that_is_down_is_tried_and_then_named(pauses):
    with closed_port() as port, pytest.raises(UnreachableError, match=f"127.0.0.1:{port} cannot be reached"):
        Client(f"http://127.0.0.1:{port}", TOKEN).report("v1")
    assert len(pauses) == 6


def test_a_token_that_the_server_repeats_is_in_no_error_or_log(relay, caplog):
    relay.answer("GET /me", 503, {"detail": f"\x1b[2J{TOKEN} is busy."}, times=2)
    with pytest.raises(ApiError) as caught:
        Client(relay.url, TOKEN, retries=1).request("GET", "/me")
    printed = "".join(traceback.format_exception(caught.value))
    assert "evalsite.client.ApiError: The server answered 503:  [2J[token] is busy." in printed
    assert "[token] is busy" in caplog.text and TOKEN not in printed + caplog.text + repr(caught.value)


def test_netrc_does_not_replace_the_token_and_no_redirect_is_followed(relay, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    relay.answer("POST /batches", 307, Location=f"{relay.url}/moved/api/batches")
    with pytest.raises(ApiError, match=f"redirects to {relay.url}/moved\\."):
        Client(relay.url, TOKEN).upload([{"prompt": "Q", "answer": "A"}], "v1")
    assert (relay.seen, relay.headers["Authorization"]) == (["POST /batches"], f"Bearer {TOKEN}")


@pytest.mark.parametrize("body", [b"<html>", [], {"result": "ok", "message": ""}])
def test_another_programs_reply_is_no_decision(relay, body):
    relay.answer("GET /batches/1/gate", 200, body)
    with pytest.raises(EvalsiteError, match="not Evalsite's"):
        Client(relay.url, TOKEN).gate(1, min_rate=0.5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda site: site.gate("v2"), "exactly one of min_rate, min_score, max_drop"),
        (lambda site: site.gate("v2", min_rate=0.5, max_drop=0), "exactly one"),
        (lambda site: site.gate("v2", min_rate=0.5, baseline="v1"), "A baseline goes with max_drop"),
        (lambda site: site.gate("v2", min_rate=0.5, criteria="tone"), "no option 'criteria'"),
        (lambda site: site.upload("rows.csv", subjekt="new"), "no option 'subjekt'"),
        (lambda site: site.upload("missing.csv"), "'missing.csv' cannot be read: No such file"),
        (lambda site: site.upload([{"prompt": "Q"}]), "Give the batch a name"),
        (lambda site: site.judge(1, spending_cap=float("nan")), "An option cannot be nan"),
    ],
    ids=range(8),
)
def test_a_mistake_in_the_arguments_sends_nothing(relay, call, words):
    with pytest.raises((EvalsiteError, TypeError), match=words):
        call(Client(relay.url, TOKEN))
    assert relay.seen == []
