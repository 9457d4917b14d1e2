from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.plans import CASES, follow_plan
from benchmarks.estimators.simulated import simulate_batch
from calibration.stats import corrected_rate, decide, split_labels
from calibration.stats.allocation import adapt_spreads
from calibration.stats.budgets import calibration_budget_share
from calibration.stats.planning import (
    half_width_at,
    labels_needed,
    labels_saved,
    labels_to_decide,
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
    assert needed.more == approx(967, abs=10)
    assert needed.fewest < needed.more < needed.most


def test_a_batch_can_be_too_small_for_a_target():
    forecast = coin_flips(50, 50, 400)
    assert astuple(labels_needed(forecast, 0.03)) == (None, None, None)
    assert half_width_at(forecast, 400) == approx(0.049, abs=0.001)


def test_a_target_that_is_met_needs_no_more():
    assert labels_needed(coin_flips(50, 50, 400), 0.2).more == 0


def test_without_labels_the_plan_assumes_the_worst():
    assert labels_needed(coin_flips(0, 0, 10_000), 0.05).more == approx(384, abs=6)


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


@pytest.mark.parametrize(("name", "half_width", "untold"), CASES)
@pytest.mark.slow
def test_following_the_plan_keeps_its_promise_with_shared_prompts_and_cannot_tell(judges, name, half_width, untold):
    case = judges[name], judges[name].predictors(judges.values()), half_width, untold, 100
    ratios = np.array([followed[0] for seed in range(40) if (followed := follow_plan(seed, *case))])
    assert len(ratios) >= 15 and np.median(ratios) == approx(1, abs=0.06)
    assert np.mean(abs(ratios - 1) <= 0.1) >= 0.75


def test_shared_prompts_are_planned_for_before_any_label(judges):
    judge = judges["nq301/gpt4"]
    forecast = make_forecast(read_sample(judge.strata, np.full(1488, np.nan), judge.prompts))
    assert labels_needed(forecast, 0.03).more is None
    reached = corrected_rate(judge.strata, judge.labels, clusters=judge.prompts).half_width
    assert half_width_at(forecast, 1488) == approx(reached, rel=0.1)


def test_cannot_tell_puts_a_narrow_interval_out_of_reach():
    labels = [1, 0] * 40 + [None] * 9920
    sample = read_sample(["a"] * 10_000, labels, unsure=[0] * 80 + [1] * 20 + [0] * 9900)
    assert labels_needed(make_forecast(sample), 0.05).fewest is None
    assert half_width_at(make_forecast(sample), 10_000) == approx(0.11, abs=0.005)


def test_the_labels_to_decide_lie_in_their_range(rng):
    inside = []
    for bar in rng.uniform(0.45, 0.58, 40):
        batch = simulate_batch(rng, 0.6, items=2000)
        looks = range(50, 2001, 25)
        labels = list(serve_queue(rng, batch.strata, batch.truth, looks))
        first = next(
            (n for n, given in zip(looks, labels, strict=True) if decide(batch.strata, given, bar) != "undecided"), 9999
        )
        if first > 50:
            needed = labels_to_decide(make_forecast(read_sample(batch.strata, labels[0])), bar, 200)
            inside.append(needed.fewest <= first - 50 <= (needed.most or 9999) + 25)
    assert len(inside) > 20 and np.mean(inside) >= 0.8


def test_a_decision_is_called_unlikely_only_when_the_rest_of_the_batch_could_hardly_bring_it():
    assert labels_to_decide(coin_flips(30, 20, 10_000), 0.6, 200).more is not None
    assert labels_to_decide(coin_flips(180, 120, 400), 0.6, 200).fewest is None


def test_only_a_judge_that_knows_something_saves_labels(rng):
    batch = simulate_batch(rng, 0.5, items=10_000)
    assert labels_saved(make_forecast(read_sample(batch.strata, batch.audit(rng, 200)))) > 250
    assert labels_saved(coin_flips(120, 80, 10_000)) == 0


def test_spreads_keep_their_priors_during_the_pilot():
    assert adapt_spreads([500, 500], [24, 25], [24, 12], [24, 12], [1.0, 1.4]) == [1.0, 1.4]


def test_spreads_then_follow_the_labels_and_starve_no_stratum():
    unanimous, split = adapt_spreads([5000, 5000], [999, 999], [999, 500], [999, 500], [1.4, 1.0])
    assert (unanimous, split) == approx((0.38, 1.62), abs=0.01)
