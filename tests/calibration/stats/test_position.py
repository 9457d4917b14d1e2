from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.estimators.simulated import coverage, simulate_batch
from calibration.stats.estimates import mean_rate, wilson
from calibration.stats.position import order_effect, pick_shares, position_bias


@pytest.mark.parametrize("successes", [0, 7, 30])
def test_plain_shares_get_wilsons_interval(successes):
    expected = (successes / 30, *stats.binomtest(successes, 30).proportion_ci(method="wilson"))
    assert astuple(wilson(successes, 30)) == approx(expected, abs=1e-4)
    assert astuple(mean_rate(np.arange(30) < successes)) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("rate", [0.03, 0.5])
def test_a_share_covers_when_items_share_prompts(rng, rate):
    batches = [simulate_batch(rng, rate, items=400, per_prompt=10) for _ in range(1000)]
    assert coverage([mean_rate(batch.truth, batch.clusters) for batch in batches], rate) >= 0.93


def test_position_bias_is_measured_over_items_not_calls():
    found = position_bias([2] * 60 + [0] * 40, [0] * 60 + [2] * 40)
    assert astuple(found) == approx([2 * share - 1 for share in astuple(wilson(60, 100))])


def test_position_bias_needs_a_call_with_a_winner():
    assert position_bias([0, 0], [0, 0]) is None


def test_the_order_effect_has_mcnemars_exact_test():
    effect = order_effect([1] * 12 + [0] * 3 + [1] * 25, [0] * 12 + [1] * 3 + [1] * 25)
    assert (effect.when_first.value, effect.when_second.value) == (37 / 40, 28 / 40)
    assert effect.p_value == approx(stats.binomtest(12, 15).pvalue)


def test_a_model_that_always_picks_the_first_letter_is_found():
    found = pick_shares([[4, 0, 0, 0]] * 30)
    assert [share.value for share in found.shares] == [1, 0, 0, 0]
    assert found.expected == (0.25,) * 4
    assert found.p_value < 1e-6


def test_items_with_fewer_options_expect_no_picks_beyond_them():
    found = pick_shares([[1, 1, 0, 0], [1, 1, 1, 1]], options=[2, 4])
    assert found.expected == approx((1 / 3, 1 / 3, 1 / 6, 1 / 6))
    assert found.p_value == 1


def test_right_answers_that_sit_unevenly_are_no_bias():
    right = np.eye(3)[[0] * 70 + [1] * 20 + [2] * 10]
    assert pick_shares(right).p_value < 1e-6
    for expected in (right, [7, 2, 1]):
        found = pick_shares(right, expected=expected)
        assert (*found.expected, found.p_value) == approx((0.7, 0.2, 0.1, 1))
    assert pick_shares(np.eye(3)[[0] * 100], expected=right).p_value < 1e-6
    with pytest.raises(ValueError, match="positive share"):
        pick_shares(right, expected=[0, 0, 0])


def test_even_picks_are_seldom_called_uneven(rng):
    assert np.mean([pick_shares(rng.multinomial(4, [0.25] * 4, 50)).p_value < 0.05 for _ in range(1000)]) <= 0.06
