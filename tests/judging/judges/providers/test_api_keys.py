import traceback

import pytest

from judging.judges.providers import RetryLater, StopRun
from tests.support.calls import ask, judge_on, make_request
from tests.support.judge_server import JudgeServer, Raw, Said, error

KEY = "test/key+0123456789"


@pytest.fixture(params=["openai", "anthropic"])
def judge(request, judge_server, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", f"{KEY}\n")
    return judge_on(judge_server, request.param, key_variable="TEST_API_KEY")


def test_no_key_is_sent_unless_the_judge_names_one(judge_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(judge_on(judge_server))
    [asked] = judge_server.requests
    assert KEY not in str(asked) and "authorization" not in asked.headers


def test_a_request_does_not_hold_the_key(judge):
    assert KEY not in repr(make_request(judge))


def test_a_key_echoed_in_a_reply_is_redacted(judge_server, judge):
    judge_server.script(Said(f"You sent {KEY}. [[A]]", model=f"m-{KEY}"), error(413, f"Too long for {KEY}"))
    judged, failed = ask(judge), ask(judge)
    assert (judged.verdict, judged.text, judged.served_model) == ("a", "You sent [key]. [[A]]", "m-[key]")
    assert failed.error == "The server answered 413: Too long for [key]"


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Bad key {KEY}"),
        error(401, "Bad key test****************6789"),
        error(500, "x" * 590 + f" {KEY}"),
        Raw(404, b"No page /?key=test%2Fkey%2B0123456789"),
        Raw(422, rb'{"detail": [{"input": "test\/key+0123456789"}]}'),
    ],
)
def test_a_key_echoed_in_an_error_is_redacted(judge_server, judge, reply, caplog):
    judge_server.respond = lambda asked: reply
    with pytest.raises((StopRun, RetryLater)) as raised:
        ask(judge)
    assert "[key]" in str(raised.value)
    logged = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert "6789" not in logged
    assert "test/key" not in logged


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(judge_server, judge, status):
    with JudgeServer() as elsewhere:
        judge_server.script(Raw(status, b"", {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(StopRun, match="Redirects are not followed"):
            ask(judge)
    assert elsewhere.requests == []


@pytest.mark.parametrize(("value", "cause"), [("", "is not set"), ("abc\ndef", "no key has"), ("“abc”", "no key has")])
def test_a_missing_or_broken_key_stops_the_run_before_any_request(judge_server, judge, monkeypatch, value, cause):
    monkeypatch.setenv("TEST_API_KEY", value)
    with pytest.raises(StopRun, match=f"TEST_API_KEY .*{cause}"):
        ask(judge)
    assert judge_server.requests == []


def test_the_environments_proxy_is_used(judge_server, monkeypatch):
    with JudgeServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(judge_on(judge_server)).verdict == "b"
    assert (len(proxy.requests), len(judge_server.requests)) == (1, 0)
