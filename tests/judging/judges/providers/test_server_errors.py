"""Each error of a model server means: try later, stop the run, or fail this item."""

import math
import socket
import time
from email.utils import formatdate

import pytest

from judging.judges.providers import RetryLater, StopRun, transport
from tests.support.calls import ask, judge_on, make_request, send_all
from tests.support.judge_server import HANG, RESET, Raw, Said, error, verdict


def anthropic_error(status, kind, message, **more):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message, **more}})


@pytest.mark.parametrize(
    ("reply", "throttled"),
    [
        (RESET, False),
        *[(error(status), False) for status in (408, 409, 500, 502, 504)],
        (Raw(502, b"<html>Bad gateway</html>"), False),
        (Raw(200, b'{"choices": [{"mess'), False),
        (Raw(200, {"error": {"code": 502, "message": "Provider returned error"}}), False),
        (Raw(200, {"choices": [{"error": {"code": 429, "message": "Slow down"}}]}), True),
        (error(429, "Rate limit reached. Add a payment method at /account/billing.", "rate_limit_exceeded"), True),
        (Raw(429, [{"error": {"message": "You exceeded your current quota, check your billing details."}}]), True),
        (Raw(200, {"error": "502 Bad Gateway"}), False),
        (Raw(200, {"choices": [], "code": "502", "message": "Upstream error"}), False),
        (Raw(200, b"<html><head><title>502 Bad Gateway</title></head></html>"), False),
        (Said("{", choice={"finish_reason": "error"}), False),
        (error(500, "Context size has been exceeded.", "server_error"), False),
        (Raw(402, {"error": {"code": 402, "metadata": {"reason": "in_flight_budget_exhausted"}}}), True),
        (error(503, "Loading model", "unavailable_error"), False),
        (anthropic_error(529, "overloaded_error", "Overloaded"), True),
    ],
)
def test_a_passing_fault_is_left_to_the_caller_to_retry(judge_server, reply, throttled):
    judge_server.script(reply)
    with pytest.raises(RetryLater) as raised:
        ask(judge_on(judge_server))
    assert (raised.value.throttled, raised.value.seconds, len(judge_server.requests)) == (throttled, None, 1)


def test_a_silent_server_times_out(judge_server):
    judge_server.script(HANG)
    with pytest.raises(RetryLater, match=r"within 0\.1 seconds"):
        ask(judge_on(judge_server, timeout=0.1))


def test_a_closed_port_is_tried_later(judge_server):
    judge = judge_on(judge_server)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judge.base_url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(RetryLater, match="connection to the server failed"):
            ask(judge)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "7", "retry-after-ms": "soon"}, 7),
        ({"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"Retry-After": "-3"}, 0),
        ({"Retry-After": "1e30"}, 86400),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "later"}, None),
    ],
)
def test_the_wait_that_the_server_asks_for(judge_server, headers, seconds):
    judge_server.script(error(429, headers=headers))
    with pytest.raises(RetryLater) as raised:
        ask(judge_on(judge_server))
    assert raised.value.seconds == seconds


def test_a_wait_given_as_a_date(judge_server):
    judge_server.script(error(429, headers={"Retry-After": formatdate(time.time() + 600, usegmt=True)}))
    with pytest.raises(RetryLater) as raised:
        ask(judge_on(judge_server))
    assert 540 < raised.value.seconds <= 600


