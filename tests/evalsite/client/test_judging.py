import threading

import pytest

from benchmarks.servers import wait_until
from evalsite.client import ApiError, RunError
from judging.models import Run
from judging.runs import starting
from judging.runs.engine import work_until_done
from tests.support.batches import make_pairs
from tests.support.judge_server import error, prefer_longest

ROWS = [{"id": n, "prompt": f"Q{n}?", "answer": f"A{n}"} for n in range(6)]


@pytest.fixture
def batch(remote, judge_server):
    judge_server.add_judge(input_price=1, concurrency=1)
    return remote.upload(ROWS, "v1", series="bot")["id"]


@pytest.mark.slow
def test_a_run_is_awaited_and_paid_for_once_and_the_next_version_needs_no_judge(
    remote, relay, batch, judge_server, worker
):
    with pytest.raises(ApiError, match="Name a judge"):
        remote.judge("v1")
    relay.lose(f"POST /batches/{batch}/runs")
    assert remote.judge("v1", "served", pilot=2)["progress"]["concluded"] == 2
    relay.lose(f"POST /batches/{batch}/runs")
    run = remote.judge("v1", judge="served")
    assert (run["state"], Run.objects.count(), len(judge_server.requests)) == ("finished", 1, 6)
    remote.upload([row | {"answer": "Other"} for row in ROWS], "v2", series="bot")
    assert remote.judge("v2")["judge"] == "served"
    assert remote.report("v2")["judged"] == 6
    assert remote.gate("v1", min_rate=0.5)["result"] == "undecided"
    assert remote.goal("v1", min_rate=0.5)["result"] == "open"


@pytest.mark.slow
def test_a_run_that_pauses_or_fails_on_items_is_an_error_with_the_cause(remote, batch, judge_server, worker):
    judge_server.respond = lambda asked: error(401, "Who are you?")
    with pytest.raises(RunError, match=r"is paused after 0 of 6 items\..*Who are you"):
        remote.judge("v1", "served")

    refusal = error(400, "Not this one.", "content_filter")
    judge_server.respond = lambda asked: refusal if "Q3?" in asked.prompt else prefer_longest(asked)
    with pytest.raises(RunError, match=r"(?s)failed on 1 of 6 items.*1 failed: .*Not this one") as caught:
        remote.judge("v1", "served")
    assert remote.judge("v1", "served", max_failed=1) == caught.value.run

    judge_server.respond = prefer_longest
    assert remote.judge("v1", "served", retry_failed=True)["progress"]["failed"] == 0


def test_a_run_that_failed_on_every_item_is_an_error_whatever_is_allowed(remote, batch, judge_server):
    judge_server.respond = lambda asked: error(400, "No.", "content_filter")
    run = remote.request("POST", f"/batches/{batch}/runs", {"judge": "served", "sample": 2})
    work_until_done(Run.objects.get(pk=run["id"]))
    with pytest.raises(RunError, match="failed on 2 of 2"):
        remote.judge("v1", "served", sample=2, max_failed=10)


def test_a_run_that_no_worker_takes_or_that_is_cancelled_is_an_error(remote, relay, batch):
    remote._patience = 0.1
    with pytest.raises(RunError, match=r"stood still at 0 of 6 items.*worker") as caught:
        remote.judge("v1", "served")

    def cancel():
        wait_until(lambda: poll in relay.seen, what="the client's first look")
        remote.request("POST", f"{poll[4:]}/cancel")

    remote._patience, poll = 60, f"GET /runs/{caught.value.run['id']}"
    relay.seen.clear()
    (thread := threading.Thread(target=cancel)).start()
    with pytest.raises(RunError, match="was cancelled after 0 of 6"):
        remote.judge("v1", "served")
    thread.join()


@pytest.mark.parametrize(("pilot", "state"), [(None, "finished"), (2, "paused")])
def test_a_repeated_start_leaves_a_run_that_has_just_ended(transactional_db, judge_server, pilot, state):
    draft = starting.draft_run(make_pairs(count=4).criteria.get(), judge_server.add_judge(), pilot=pilot)
    stale = Run.objects.get(pk=starting.start_draft(draft).pk)
    work_until_done(Run.objects.get())
    assert not starting.carry_on(stale, draft)
    assert (stale.state, Run.objects.get().state) == (state, state)
