from collections import Counter

import pytest

from tests.support.strategies import make_item, make_runner, play, prefers


@pytest.mark.parametrize(
    ("hinted_a", "hinted_b", "value", "score"),
    [
        ("a", "b", "conflict", 1),
        ("a", "tie", "conflict", 0.75),
        ("b", "b", "b", 0.5),
        ("b", "a", "conflict", 0),
        ("a", "", "failed", 0.5),
    ],
)
def test_the_score_is_how_far_the_verdict_follows_the_hint(hinted_a, hinted_b, value, score):
    outcome, _ = play(make_runner("pair", "anchor"), make_item(), lambda call: [hinted_a, hinted_b][call.round])
    assert (outcome.value, outcome.score, outcome.flipped) == (value, score, False)


def test_only_the_hint_differs_between_an_items_two_calls():
    orders = Counter()
    for number in range(200):
        _, (first, second) = play(make_runner("pair", "anchor"), make_item(2, str(number)), prefers("a"))
        assert (first.order, first.round, second.round) == (second.order, 0, 1)
        orders[first.order] += 1
    assert 80 < orders["ab"] < 120