@pytest.mark.parametrize(
    ("reply", "shown", "advice"),
    [
        (error(401, "Who are you?"), "Who are you?", "No key was sent"),
        (error(403, "Not in your region"), "Not in your region", "No key was sent"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "API key not valid.", "No key was sent"),
        (error(404, "The model `x` does not exist", "model_not_found"), "`x` does not exist", "model's name"),
        (Raw(404, {"error": "model 'x' not found"}), "model 'x' not found", "model's name"),
        (anthropic_error(404, "not_found_error", "model: x"), "model: x", "model's name"),
        (error(400, "Unsupported parameter: 'temperature'"), "'temperature'", "Change or clear"),
        (error(429, "You exceeded your quota.", "insufficient_quota"), "exceeded your quota", "Add credit"),
        (error(403, "The guardrail's budget is used up"), "budget is used up", "No key was sent"),
        (error(404, "No such deployment", "DeploymentNotFound"), "No such deployment", "model's name"),
        (error(402, "Pay up"), "Pay up", "Add credit"),
        (anthropic_error(400, "invalid_request_error", "Your credit balance is too low"), "too low", "Add credit"),
        (anthropic_error(400, "x", "You have reached your specified API usage limits"), "usage limits", "Add credit"),
        (
            anthropic_error(429, "rate_limit_error", "Paused", details={"error_code": "enforced_spend_limit_reached"}),
            "Paused",
            "Add credit",
        ),
        (Raw(404, b"Not Found"), "Not Found", "base URL"),
        (Raw(200, b"<!doctype html><title>Chat</title>"), "not a model's reply", "base URL"),
        (error(401, "a\x00\x1b[2J\ud800"), "a\ufffd\ufffd[2J\ufffd", "No key was sent"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once(judge_server, reply, shown, advice):
    judge_server.script(reply)
    with pytest.raises(StopRun) as raised:
        ask(judge_on(judge_server, temperature=0.7))
    assert shown in str(raised.value)
    assert advice in str(raised.value)
    assert len(judge_server.requests) == 1


def test_https_to_a_plain_server_stops_the_run(judge_server):
    judge = judge_on(judge_server)
    judge.base_url = judge.base_url.replace("http:", "https:")
    with pytest.raises(StopRun, match="http against https"):
        ask(judge)


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "The response was filtered.", "content_filter"),
        error(400, "Too much.", "context_length_exceeded"),
        error(400, "the request exceeds the available size", "exceed_context_size_error"),
        Raw(400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        anthropic_error(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
        error(403, "Your input was flagged by moderation"),
        error(429, "Request too large for gpt-4o on tokens per min"),
        Raw(413, b"<html>Entity too big</html>"),
    ],
)
def test_a_fault_of_the_item_fails_only_that(judge_server, reply):
    judge_server.script(reply)
    response = ask(judge_on(judge_server))
    assert (response.verdict, response.usage.input_tokens, len(judge_server.requests)) == ("", 0, 1)
    assert response.error.startswith(f"The server answered {reply.status}: ")


@pytest.mark.parametrize(
    ("answer", "read", "cut"),
    [
        ("a word " * 5000, 4096, True),
        ("a word " * 5000, 3000, True),
        ("很长的回答" * 3000, 3000, True),
        ("a word " * 5000, 10_400, False),
        (" " * 30_000, 700, False),
        ("a word " * 5000, 10, False),
    ],
    ids=range(6),
)
def test_a_prompt_that_the_server_silently_cut_fails(judge_server, answer, read, cut):
    judge_server.script(Said(verdict("A"), input_tokens=read))
    response = ask(judge_on(judge_server), answer, "Paris.")
    assert (response.verdict, "larger context window" in response.error) == ("" if cut else "a", cut)


@pytest.mark.parametrize(("window", "cut_to"), [(4096, 2050), (4096, 2061), (2048, 1026), (2048, 2048), (2048, 2047)])
@pytest.mark.parametrize("bytes_a_token", [1.5, 4, 5])
def test_every_prompt_that_ollama_cuts_is_noticed_and_no_other(judge_server, window, cut_to, bytes_a_token):
    """Old versions cut a prompt to the window, and new ones to about half of it."""

    def count(asked):
        return int(sum(len(message["content"]) for message in asked.body["messages"]) / bytes_a_token)

    def respond(asked):
        return Said(verdict("A"), input_tokens=cut_to if count(asked) >= window else count(asked))

    judge_server.respond, judge = respond, judge_on(judge_server)
    ask(judge, "", "Paris.")
    framing = count(judge_server.requests[0])
    for tokens in (1024, 2030, 2047, 2048, 2050, 2061, 2300, 4090, 4100, 5000, 9000):
        before = len(judge_server.requests)
        response = ask(judge, "y" * math.ceil((tokens - framing) * bytes_a_token), "Paris.")
        true = count(judge_server.requests[before])
        if (true, window) != (2047, 2048):  # It fills the window, and leaves no room for a reply.
            assert (response.verdict, "context window" in response.error) == (
                ("", True) if true >= window else ("a", False)
            )


def test_a_reached_output_limit_gets_more_room_once_and_is_counted(judge_server):
    judge_server.script(
        error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    )
    response = ask(judge_on(judge_server))
    assert [asked.body["max_tokens"] for asked in judge_server.requests] == [1024, 2048]
    assert (response.verdict, response.usage.output_tokens) == ("b", 1024 + 20)


@pytest.mark.parametrize("message", [{}, {"message": {"content": verdict("A")}}])
def test_a_filtered_reply_is_reported_as_that(judge_server, message):
    judge_server.script(Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"} | message]}))
    response = ask(judge_on(judge_server))
    assert (response.verdict, len(judge_server.requests)) == ("", 1)
    assert "content filter blocked the reply (content_filter: PROHIBITED_CONTENT)" in response.error


@pytest.mark.parametrize(("late", "billed"), [(30, 0), (0, 1024)])
def test_a_request_that_a_gateway_gives_up_on_late_may_be_billed(judge_server, monkeypatch, late, billed):
    monkeypatch.setattr(transport, "BILLED_AFTER_SECONDS", late)
    judge_server.script(error(504))
    with pytest.raises(RetryLater) as raised:
        ask(judge_on(judge_server))
    assert raised.value.usage.output_tokens == billed


def test_a_first_try_is_paid_for_when_the_second_is_interrupted(judge_server):
    judge_server.script(Said("", input_tokens=300, output_tokens=9), error(429))
    with pytest.raises(RetryLater) as raised:
        ask(judge_on(judge_server))
    assert (raised.value.usage.input_tokens, raised.value.usage.output_tokens) == (300, 9)


def test_every_request_but_the_first_waits_its_turn(judge_server):
    judge_server.script(error(400, "No logprobs here"), Said(""))
    seen = []

    async def take_turn():
        seen.append(len(judge_server.requests))

    judge = judge_on(judge_server)
    send_all(judge, [make_request(judge)], before_repeat=take_turn)
    assert seen == [1, 2]


@pytest.mark.parametrize("usage", [None, "many", {"prompt_tokens": -1}, {"prompt_tokens": 1e99}])
def test_missing_usage_is_estimated(judge_server, usage):
    judge_server.script(Raw(200, {"choices": [{"message": {"content": verdict("A")}}], "usage": usage}))
    judge = judge_on(judge_server)
    response = ask(judge)
    assert (response.verdict, response.usage.output_tokens) == ("a", 12)
    assert response.usage.input_tokens == make_request(judge).input_tokens


@pytest.mark.parametrize("choices", [[], None, [None], [{"message": None}], [{"message": {"content": 5}}]])
def test_a_malformed_completion_is_an_empty_one(judge_server, choices):
    judge_server.respond = lambda asked: Raw(200, {"choices": choices})
    assert ask(judge_on(judge_server)).error == "The reply was empty."
