import pytest

from judging import signals
from judging.judges.versions import save_judge
from judging.models import Call, Lane, Reply, Run
from judging.runs.engine import work_until_done
from judging.runs.strategies import StrategyRunner
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.judge_server import Said, verdict
from tests.support.runs import judge_batch, longest_answers, read_outcomes, start


def test_a_run_asks_both_orders_and_stores_everything(judge_server):
    batch = make_pairs(count=150)
    run = judge_batch(batch, judge_server.add_judge(input_price=2, output_price=10))

    assert (run.state, run.concluded, run.calls_made) == ("finished", 150, 300)
    assert run.finished_at and run.revision > 0
    assert read_outcomes(run) == longest_answers(batch)
    assert len(judge_server.requests) == Reply.objects.filter(text__contains="A scripted reply.").count() == 300
    calls = list(run.calls.all())
    assert {(call.state, call.order, call.served_model) for call in calls} == {
        ("done", "ab", "test-model"),
        ("done", "ba", "test-model"),
    }
    assert run.spent == pytest.approx(sum(call.input_tokens * 2 + 20 * 10 for call in calls) / 1e6)
    assert Lane.objects.get().holder == ""


def test_a_judge_that_follows_the_position_gives_conflicts(judge_server):
    judge_server.respond = lambda asked: verdict("A")
    run = judge_batch(make_pairs(count=5), judge_server.add_judge())
    assert set(run.outcomes.values_list("value", "flipped", "trail")) == {("conflict", True, "ab:a ba:b")}


def test_scores_are_stored_by_answer(judge_server):
    batch = make_rankings(count=6)
    run = judge_batch(batch, judge_server.add_judge())
    assert read_outcomes(run) == longest_answers(batch)
    assert ["abc"[call.scores.index(4)] == call.verdict for call in run.calls.all()] == [True] * 18


@pytest.mark.parametrize(
    ("make", "strategy"),
    [
        (make_pairs, "single"),
        (make_pairs, "rounds"),
        (make_pairs, "anchor"),
        (make_singles, "rounds"),
        (make_rankings, "rotate"),
        (make_choices, "rotate"),
        (make_choices, "derange"),
    ],
)
def test_the_engine_makes_just_the_calls_that_the_referee_asks_for(make, strategy):
    batch = make(count=25)
    run = judge_batch(batch, save_judge("sim", provider="simulated", parameters={"noise": 1.5}), strategy=strategy)
    assert run.concluded == run.outcomes.count() == 25
    runner = StrategyRunner(run)
    for outcome in run.outcomes.all():
        stored = {(call.order, call.round): call for call in outcome.item.calls.all()}
        replayed = []
        while isinstance(step := runner.advance(outcome.item, replayed), list):
            replayed += [stored.pop((call.order, call.round)) for call in step]
        assert (step.value, step.score, step.trail, stored) == (outcome.value, outcome.score, outcome.trail, {})


def test_a_panel_and_a_second_judge_cross_lanes(judge_server):
    batch = make_pairs(count=120)
    fixed = {"first": "A", "second": "B"}
    fair = judge_server.respond
    judge_server.respond = lambda asked: (
        verdict(fixed[asked.body["model"]]) if asked.body["model"] in fixed else fair(asked)
    )
    first, second, third, last = (judge_server.add_judge(name, model=name) for name in [*fixed, "third", "last"])

    panel = judge_batch(batch, first, panel=[second, third])
    assert set(read_outcomes(panel).values()) == {"tie"}
    assert panel.calls_made == 720

    settled = judge_batch(batch, first, second_judge=last)
    assert read_outcomes(settled) == longest_answers(batch)
    assert settled.calls.filter(judge=last).count() == 240


def test_two_versions_of_a_judge_share_one_lane(judge_server):
    judge_server.latency = 0.01
    old = judge_server.add_judge(concurrency=3)
    judge_batch(make_pairs("warm-up", 1), old)
    new = judge_server.add_judge(model="newer")
    run = judge_batch(make_pairs(count=20), old, panel=[new])
    assert (run.calls_made, judge_server.peak, Lane.objects.count()) == (80, 3, 1)
    assert set(run.calls.values_list("judge__version", "served_model")) == {(1, "test-model"), (2, "newer")}


def test_a_selection_is_all_that_is_judged(judge_server):
    run = judge_batch(make_pairs(count=30), judge_server.add_judge(), category="maths")
    assert sorted(map(int, read_outcomes(run))) == list(range(2, 31, 2))


def test_odd_characters_in_a_reply_are_stored(judge_server):
    judge_server.respond = lambda asked: Said("\x00 \ud800 判 😀 \\ ' " + verdict("A"))
    judge_batch(make_pairs(count=1), judge_server.add_judge(), strategy="single")
    assert Reply.objects.get().text == "\ufffd \ufffd 判 😀 \\ ' " + verdict("A")


@pytest.mark.parametrize(("pilot", "state"), [(None, "finished"), (5, "paused")])
def test_stopping_is_signalled_once(judge_server, pilot, state):
    heard = []

    def listen(criterion_id, **_):
        heard.append(Run.objects.values_list("pk", "state").get(criterion=criterion_id))

    signals.run_stopped.connect(listen)
    run = judge_batch(make_pairs(), judge_server.add_judge(), pilot=pilot)
    work_until_done(run)
    assert heard == [(run.pk, state)]


def test_a_command_leaves_alone_a_run_that_nobody_waits_for(judge_server):
    judge = judge_server.add_judge()
    abandoned = start(make_pairs("abandoned"), judge)
    judge_batch(make_pairs(count=5), judge)
    assert not abandoned.calls.exists()


@pytest.mark.parametrize(
    "part",
    [
        "database_sync.load_jobs",
        "database_sync.plan_items",
        "database_sync.record_jobs",
        "retries.send",
        "in_flight.Window.accept",
    ],
)
def test_an_unexpected_error_pauses_the_run(judge_server, monkeypatch, caplog, part):
    monkeypatch.setattr(f"judging.runs.engine.{part}", lambda *_: 1 / 0)
    run = judge_batch(make_pairs(count=200), judge_server.add_judge(concurrency=2))
    assert run.state == "paused"
    assert "ZeroDivisionError" in run.pause_reason and "division by zero" in caplog.text
    assert len(judge_server.requests) <= 8
    assert not run.calls.exclude(state=Call.State.PENDING).exists()
