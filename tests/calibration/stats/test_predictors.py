from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.simulated import coverage, judge_batch, simulate_batch
from calibration.stats import corrected_rate
from calibration.stats.planning import half_width_at, labels_saved, make_forecast
from calibration.stats.sample import read_sample


def width(estimate):
    return estimate.high - estimate.low


@pytest.fixture
def batch(rng):
    return simulate_batch(rng, 0.5, "poor", items=4000)


def test_a_better_second_judge_narrows_the_interval_and_the_plan(rng, batch):
    labels, second = batch.audit(rng, 200), judge_batch(rng, batch.truth).scores
    assisted = corrected_rate(batch.strata, labels, predictors=second)
    assert width(assisted) < 0.7 * width(corrected_rate(batch.strata, labels))
    forecast = make_forecast(read_sample(batch.strata, labels, predictors=second))
    assert half_width_at(forecast, 200) == approx(width(assisted) / 2)
    assert labels_saved(forecast) > 250 > 30 > labels_saved(make_forecast(read_sample(batch.strata, labels)))


def test_twenty_columns_of_noise_do_not_narrow_it(rng, batch):
    ratios = []
    for _ in range(50):
        labels = batch.audit(rng, 100)
        noisy = corrected_rate(batch.strata, labels, predictors=rng.normal(size=(4000, 20)))
        ratios.append(width(noisy) / width(corrected_rate(batch.strata, labels)))
    assert 1 < np.mean(ratios) < 1.05


@pytest.mark.parametrize("labels", [49, 4000])
def test_predictors_play_no_part_with_few_labels_or_all(rng, batch, labels):
    given = batch.audit(rng, labels)
    assert (
        corrected_rate(batch.strata, given, predictors=batch.truth) == corrected_rate(batch.strata, given) is not None
    )


def test_columns_that_say_nothing_new_change_nothing(rng, batch):
    labels, idle = batch.audit(rng, 200), np.column_stack([np.zeros(4000), np.full(4000, 1e300), batch.scores])
    for predictors in (idle, np.empty((4000, 0))):
        found = corrected_rate(batch.strata, labels, predictors=predictors)
        assert astuple(found) == approx(astuple(corrected_rate(batch.strata, labels)))


def test_a_predictor_must_be_known_for_every_item(rng, batch):
    labels = batch.audit(rng, 200)
    with pytest.raises(ValueError, match="one row of finite numbers per item"):
        corrected_rate(batch.strata, labels, predictors=labels)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "labels", "per_prompt"), [(0.03, 50, 1), (0.5, 50, 1), (0.9, 200, 1), (0.5, 200, 20)])
def test_the_interval_still_covers(rng, rate, labels, per_prompt):
    estimates = []
    for _ in range(600):
        batch = simulate_batch(rng, rate, "poor", per_prompt=per_prompt)
        predictors = np.column_stack([judge_batch(rng, batch.truth).scores, rng.normal(size=(1000, 3))])
        given = batch.audit(rng, labels, adaptive=True)
        estimates.append(corrected_rate(batch.strata, given, clusters=batch.clusters, predictors=predictors))
    assert None not in estimates
    assert coverage(estimates, rate) >= 0.93
