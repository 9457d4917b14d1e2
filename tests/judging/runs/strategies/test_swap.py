"""Single calls, both orders, and what settles their conflicts."""

import pytest

from tests.support.strategies import by_judge, judge_called, make_item, make_runner, play, prefers, says


@pytest.mark.parametrize(
    ("verdict", "value", "score"), [("a", "a", 1), ("b", "b", 0), ("tie", "tie", 0.5), ("", "failed", 0.5)]
)
def test_single_asks_once_as_uploaded(verdict, value, score):
    outcome, calls = play(make_runner("pair", "single"), make_item(), prefers(verdict))
    assert [call.order for call in calls] == ["ab"]
    assert (outcome.value, outcome.score, outcome.flipped, outcome.trail) == (value, score, False, f"ab:{verdict}")


@pytest.mark.parametrize(("verdict", "score"), [("pass", 1), ("fail", 0)])
def test_one_answer_passes_or_fails(verdict, score):
    outcome, _ = play(make_runner("single", "single"), make_item(1), prefers(verdict))
    assert (outcome.value, outcome.score, outcome.trail) == (verdict, score, f"a:{verdict}")


@pytest.mark.parametrize(
    ("in_ab", "in_ba", "value", "score"),
    [
        ("a", "a", "a", 1),
        ("b", "b", "b", 0),
        ("tie", "tie", "tie", 0.5),
        ("a", "b", "conflict", 0.5),
        ("b", "a", "conflict", 0.5),
        ("a", "tie", "conflict", 0.5),
        ("a", "", "failed", 0.5),
        ("", "tie", "failed", 0.5),
        ("", "", "failed", 0.5),
    ],
)
def test_swap_needs_both_orders_to_name_one_answer(in_ab, in_ba, value, score):
    verdicts = {"ab": in_ab, "ba": in_ba}
    outcome, _ = play(make_runner("pair", "swap"), make_item(), lambda call: verdicts[call.order])
    assert (outcome.value, outcome.score, outcome.flipped) == (value, score, value == "conflict")
    assert outcome.trail == f"ab:{in_ab} ba:{in_ba}"


def test_a_conflict_counted_as_a_tie_is_still_a_flip():
    outcome, _ = play(make_runner("pair", "swap", conflicts_as_ties=True), make_item(), says("a"))
    assert (outcome.value, outcome.score, outcome.flipped) == ("tie", 0.5, True)


def test_a_failure_is_never_counted_as_a_tie():
    outcome, _ = play(make_runner("pair", "swap", conflicts_as_ties=True), make_item(), prefers(""))
    assert outcome.value == "failed"


@pytest.mark.parametrize("first", ["a", "tie", ""])
def test_the_second_judge_hears_only_conflicts(first):
    runner = make_runner("pair", "swap", second_judge=judge_called(2))
    outcome, calls = play(runner, make_item(), by_judge(prefers(first), prefers("b")))
    assert outcome.value == (first or "failed")
    assert {call.judge.pk for call in calls} == {1}


@pytest.mark.parametrize(
    ("second", "as_ties", "value"),
    [
        (prefers("b"), False, "b"),
        (prefers("b"), True, "b"),
        (says("b"), False, "conflict"),
        (says("b"), True, "tie"),
        (prefers(""), False, "conflict"),
        (prefers(""), True, "conflict"),
    ],
)
def test_the_second_judge_settles_a_conflict_only_by_agreeing_with_itself(second, as_ties, value):
    runner = make_runner("pair", "swap", second_judge=judge_called(2), conflicts_as_ties=as_ties)
    outcome, calls = play(runner, make_item(), by_judge(says("a"), second))
    assert [call.order for call in calls if call.judge.pk == 2] == ["ab", "ba"]
    assert (outcome.value, outcome.flipped, outcome.trail) == (value, True, "ab:a ba:b")
