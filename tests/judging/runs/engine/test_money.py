import pytest

from benchmarks.servers import wait_until
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.models import Judge, Run
from judging.runs.control import resume_run, retry_failed
from judging.runs.cost_forecast import forecast_run
from judging.runs.engine import shares, work_until_done
from judging.runs.engine.states import CAP_REACHED, PILOT_DONE
from judging.runs.starting import Draft
from tests.support.api import Api
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG, Raw, Said, error, prefer_longest, verdict
from tests.support.results import run_command
from tests.support.runs import holding, judge_batch, longest_answers, read_outcomes, start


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
    monkeypatch.setattr("judging.judges.prompts.fences.choose_code", lambda words: "c0de")
    judge = judge_server.add_judge()
    answers = ["long, long one", "middling", "tiny"]
    for shift in range(3):
        moved = answers[shift:] + answers[:shift]
        run = judge_batch(create_batch(str(shift), "ranking", [ItemRow("1", "Which?", moved)]), judge)
        expected = ("abc"[moved.index(answers[0])], [4 - answers.index(answer) for answer in moved])
        assert list(run.calls.values_list("verdict", "scores")) == [expected] * 3
    assert len(judge_server.requests) == 3 + 2  # Each later run asks once, to learn the model's name.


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


@pytest.mark.parametrize(("now", "reused"), [("model-1", 19), ("model-2", 0)])
def test_replies_are_reused_only_while_the_server_names_the_same_model(judge_server, admin, admin_client, now, reused):
    judge, batch = judge_server.add_judge(), make_pairs(count=20)
    judge_server.respond = lambda asked: Said(prefer_longest(asked), model="model-1")
    judge_batch(batch, judge)
    judge_server.respond = lambda asked: Said(verdict("tie"), model=now)
    run = judge_batch(batch, judge, strategy="single")
    assert set(run.calls.values_list("served_model", flat=True)) == {now}
    assert (run.calls_reused, run.calls_made, run.outcomes.filter(value="tie").count()) == (reused, *[20 - reused] * 2)
    assert Api(admin).get(f"/runs/{run.pk}")["progress"]["calls_reused"] == reused
    assert ("Replies reused</dt><dd>19<" in admin_client.get(f"/runs/{run.pk}/").text) == bool(reused)


def test_a_server_that_names_no_model_is_asked_again_in_each_run(judge_server):
    judge_server.respond = lambda asked: Raw(200, {"choices": [{"message": {"content": prefer_longest(asked)}}]})
    judge = judge_server.add_judge()
    runs = [judge_batch(pairs(name, *[["long one", "short"]] * 5), judge) for name in "xy"]
    assert [(run.calls_made, run.calls_reused) for run in runs] == [(2, 8), (2, 8)]


def test_calls_that_time_out_count_toward_the_cap(judge_server, cent_a_call):
    judge_server.respond = lambda asked: HANG
    run = judge_batch(make_pairs(), cent_a_call(timeout=0.5, parameters={"max_tokens": 1000}), spending_cap=0.015)
    assert (run.pause_reason, run.calls_lost, run.concluded, len(judge_server.requests)) == (CAP_REACHED, 2, 0, 2)
    assert run.spent == pytest.approx(0.02)
    assert Judge().timeout == 600


def test_a_server_that_only_times_out_is_not_paid_for_long(judge_server, cent_a_call):
    judge_server.respond = lambda asked: HANG
    run = judge_batch(make_pairs(), cent_a_call(timeout=0.3, concurrency=1))
    assert ("No reply came" in run.pause_reason, run.calls_lost, run.concluded) == (True, 3, 0)


def test_calls_that_a_stopping_worker_abandons_are_counted(judge_server, cent_a_call):
    judge_server.respond = lambda asked: HANG
    run = start(make_pairs(), judge := cent_a_call(concurrency=3))
    with holding(judge):
        wait_until(lambda: len(judge_server.requests) == 3)
    run.refresh_from_db()
    assert (run.calls_lost, run.spent > 0) == (3, True)


