import pytest

from benchmarks.servers import wait_until
from judging import signals
from judging.batches.deletion import delete_batch
from judging.errors import InputError, NotFoundError
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.models import Call, Outcome, Run
from judging.runs.control import cancel_run, pause_run, resume_run, retry_failed
from judging.runs.engine import work_until_done
from judging.runs.recorded import record_verdicts
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG, prefer_longest
from tests.support.runs import holding, judge_batch, longest_answers, read_outcomes, start


def once_under_way(action):
    done = []

    def on_progress(progress):
        if progress.concluded and not done:
            done.append(action())

    return on_progress


@pytest.fixture
def slow_run(judge_server):
    judge_server.latency = 0.05
    return start(make_pairs(count=150), judge_server.add_judge(concurrency=4))


def test_pausing_keeps_the_calls_in_flight_and_resuming_repeats_none(judge_server, slow_run):
    run = work_until_done(slow_run, once_under_way(lambda: pause_run(slow_run)))
    assert (run.state, run.pause_reason) == ("paused", "")
    assert run.calls_made == len(judge_server.requests) < 300

    judge_server.latency = 0
    resume_run(run)
    assert read_outcomes(work_until_done(run)) == longest_answers(run.criterion.batch)
    assert len(judge_server.requests) == 300


def test_cancelling_keeps_the_outcomes_and_counts_what_was_paid_for(judge_server, slow_run):
    run = work_until_done(slow_run, once_under_way(lambda: cancel_run(slow_run)))
    assert run.state == "cancelled"
    assert 0 < run.concluded == run.outcomes.count() < 150
    assert run.calls_made == len(judge_server.requests)
    assert not run.calls.filter(state="pending").exists()
    for refused in (pause_run, resume_run, retry_failed):
        with pytest.raises(InputError, match="cancelled"):
            refused(run)


def test_ctrl_c_frees_the_lane_and_loses_nothing(judge_server, slow_run):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        work_until_done(slow_run, once_under_way(interrupt))
    judge_server.latency = 0
    assert work_until_done(slow_run).state == "finished"
    assert len(judge_server.requests) == 300


def test_stopping_does_not_wait_for_a_server_that_hangs(judge_server):
    judge_server.respond = lambda asked: HANG
    run = start(make_pairs(), judge_server.add_judge())
    with holding(run.judge) as thread:
        wait_until(lambda: judge_server.in_flight == 8)
    thread.join(30)
    assert not thread.is_alive()
    assert set(run.calls.values_list("state", flat=True)) == {"pending"}


def test_asking_twice_does_no_harm(slow_run):
    for change, state in [(pause_run, "paused"), (resume_run, "running"), (cancel_run, "cancelled")]:
        change(slow_run)
        change(slow_run)
        assert slow_run.state == Run.objects.get().state == state


def test_a_finished_run_cannot_be_changed(judge_server):
    run = judge_batch(make_pairs(count=1), judge_server.add_judge())
    for refused in (pause_run, resume_run, cancel_run):
        with pytest.raises(InputError, match="finished"):
            refused(run)
    assert (retry_failed(run), run.state) == (0, "finished")


@pytest.mark.parametrize("cap", [0, -1, float("nan"), float("inf")])
def test_a_new_cap_must_be_a_real_amount(slow_run, cap):
    with pytest.raises(InputError, match="above zero"):
        resume_run(slow_run, spending_cap=cap)


def test_retrying_makes_only_the_failed_calls_again(judge_server):
    heard = []

    def listen(criterion_id, **_):
        heard.append(criterion_id)

    judge_server.respond = lambda asked: "unreadable" if "Reply 3.1" in asked.answers[0] else prefer_longest(asked)
    batch = make_pairs(count=6)
    run = judge_batch(batch, judge_server.add_judge())
    revision, newest = run.revision, run.outcomes.latest("pk").pk
    assert read_outcomes(run)["3"] == "failed"

    signals.run_stopped.connect(listen)
    judge_server.respond = prefer_longest
    assert (retry_failed(run), retry_failed(run)) == (1, 0)
    assert (run.state, run.concluded, run.finished_at, heard) == ("running", 5, None, [])
    assert run.revision > revision
    assert read_outcomes(work_until_done(run)) == longest_answers(batch)
    assert (len(judge_server.requests), heard) == (13, [run.criterion_id])
    assert run.outcomes.get(item__external_id="3").pk > newest


def test_recorded_verdicts_cannot_be_retried():
    rows = [VerdictRow(where="line 1", id="1", order="ab", verdict="error")]
    run = record_verdicts(make_pairs(count=1).criteria.get(), "elsewhere", rows)
    with pytest.raises(InputError, match="recorded elsewhere"):
        retry_failed(run)


def test_deleting_the_batch_stops_its_run_and_no_other(judge_server, slow_run, caplog):
    other = start(make_pairs("other", 30), slow_run.judge)
    with holding(slow_run.judge) as thread:
        with pytest.raises(NotFoundError, match="deleted"):
            work_until_done(slow_run, once_under_way(lambda: delete_batch(slow_run.criterion.batch)))
        thread.join(60)
    assert (Outcome.objects.count(), Call.objects.count(), Run.objects.get().state) == (30, 60, "finished")
    assert Run.objects.get() == other
    assert "unexpected" not in caplog.text
    with pytest.raises(NotFoundError):
        resume_run(slow_run)


def test_a_new_concurrency_applies_to_a_run_under_way(judge_server, slow_run):
    work_until_done(slow_run, once_under_way(lambda: judge_server.add_judge(concurrency=12)))
    assert judge_server.peak == 12
