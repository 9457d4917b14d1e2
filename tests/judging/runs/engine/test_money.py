import pytest

from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.runs.control import resume_run, retry_failed
from judging.runs.engine import work_until_done
from judging.runs.engine.states import CAP_REACHED, PILOT_DONE
from tests.support.batches import make_pairs
from tests.support.judge_server import Said, prefer_longest
from tests.support.runs import judge_batch, longest_answers, read_outcomes


def pairs(name, *answers):
    return create_batch(name, "pair", [ItemRow(str(id), "Which?", two) for id, two in enumerate(answers)])


@pytest.fixture
def cent_a_call(judge_server):
    judge_server.respond = lambda asked: Said(prefer_longest(asked), output_tokens=1000)
    return lambda name="served", **fields: judge_server.add_judge(name, output_price=10, **fields)


def test_an_identical_request_is_paid_for_once_across_batches(judge_server, cent_a_call):
    judge = cent_a_call()
    first = judge_batch(pairs("first", ["long one", "short"]), judge)
    second = judge_batch(pairs("second", ["long one", "short"], ["x", "yy"]), judge)
    assert read_outcomes(second) == {"0": "a", "1": "b"}
    assert (len(judge_server.requests), first.calls_made, second.calls_made) == (4, 2, 2)
    assert second.spent == pytest.approx(0.02)
    assert second.calls.filter(reused=True, reply__text__contains="A scripted reply.").count() == 2


def test_a_reused_reply_follows_its_answers_to_their_new_places(judge_server, monkeypatch):
    # The fences' code comes from the answers as uploaded, which would make the moved item's requests differ.
    monkeypatch.setattr("judging.judges.prompts.fences._choose_code", lambda words: "c0de")
    judge = judge_server.add_judge()
    answers = ["long, long one", "middling", "tiny"]
    for shift in range(3):
        moved = answers[shift:] + answers[:shift]
        run = judge_batch(create_batch(str(shift), "ranking", [ItemRow("1", "Which?", moved)]), judge)
        expected = ("abc"[moved.index(answers[0])], [4 - answers.index(answer) for answer in moved])
        assert list(run.calls.values_list("verdict", "scores")) == [expected] * 3
    assert len(judge_server.requests) == 3


def test_identical_requests_in_one_window_are_paid_for_once(judge_server):
    judge_server.latency = 0.05
    run = judge_batch(pairs("copies", *[["long one", "short"]] * 60), judge_server.add_judge())
    assert set(read_outcomes(run).values()) == {"a"}
    assert (run.concluded, run.calls_made, len(judge_server.requests)) == (60, 2, 2)


def test_a_failure_is_not_copied_to_an_identical_request(judge_server):
    judge_server.script("no verdict here")
    run = judge_batch(pairs("copies", *[["long one", "short"]] * 3), judge_server.add_judge(), strategy="single")
    assert sorted(read_outcomes(run).values()) == ["a", "a", "failed"]
    assert len(judge_server.requests) == 2


def test_repeats_within_rounds_are_real_calls(judge_server):
    run = judge_batch(make_pairs(count=3), judge_server.add_judge(), strategy="rounds")
    assert len(judge_server.requests) == run.calls.count() >= 12
    assert len({asked.prompt for asked in judge_server.requests}) == 6


def test_drift_checks_and_other_judges_make_real_calls(judge_server):
    batch, judge = make_pairs(count=3), judge_server.add_judge()
    judge_batch(batch, judge)
    items = list(batch.items.values_list("pk", flat=True))
    runs = [judge_batch(batch, judge, recheck=items), judge_batch(batch, judge_server.add_judge("alike"))]
    assert [(run.purpose, run.calls_made) for run in runs] == [("drift", 6), ("evaluation", 6)]
    assert len(judge_server.requests) == 18


def test_the_cap_pauses_within_one_call(judge_server, cent_a_call):
    batch = make_pairs(count=100)
    run = judge_batch(batch, cent_a_call(concurrency=64), spending_cap=0.305)
    assert (run.state, run.pause_reason, len(judge_server.requests)) == ("paused", CAP_REACHED, 31)
    assert run.spent == pytest.approx(0.31)

    with pytest.raises(InputError, match="higher cap"):
        resume_run(run)
    resume_run(run, spending_cap=5)
    assert read_outcomes(work_until_done(run)) == longest_answers(batch)
    assert len(judge_server.requests) == 200


def test_a_panel_shares_the_cap(judge_server, cent_a_call):
    judge, *panel = (cent_a_call(name, concurrency=32) for name in "xyz")
    run = judge_batch(make_pairs(count=200), judge, panel=panel, spending_cap=1)
    assert run.pause_reason == CAP_REACHED
    assert 100 <= len(judge_server.requests) == run.calls_made <= 100 + 2 * 32


def test_retrying_does_not_pass_the_cap(judge_server, cent_a_call):
    judge_server.script(Said("no verdict", output_tokens=1000))
    run = judge_batch(make_pairs(count=1), cent_a_call(), strategy="single", spending_cap=0.005)
    assert (run.state, retry_failed(run)) == ("finished", 1)
    assert (run.state, run.pause_reason) == ("paused", CAP_REACHED)


def test_a_pilot_judges_the_first_items_in_key_order_and_pauses(judge_server):
    batch = make_pairs(count=80)
    run = judge_batch(batch, judge_server.add_judge(), pilot=50)
    assert (run.state, run.pause_reason, len(judge_server.requests)) == ("paused", PILOT_DONE, 100)
    assert set(read_outcomes(run)) == {item.external_id for item in batch.items.order_by("key")[:50]}

    resume_run(run)
    assert (work_until_done(run).state, len(judge_server.requests)) == ("finished", 160)


def test_a_pilot_that_covers_the_batch_finishes(judge_server):
    assert judge_batch(make_pairs(count=5), judge_server.add_judge(), pilot=50).state == "finished"
