"""What each kind of error from a server leads to."""

import asyncio
import random
import time
from collections import defaultdict

import pytest

from judging.models import Reply
from judging.runs.control import resume_run
from judging.runs.engine import retries, work_until_done
from judging.signals import run_stopped
from tests.support.batches import make_pairs
from tests.support.installations import closed_port
from tests.support.judge_server import HANG, RESET, Raw, Said, error, prefer_longest
from tests.support.runs import judge_batch, longest_answers, read_outcomes


def about(number):
    return lambda asked: f"Question {number} of" in asked.prompt


@pytest.mark.parametrize("failure", [*map(error, [408, 409, 429, 500, 502, 503, 529]), RESET, HANG])
def test_a_passing_failure_is_tried_again(judge_server, failure):
    judge_server.script(failure, failure)
    batch = make_pairs(count=2)
    run = judge_batch(batch, judge_server.add_judge(timeout=2 if failure is HANG else 60))
    assert read_outcomes(run) == longest_answers(batch)
    assert (len(judge_server.requests), run.calls_made) == (6, 4)


def test_a_fifth_of_requests_failing_changes_nothing(judge_server):
    chance = random.Random(1)
    failures = [error(500), error(429), error(503), RESET]
    judge_server.respond = lambda asked: chance.choice(failures) if chance.random() < 0.2 else prefer_longest(asked)
    batch = make_pairs(count=200)
    assert read_outcomes(judge_batch(batch, judge_server.add_judge())) == longest_answers(batch)


@pytest.mark.parametrize("headers", [{"Retry-After": "1"}, {"retry-after-ms": "1000"}])
def test_retry_after_is_obeyed(judge_server, headers):
    judge_server.script(error(429, headers=headers))
    judge_batch(make_pairs(count=1), judge_server.add_judge(), strategy="single")
    first, second = judge_server.requests
    assert second.at - first.at >= 1


def test_waits_double_with_jitter_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 1)
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 4)
    for tries, most in [(1, 1), (2, 2), (3, 4), (5000, 4)]:
        waits = {retries._choose_wait(tries, retries.RetryLater()) for _ in range(50)}
        assert len(waits) == 50 and most / 2 <= min(waits) <= max(waits) <= most


def test_a_wait_of_hours_pauses_the_run(judge_server):
    judge_server.respond = lambda asked: error(429, "Daily limit.", headers={"Retry-After": "20000"})
    run = judge_batch(make_pairs(), judge_server.add_judge())
    assert run.state == "paused"
    assert "over an hour" in run.pause_reason and "Daily limit." in run.pause_reason


def test_a_pause_for_a_servers_error_is_signalled(judge_server):
    judge_server.respond, heard = lambda asked: error(401, "Bad key."), []

    def listen(criterion_id, **_details):
        heard.append(criterion_id)

    run_stopped.connect(listen)
    run = judge_batch(make_pairs(), judge_server.add_judge())
    run_stopped.disconnect(listen)
    assert (run.state, heard) == ("paused", [run.criterion_id])


def test_concurrency_falls_on_429s_and_recovers(judge_server):
    answered, refused = 0, 0

    async def respond(asked):
        nonlocal answered, refused
        if answered < 100 and judge_server.in_flight > 4:
            refused += 1
            return error(429)
        await asyncio.sleep(0.03)
        answered += 1
        if answered == 100:
            judge_server.peak = 0
        return prefer_longest(asked)

    judge_server.respond = respond
    batch = make_pairs(count=250)
    run = judge_batch(batch, judge_server.add_judge(concurrency=16))
    assert read_outcomes(run) == longest_answers(batch)
    assert 0 < refused <= 16 + 100 / 10  # a place for each, and a place back for every ten answers
    assert judge_server.peak == 16


@pytest.mark.parametrize(
    "refusal",
    [
        error(401, "Wrong key."),
        error(403, "Not allowed."),
        error(404, "The model `x` does not exist."),
        error(429, "You ran out.", "insufficient_quota"),
    ],
)
def test_a_refusal_pauses_at_once_with_the_servers_words(judge_server, refusal):
    judge_server.respond = lambda asked: refusal
    batch = make_pairs()
    run = judge_batch(batch, judge_server.add_judge(concurrency=4))
    assert (run.state, run.concluded) == ("paused", 0)
    assert refusal.body["error"]["message"] in run.pause_reason
    assert len(judge_server.requests) <= 4

    judge_server.respond = prefer_longest
    resume_run(run)
    assert read_outcomes(work_until_done(run)) == longest_answers(batch)


def test_a_wrong_address_pauses_the_run_and_fails_nothing(judge_server):
    with closed_port() as port:
        run = judge_batch(make_pairs(), judge_server.add_judge(base_url=f"http://127.0.0.1:{port}/v1"))
    assert (run.state, run.concluded) == ("paused", 0)
    assert "is not answering" in run.pause_reason and "connection to the server failed" in run.pause_reason


