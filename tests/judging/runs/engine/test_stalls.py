"""A run whose judge has a wrong address or key."""

import re

import pytest
from django.utils import translation

from benchmarks.servers import wait_until
from judging.judges.versions import save_judge
from judging.management.run_output import describe_progress
from judging.models import Judge, Run
from judging.runs import progress
from judging.runs.control import resume_run
from judging.runs.descriptions import list_common_errors
from judging.runs.engine import retries, work_until_done
from tests.support.api import Api
from tests.support.batches import make_pairs
from tests.support.judge_server import JudgeServer, error, prefer_longest
from tests.support.runs import holding, judge_batch, longest_answers, read_outcomes, start


@pytest.fixture
def dying():
    """A server that answers ten requests, so that a run waits minutes for it to come back."""
    with JudgeServer() as server:
        server.respond = lambda asked: error(502, "Gone.") if len(server.requests) > 10 else prefer_longest(asked)
        yield server


def wait_for(run, **state):
    wait_until(lambda: Run.objects.filter(pk=run.pk, **state).exists(), what=str(state))
    run.refresh_from_db()


def wait_for_fault(run):
    wait_for(run, faults__icontains="Gone.", calls_made=10)


def test_the_cause_shows_while_it_waits_and_a_corrected_address_lets_it_go_on(
    dying, judge_server, admin, admin_client, monkeypatch
):
    monkeypatch.setattr(progress, "_HELD_UP_SECONDS", 0)
    batch, judge = make_pairs(), dying.add_judge(concurrency=1)
    run = start(batch, judge)
    with holding(judge):
        wait_for_fault(run)
        said = "Judge “served”: The server answered 502: Gone."
        assert Api(admin).get(f"/runs/{run.pk}")["progress"]["waiting_for"] == [said]
        page = admin_client.get(f"/runs/{run.pk}/").text
        assert said in page and f"/judges/{judge.pk}/edit/?stalled={run.pk}" in page
        assert said in describe_progress(progress.read_progress(run))
        save_judge("served", base_url=judge_server.url)
        wait_for(run, state="finished")
    assert (read_outcomes(run), run.faults, Judge.objects.count()) == (longest_answers(batch), {}, 1)
    assert len(judge_server.requests) == 70


def test_a_stuck_run_does_not_hold_up_a_new_versions(dying):
    batch, judge = make_pairs(), dying.add_judge(concurrency=1)
    stuck = start(batch, judge)
    with holding(judge), JudgeServer() as other:
        wait_for_fault(stuck)
        wait_for(start(batch, save_judge("served", base_url=other.url, model="another")), state="finished")
        wait_for(stuck, state="running", judge__base_url=dying.url)


def test_a_version_that_was_replaced_follows_the_new_address_when_it_is_resumed(dying, judge_server, monkeypatch):
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 0.1)
    run = judge_batch(make_pairs(), dying.add_judge(concurrency=1), pilot=5)
    assert save_judge("served", base_url=judge_server.url).version == 2
    for state in ("paused", "finished"):
        resume_run(run)
        assert work_until_done(run).state == state


def test_a_corrected_key_lets_the_run_go_on(judge_server, monkeypatch):
    monkeypatch.setenv("OLD_API_KEY", "the-old-one")
    monkeypatch.setenv("NEW_API_KEY", "the-new-one")
    judge_server.respond = lambda asked: (
        prefer_longest(asked) if "new" in asked.headers["authorization"] else error(401)
    )
    run = judge_batch(make_pairs(), judge_server.add_judge(key_variable="OLD_API_KEY"))
    assert run.state == "paused"
    judge_server.add_judge(key_variable="NEW_API_KEY")
    resume_run(run)
    assert (work_until_done(run).state, Judge.objects.count()) == ("finished", 1)


def test_a_panels_errors_name_the_member(judge_server):
    with JudgeServer() as other:
        judge, member = judge_server.add_judge("good"), other.add_judge("bad")
        other.respond = lambda asked: error(401, "Who?")
        run = judge_batch(make_pairs(count=2), judge, panel=[member])
        assert run.pause_reason.startswith("Judge “bad”: The server answered 401: Who?")
        other.respond = lambda asked: "Hm."
        resume_run(run)
        assert list_common_errors(work_until_done(run)) == [("Judge “bad”: The reply states no verdict.", 2)]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Cancel", "裁判“served”：它最近 25 次调用都没有给出判定。.*回复中没有给出判定。\n最近一条回复：Cancel"),
        (error(402, "100%(x)s used"), "裁判“served”：服务器.*402.*100%.x.s used\n[^a-z]+"),
    ],
)
def test_what_a_worker_stored_is_shown_in_the_readers_language(judge_server, reply, said):
    judge_server.respond = lambda asked: reply
    run = judge_batch(make_pairs(), judge_server.add_judge())
    assert progress.read_progress(run).pause_reason == run.pause_reason
    with translation.override("zh-hans"):
        assert re.fullmatch(said, progress.read_progress(run).pause_reason)
