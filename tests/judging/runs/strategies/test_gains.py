"""Small versions of benchmarks/strategies.py, on its seeded simulated judges."""

import pytest

from benchmarks.strategies import measure_pairs, measure_rankings

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def test_more_calls_buy_fewer_wrong_verdicts():
    single, swap, second, rounds, panel = measure_pairs(200).values()
    assert (single.calls, swap.calls, panel.calls) == (1, 2, 6)
    assert second.calls == pytest.approx(2 + 2 * swap.conflicts)
    assert 4 < rounds.calls < 6
    assert max(swap.wrong, panel.wrong) < single.wrong / 3
    assert rounds.accuracy > single.accuracy + 0.05
    assert second.conflicts < swap.conflicts


def test_rotation_finds_the_best_answer_more_often_than_one_order():
    single, rotate = measure_rankings(150, size=4, noise=0.7).values()
    assert rotate.best_found > single.best_found + 0.1
    assert single.first_chosen > 0.4 and 0.17 < rotate.first_chosen < 0.33