@pytest.mark.parametrize(("price", "cost"), [(None, 0.4 + 0.6 * 1.25), (2, 0.4 + 0.6 * 2)])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_cache_writes_have_their_own_price_in_the_cost_and_the_forecast(judge_server, provider, price, cost):
    usage = {"prompt_tokens": 500, "prompt_tokens_details": {"cache_write_tokens": 300}}
    usage |= {"input_tokens": 200, "cache_creation_input_tokens": 300}
    reply = {"choices": [{"message": {"content": verdict("A")}}], "content": verdict("A"), "usage": usage}
    judge_server.respond = lambda asked: Raw(200, reply)
    judge = judge_server.add_judge(provider=provider, input_price=1, cache_write_price=price)
    run = judge_batch(make_pairs(count=8), judge, strategy="single", pilot=4)
    assert run.spent == pytest.approx(4 * 500e-6 * cost)
    assert forecast_run(Draft.of(run)).least.cost == pytest.approx(run.spent, rel=0.02)


@pytest.mark.parametrize(("reply", "requests"), [("I like both.", 25), (Said("I like both", "length"), 50)])
def test_a_judge_that_gives_no_verdicts_is_stopped_early_whatever_its_window(judge_server, reply, requests):
    judge_server.respond, judge_server.latency = lambda asked: reply, 0.02
    run = judge_batch(make_pairs(count=300), judge_server.add_judge(concurrency=256))
    assert (run.state, len(judge_server.requests)) == ("paused", requests)
    assert "last 25 calls gave no verdict" in run.pause_reason and "The last reply: I like both" in run.pause_reason


def test_so_is_one_that_stops_giving_them_but_refusals_that_cost_nothing_go_on(judge_server, monkeypatch):
    monkeypatch.setattr(shares, "_LATER_FAILURES", 30)
    judge = judge_server.add_judge(concurrency=1)
    for name, reply, ending in [("x", "Hm.", ("paused", 31)), ("y", error(413), ("finished", 80))]:
        judge_server.script(verdict("A"))
        judge_server.respond = lambda asked, reply=reply: reply
        run = judge_batch(make_pairs(name), judge)
        assert (run.state, run.calls_made) == ending


def test_a_cap_that_would_limit_nothing_is_refused(judge_server, cent_a_call):
    batch, free, paid = make_pairs(), judge_server.add_judge("free"), cent_a_call("paid")
    hosted = judge_server.add_judge("hosted", key_variable="HOSTED_API_KEY")
    for judge, panel in [(free, []), (paid, [hosted])]:
        with pytest.raises(InputError, match=f"“{[judge, *panel][-1]}” has no prices"):
            start(batch, judge, panel=panel, spending_cap=1)
    with pytest.raises(InputError, match="has no prices"):
        resume_run(start(batch, free), spending_cap=1)
    start(batch, paid, spending_cap=1)
    with pytest.raises(InputError, match="has a spending cap"):
        save_judge("paid", output_price=0)
    assert Judge.objects.get(name="paid").output_price == 10


def test_a_cap_changes_only_on_purpose(cent_a_call, admin, admin_client):
    batch, judge, api = make_pairs(), cent_a_call(), Api(admin)
    run = start(batch, judge)
    page, new = f"/runs/{run.pk}", f"/batches/{batch.pk}/runs/new/"
    for change, cap in [
        (lambda: admin_client.post(new, {"judge": judge.pk, "spending_cap": 1}), 1),
        (lambda: admin_client.post(new, {"judge": judge.pk}), 1),
        (lambda: admin_client.post(f"{page}/cap/", {"spending_cap": ""}), 1),
        (lambda: admin_client.post(f"{page}/resume/", {"spending_cap": ""}), 1),
        (lambda: admin_client.post(f"{page}/cap/", {"spending_cap": 2}), 2),
        (lambda: admin_client.post(f"{page}/resume/", {"spending_cap": 2, "no_cap": ""}), None),
        (lambda: run_command("run", "cap", run.pk, "--cap", 3), 3),
        (lambda: run_command("run", "resume", run.pk, "--no-wait"), 3),
        (lambda: run_command("run", "cap", run.pk, "--no-cap"), None),
        (lambda: api.post(f"{page}/cap?spending_cap=4"), 4),
        (lambda: api.post(f"{page}/cap?spending_cap=0", 400), 4),
        (lambda: api.delete(f"{page}/cap", 200), None),
    ]:
        change()
        assert Run.objects.get().spending_cap == cap


def test_a_cap_given_for_a_pilot_that_is_done_holds_for_the_rest(cent_a_call):
    run = judge_batch(make_pairs(), cent_a_call(), pilot=2)
    run_command("judge", "pairs", "--judge", "served", "--pilot", 2, "--cap", 0.1)
    resume_run(run)
    assert work_until_done(run).pause_reason == CAP_REACHED
