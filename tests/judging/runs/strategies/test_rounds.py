from collections import Counter
from itertools import product

import pytest

from judging.runs.strategies.rounds import plan_rounds
from tests.support.strategies import make_item, make_runner, play, prefers, says


def count_every_vote(votes):
    """The rule without early stopping, written apart from the product's: most votes, and not by position alone."""
    for verdict, count in Counter(votes.values()).items():
        given_in = {order for (order, _), vote in votes.items() if vote == verdict}
        by_position = len(given_in) == 1 < len({order for order, _ in votes})
        if verdict and 2 * count > len(votes) and not by_position:
            return verdict
    return "failed" if "" in votes.values() else "conflict"


@pytest.mark.parametrize(
    ("size", "rounds", "verdicts"),
    [
        *((2, rounds, ["a", "b", "tie", ""]) for rounds in range(2, 6)),
        (2, 6, ["a", "b", "tie"]),
        (2, 7, ["a", "b", "tie"]),
        (2, 7, ["a", "b", ""]),
        (2, 9, ["a", "b"]),
        (1, 4, ["pass", "fail", ""]),
        (1, 5, ["pass", "fail", ""]),
    ],
)
def test_early_stopping_changes_no_result_whatever_the_votes(size, rounds, verdicts):
    runner, item = make_runner("pair" if size == 2 else "single", "rounds", rounds=rounds), make_item(size)
    plan = plan_rounds(item, rounds)
    for pattern in product(verdicts, repeat=rounds):
        votes = dict(zip(plan, pattern, strict=True))
        outcome, _ = play(runner, item, lambda call, votes=votes: votes[call.order, call.round])
        assert outcome.value == count_every_vote(votes), votes


@pytest.mark.parametrize("rounds", range(2, 26))
def test_the_orders_are_balanced_at_every_point(rounds):
    orders = [ask.order for ask in plan_rounds(make_item(), rounds)]
    assert len(orders) == rounds
    assert all(abs(orders[:made].count("ab") - orders[:made].count("ba")) <= 1 for made in range(rounds + 1))


def test_the_spare_call_goes_to_each_order_about_as_often():
    spares = Counter(plan_rounds(make_item(2, str(number)), 7)[-1].order for number in range(1000))
    assert 450 < spares["ab"] < 550


def test_a_steady_judge_is_asked_four_times_of_seven():
    outcome, calls = play(make_runner("pair", "rounds"), make_item(), prefers("b"))
    assert (outcome.value, outcome.flipped) == ("b", False)
    assert Counter(call.order for call in calls) == {"ab": 2, "ba": 2}


@pytest.mark.parametrize("rounds", [2, 3, 7, 8])
@pytest.mark.parametrize("position", "ab")
def test_votes_that_follow_the_position_are_a_conflict(rounds, position):
    for number in range(8):
        outcome, _ = play(make_runner("pair", "rounds", rounds=rounds), make_item(2, str(number)), says(position))
        assert (outcome.value, outcome.flipped) == ("conflict", True)


def test_an_even_split_that_ignores_the_position_is_a_conflict_but_no_flip():
    outcome, _ = play(make_runner("pair", "rounds", rounds=4), make_item(), lambda call: "ab"[call.round])
    assert (outcome.value, outcome.flipped) == ("conflict", False)
