import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.simulated import simulate_batch
from calibration.stats import corrected_rate, split_labels
from calibration.stats.allocation import adapt_spreads
from calibration.stats.planning import (
    calibration_budget_share,
    half_width_at,
    labels_needed,
    labels_saved,
    labels_to_clear,
    make_forecast,
)
from calibration.stats.sample import read_sample


def coin_flips(ones, zeros, items):
    return make_forecast(read_sample(["a"] * items, [1] * ones + [0] * zeros + [None] * (items - ones - zeros)))


def test_the_split_of_lee_et_al():
    assert split_labels(200, 0.4, 0.7, 0.9, pilot=10) == (136, 64)
    assert split_labels(200, 0.0, 0.7, 0.9) == (190, 10)
    assert split_labels(200, 1.0, 0.7, 0.9) == (10, 190)
    with pytest.raises(ValueError, match="at least twice the pilot"):
        split_labels(19, 0.4, 0.7, 0.9)


def test_the_budget_share_falls_with_the_number_of_models():
    assert [calibration_budget_share(models) for models in (4, 5, 20, 21)] == [0.3, 0.2, 0.2, 0.1]


def test_three_points_take_about_1067_coin_flips():
    needed = labels_needed(coin_flips(50, 50, 10_000), 0.03)
    assert needed.total == approx(1067, abs=10)
    assert needed.more == needed.total - 100


def test_a_batch_can_be_too_small_for_a_target():
    needed = labels_needed(coin_flips(50, 50, 400), 0.03)
    assert (needed.total, needed.more) == (None, None)
    assert needed.narrowest == approx(0.049, abs=0.001)


def test_a_target_that_is_met_needs_no_more():
    assert labels_needed(coin_flips(50, 50, 400), 0.2).more == 0


def test_without_labels_the_plan_assumes_the_worst():
    assert labels_needed(coin_flips(0, 0, 10_000), 0.05).total == approx(384, abs=6)


@pytest.mark.parametrize("judge", ["good", "poor"])
def test_the_forecast_at_100_labels_comes_true_at_400(rng, judge):
    promised, reached = [], []
    for _ in range(60):
        batch = simulate_batch(rng, 0.6, judge, items=3000)
        early, late = serve_queue(rng, batch.strata, batch.truth, [100, 400])
        promised.append(half_width_at(make_forecast(read_sample(batch.strata, early)), 400))
        estimate = corrected_rate(batch.strata, late)
        reached.append((estimate.high - estimate.low) / 2)
    assert np.mean(promised) == approx(np.mean(reached), rel=0.08)


def test_labels_to_clear_a_bar():
    forecast = coin_flips(30, 20, 10_000)
    assert labels_to_clear(forecast, 0.5) == approx(46, abs=4)
    assert labels_to_clear(forecast, 0.2) == labels_to_clear(forecast, 0.9) == 0
    assert labels_to_clear(forecast, 0.6) is None


def test_only_a_judge_that_knows_something_saves_labels(rng):
    batch = simulate_batch(rng, 0.5, items=10_000)
    assert labels_saved(make_forecast(read_sample(batch.strata, batch.audit(rng, 200)))) > 250
    assert labels_saved(coin_flips(120, 80, 10_000)) == 0


def test_spreads_keep_their_priors_during_the_pilot():
    assert adapt_spreads([500, 500], [24, 25], [24, 12], [24, 12], [1.0, 1.4]) == [1.0, 1.4]


def test_spreads_then_follow_the_labels_and_starve_no_stratum():
    unanimous, split = adapt_spreads([5000, 5000], [999, 999], [999, 500], [999, 500], [1.4, 1.0])
    assert (unanimous, split) == approx((0.38, 1.62), abs=0.01)
