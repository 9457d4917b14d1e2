import pytest

from tests.support.strategies import by_judge, judge_called, make_item, make_runner, play, prefers, says

A, B, TIE, FLIP, FAIL = prefers("a"), prefers("b"), prefers("tie"), says("a"), prefers("")
MODELS = ["gpt-4o", "claude-3-opus", "llama-3-70b"]


def make_panel(size=3, kind="pair", **options):
    first, *others = (judge_called(pk, model) for pk, model in enumerate(MODELS[:size], 1))
    return make_runner(kind, "panel", first, others, **options)


@pytest.mark.parametrize(
    ("members", "value"),
    [
        ((A, A, B), "a"),
        ((B, FLIP, B), "b"),
        ((A, FLIP, TIE), "tie"),
        ((A, B, FLIP), "conflict"),
        ((A, B), "conflict"),
        ((A, A, FAIL), "a"),
        ((A, FAIL, FAIL), "failed"),
        ((A, B, FAIL), "failed"),
    ],
)
def test_a_majority_of_the_seats_wins(members, value):
    outcome, calls = play(make_panel(len(members)), make_item(), by_judge(*members))
    assert outcome.value == value
    assert len(calls) == 2 * len(members)


def test_the_trail_lists_each_member_in_turn():
    outcome, _ = play(make_panel(), make_item(), by_judge(B, FLIP, FLIP))
    assert (outcome.value, outcome.flipped) == ("tie", True)
    assert outcome.trail == "ab:b ba:b ab:a ba:b ab:a ba:b"


def test_a_panel_votes_on_a_single_answer():
    members = by_judge(prefers("fail"), prefers("pass"), prefers("pass"))
    outcome, calls = play(make_panel(kind="single"), make_item(1), members)
    assert (outcome.value, len(calls)) == ("pass", 3)


@pytest.mark.parametrize(
    ("candidates", "recuse", "seated"),
    [
        (["gpt-3.5-turbo", "mistral-7b"], True, {2, 3}),
        (["gpt-3.5-turbo", "claude-2"], True, {3}),
        (["gpt-3.5-turbo", "claude-2"], False, {1, 2, 3}),
        (["new", "old"], True, {1, 2, 3}),
        ([], True, {1, 2, 3}),
    ],
)
def test_a_member_sits_out_on_its_own_family(candidates, recuse, seated):
    outcome, calls = play(make_panel(recuse=recuse), make_item(models=candidates), by_judge(B, B, B))
    assert {call.judge.pk for call in calls} == seated
    assert outcome.value == "b"


def test_nobody_sits_out_when_that_would_leave_nobody():
    _, calls = play(make_panel(2, recuse=True), make_item(models=["gpt-4", "claude-2"]), by_judge(A, A))
    assert {call.judge.pk for call in calls} == {1, 2}


def test_a_second_judge_settles_a_split_panel():
    outcome, _ = play(make_panel(2, second_judge=judge_called(3)), make_item(), by_judge(A, B, B))
    assert (outcome.value, outcome.trail) == ("b", "ab:a ba:a ab:b ba:b")
