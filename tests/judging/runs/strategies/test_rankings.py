from collections import Counter

import pytest

from judging.kinds.values import LETTERS
from judging.runs.strategies.rotation import mean_scores
from tests.support.strategies import by_judge, judge_called, make_item, make_runner, play, prefers, says


def scoring(qualities, first_slot=0):
    def decide(call):
        call.scores = [quality + first_slot * (LETTERS[n] == call.order[0]) for n, quality in enumerate(qualities)]
        return LETTERS[call.scores.index(max(call.scores))]

    return decide


@pytest.mark.parametrize("size", range(2, 9))
def test_each_answer_takes_each_position_once(size):
    _, calls = play(make_runner("ranking", "rotate"), make_item(size), prefers("a"))
    assert [sorted(call.order[place] for call in calls) for place in range(size)] == [list(LETTERS[:size])] * size


def test_a_winner_in_every_rotation_is_the_outcome():
    outcome, _ = play(make_runner("ranking", "rotate"), make_item(4), scoring([3, 9, 1, 5], first_slot=1))
    assert (outcome.value, outcome.ranking, outcome.flipped) == ("b", "bdac", False)


def test_a_winner_that_changes_is_a_conflict_ranked_by_mean_score():
    outcome, calls = play(make_runner("ranking", "rotate"), make_item(3), scoring([5, 6, 7], first_slot=3))
    assert (outcome.value, outcome.ranking, outcome.flipped) == ("conflict", "cba", True)
    assert mean_scores(calls) == [6, 7, 8]


def test_a_single_order_keeps_the_bias():
    outcome, _ = play(make_runner("ranking", "single"), make_item(3), scoring([5, 6, 7], first_slot=3))
    assert (outcome.value, outcome.ranking) == ("a", "acb")


def test_equal_answers_are_ranked_by_lot_and_not_as_uploaded():
    runner = make_runner("ranking", "rotate")
    firsts = Counter(play(runner, make_item(3, str(number)), says("a"))[0].ranking[0] for number in range(300))
    assert all(75 < firsts[letter] < 125 for letter in "abc")


def test_a_missing_rotation_leaves_no_ranking():
    decide = scoring([1, 2, 3])
    outcome, calls = play(
        make_runner("ranking", "rotate"), make_item(3), lambda call: "" if call.order == "bca" else decide(call)
    )
    assert (outcome.value, outcome.ranking, mean_scores(calls)) == ("failed", "", None)


def test_a_second_judge_that_settles_a_conflict_gives_the_ranking():
    runner = make_runner("ranking", "rotate", second_judge=judge_called(2))
    outcome, _ = play(runner, make_item(3), by_judge(scoring([5, 6, 7], first_slot=3), scoring([2, 9, 1])))
    assert (outcome.value, outcome.ranking, outcome.flipped) == ("b", "bac", True)