@pytest.mark.parametrize("failure", [error(500, "Broken."), error(429, "Busy."), RESET])
@pytest.mark.slow
def test_a_server_that_goes_down_and_stays_down_pauses_the_run(judge_server, monkeypatch, failure):
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 1)
    judge_server.respond = lambda asked: failure if len(judge_server.requests) > 60 else prefer_longest(asked)
    batch = make_pairs(count=100)
    run = judge_batch(batch, judge_server.add_judge(concurrency=4))
    assert run.state == "paused" and "is not answering" in run.pause_reason
    assert not run.calls.filter(state="failed").exists()

    judge_server.respond = prefer_longest
    resume_run(run)
    assert read_outcomes(work_until_done(run)) == longest_answers(batch)


def test_an_outage_longer_than_a_calls_tries_is_waited_out(judge_server):
    judge_server.respond = lambda asked: error(500) if 60 < len(judge_server.requests) < 260 else prefer_longest(asked)
    batch = make_pairs(count=100)
    assert read_outcomes(judge_batch(batch, judge_server.add_judge(concurrency=4))) == longest_answers(batch)


@pytest.mark.parametrize("failure", [error(500, "It broke."), error(503, "It broke."), RESET])
@pytest.mark.parametrize(("place", "concurrency"), [(0, 1), (5, 8), (9, 1)])
def test_an_item_that_always_errors_ends_as_failed(judge_server, failure, place, concurrency):
    batch = make_pairs(count=10)
    bad = batch.items.order_by("key")[place].external_id
    judge_server.respond = lambda asked: failure if about(bad)(asked) else prefer_longest(asked)
    run = judge_batch(batch, judge_server.add_judge(concurrency=concurrency))

    assert run.state == "finished"
    assert read_outcomes(run) == longest_answers(batch) | {bad: "failed"}
    assert sum(map(about(bad), judge_server.requests)) == 2 * 12
    assert len(judge_server.requests) <= 2 * 12 + 18 + 2  # and at most one witness for each bad call
    assert Reply.objects.filter(error__contains="failed on this one 12 times").count() == 2


def test_an_item_that_always_times_out_ends_as_failed(judge_server):
    judge_server.respond = lambda asked: HANG if about(1)(asked) else prefer_longest(asked)
    run = judge_batch(make_pairs(count=2), judge_server.add_judge(timeout=1), strategy="single")
    assert (run.state, read_outcomes(run)["1"]) == ("finished", "failed")
    assert sum(map(about(1), judge_server.requests)) == 3


def test_a_rejected_item_fails_without_another_try(judge_server):
    rejection = error(400, "This model's maximum context length is 4096 tokens.")
    judge_server.respond = lambda asked: rejection if about(2)(asked) else prefer_longest(asked)
    batch = make_pairs(count=4)
    run = judge_batch(batch, judge_server.add_judge())
    assert read_outcomes(run) == longest_answers(batch) | {"2": "failed"}
    assert len(judge_server.requests) == 8


def test_the_rate_limit_counts_retries_and_second_askings(judge_server):
    tries = defaultdict(int)

    def respond(asked):
        tries[asked.prompt] += 1
        return [error(500), Said(""), prefer_longest(asked)][tries[asked.prompt] - 1]

    judge_server.respond = respond
    judge, batch = judge_server.add_judge(requests_per_minute=1200), make_pairs(count=4)
    began = time.monotonic()
    judge_batch(batch, judge)
    assert len(judge_server.requests) == 24
    assert all(asked.at - began >= 0.05 * number for number, asked in enumerate(judge_server.requests))


def test_a_context_that_parallel_requests_fill_fails_no_item(judge_server):
    async def respond(asked):
        crowded = judge_server.in_flight > 1
        await asyncio.sleep(0.005)
        return error(500, "Context size has been exceeded.", "server_error") if crowded else prefer_longest(asked)

    judge_server.respond = respond
    batch = make_pairs(count=20)
    assert read_outcomes(judge_batch(batch, judge_server.add_judge(concurrency=4))) == longest_answers(batch)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(500, "Context size has been exceeded.", "server_error"), "Context size"),
        (error(400, "Could not finish the message because max_tokens or model output limit was reached."), "cut off"),
        (error(403, "Request blocked: prompt injection patterns detected", 403), "Request blocked"),
        (Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), "content filter"),
    ],
)
def test_an_item_that_a_provider_cannot_take_fails_and_the_run_goes_on(judge_server, reply, cause):
    judge_server.respond = lambda asked: reply if about(2)(asked) else prefer_longest(asked)
    batch = make_pairs(count=6)
    run = judge_batch(batch, judge_server.add_judge())
    assert (run.state, read_outcomes(run)) == ("finished", longest_answers(batch) | {"2": "failed"})
    assert Reply.objects.filter(error__contains=cause).count() == 2
