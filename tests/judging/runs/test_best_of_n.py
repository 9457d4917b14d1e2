import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.models import Batch, Item, Run
from judging.runs.best_of_n import pick_best
from judging.runs.control import cancel_run, pause_run, resume_run
from tests.support.batches import make_rankings
from tests.support.judge_server import error, prefer_longest, verdict

pytestmark = pytest.mark.django_db(transaction=True)

CANDIDATES = ["middling", "the longest one", "short"]


def test_the_best_is_returned_and_the_calls_are_kept(judge_server):
    pick = pick_best(judge_server.add_judge(), "Which?", CANDIDATES, models=["x", "y", "z"], item_id="q1")
    assert (pick.best, pick.ranking, pick.scores, pick.stable) == (1, [1, 0, 2], [3, 4, 2], True)
    batch = Batch.objects.get()
    assert (batch.name, batch.live, batch.item_count, batch.model_names) == ("live-served", True, 1, ["x", "y", "z"])
    assert sorted(pick.item.calls.values_list("order", "verdict")) == [("abc", "b"), ("bca", "b"), ("cab", "b")]


@pytest.mark.parametrize("size", [2, 8])
def test_all_orders_are_in_flight_at_once(judge_server, size):
    async def answer_when_all_have_come(asked):
        while len(judge_server.requests) < size:
            await asyncio.sleep(0.01)
        return prefer_longest(asked)

    judge_server.respond = answer_when_all_have_come
    pick = pick_best(judge_server.add_judge(concurrency=8), "Which?", ["x" * (n + 1) for n in range(size)])
    assert (pick.best, judge_server.peak) == (size - 1, size)


def test_a_judge_that_follows_the_position_is_not_stable(judge_server):
    judge_server.respond = lambda asked: verdict("A", [9, *(len(text) // 5 for text in asked.answers[1:])])
    pick = pick_best(judge_server.add_judge(), "Which?", CANDIDATES)
    assert (pick.best, pick.stable) == (1, False)


def test_a_failed_call_gives_no_ranking_and_says_why(judge_server):
    judge_server.script(error(400, "The prompt is too long.", "context_length_exceeded"))
    pick = pick_best(judge_server.add_judge(), "Which?", CANDIDATES)
    assert (pick.best, pick.ranking, pick.scores, pick.stable) == (None, [], None, False)
    assert "too long" in pick.error


def test_requests_at_once_share_one_batch_and_one_run():
    judge = save_judge("sim", provider="simulated")

    def pick(number):
        try:
            return pick_best(judge, f"Question {number}?", CANDIDATES)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert all(sorted(each.ranking) == [0, 1, 2] for each in pool.map(pick, range(6)))
    run = Run.objects.get()
    assert (Batch.objects.get().item_count, run.total, run.concluded, run.state) == (6, 6, 6, "running")


def test_a_run_that_a_person_paused_refuses_until_it_is_resumed_and_a_cancelled_one_is_replaced(judge_server):
    judge = judge_server.add_judge()
    run = pick_best(judge, "Which?", CANDIDATES).run
    pause_run(run)
    with pytest.raises(InputError, match="paused"):
        pick_best(judge, "Which now?", CANDIDATES)
    assert Item.objects.count() == 1
    resume_run(run)
    assert pick_best(judge, "Which now?", CANDIDATES).run == run
    cancel_run(run)
    assert pick_best(judge, "And now?", CANDIDATES).run != run


def test_after_an_outage_the_next_pick_works_and_the_abandoned_ones_are_not_paid_for(judge_server):
    judge = judge_server.add_judge()
    judge_server.respond = lambda asked: error(401, "Bad key.") if "Early" in asked.prompt else prefer_longest(asked)
    for number in range(2):
        assert "Bad key" in pick_best(judge, f"Early {number}?", CANDIDATES).error
    assert pick_best(judge, "Late?", CANDIDATES).best == 1
    run = Run.objects.get()
    assert list(run.outcomes.order_by("item").values_list("value", flat=True)) == ["failed", "failed", "b"]
    assert (run.state, run.total, run.concluded, run.calls_made) == ("running", 3, 3, 3)


@pytest.mark.parametrize("failure", [error(401, "Bad key."), error(400, "Filtered.", "content_filter")])
def test_a_failed_pick_can_be_sent_again_with_its_id(judge_server, failure):
    def pick(prompt):
        return pick_best(judge, prompt, CANDIDATES, item_id="q1", models=["x", "y", "z"], context=["A passage."])

    judge, judge_server.respond = judge_server.add_judge(), lambda asked: failure
    assert pick("Which?").error
    judge_server.respond = prefer_longest
    with pytest.raises(InputError, match="already has an item"):
        pick("Another question?")
    assert pick("Which?").best == 1
    with pytest.raises(InputError, match="already has an item"):
        pick("Which?")
    assert Run.objects.values_list("total", "concluded").get() == (1, 1)


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        (["one"], {}, "from 2 to 8"),
        (["one"] * 9, {}, "from 2 to 8"),
        (CANDIDATES, {"models": ["x"]}, "one model for each answer"),
        (CANDIDATES, {"batch_name": "rankings"}, "cannot grow"),
    ],
)
def test_bad_input_stores_nothing(candidates, options, message):
    make_rankings(count=1)
    with pytest.raises(InputError, match=message):
        pick_best(save_judge("sim", provider="simulated"), "Which?", candidates, **options)
    assert (Batch.objects.count(), Item.objects.count(), Run.objects.count()) == (1, 1, 0)
