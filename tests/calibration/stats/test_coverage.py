"""Seeded simulations. Labels arrive in the order in which the review queue serves them."""

import numpy as np
import pytest

from benchmarks.estimators.draws import settle_conflicts
from benchmarks.estimators.simulated import coverage, simulate_batch, simulate_coverage, true_accuracy
from calibration.stats import corrected_rate
from calibration.stats.accuracy import judge_accuracy
from calibration.stats.sample import read_sample

pytestmark = pytest.mark.slow

LEAST = 0.93


def covers(estimates, truth):
    return coverage_of_all(estimates, truth) >= LEAST


def coverage_of_all(estimates, truth):
    """`coverage` leaves out the trials that gave no estimate, so there must be none of those."""
    assert None not in estimates
    return coverage(estimates, truth)


@pytest.fixture(autouse=True)
def _count_every_trial(monkeypatch):
    monkeypatch.setattr("benchmarks.estimators.simulated.coverage", coverage_of_all)


@pytest.mark.parametrize("judge", ["good", "poor", "constant"])
@pytest.mark.parametrize("rate", [0.03, 0.2, 0.5, 0.9, 0.97])
def test_the_corrected_rate_covers(rng, rate, judge):
    assert min(simulate_coverage(rng, rate, judge, 800)) >= LEAST


@pytest.mark.parametrize("judge", ["good", "poor"])
@pytest.mark.parametrize("rate", [0.03, 0.5, 0.97])
def test_it_covers_under_adaptive_allocation(rng, rate, judge):
    assert min(simulate_coverage(rng, rate, judge, 500, adaptive=True)) >= LEAST


@pytest.mark.parametrize("judge", ["good", "poor"])
@pytest.mark.parametrize("rate", [0.03, 0.5, 0.97])
def test_it_covers_when_items_share_prompts(rng, rate, judge):
    assert min(simulate_coverage(rng, rate, judge, 500, per_prompt=20)) >= LEAST


def test_it_covers_once_every_conflict_follows_a_small_audit(rng):
    estimates = []
    for _ in range(800):
        batch = simulate_batch(rng, 0.9)
        estimates.append(
            corrected_rate(batch.strata, settle_conflicts(batch.strata, batch.truth, batch.audit(rng, 30)))
        )
    assert covers(estimates, 0.9)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_it_covers_with_fifty_strata_of_two_labels(rng, rate):
    strata = np.arange(1000) % 50
    labels = np.where(np.arange(1000) < 100, rng.random((800, 1000)) < rate, np.nan)
    assert covers([corrected_rate(strata, row) for row in labels], rate)


@pytest.mark.parametrize(("rate", "judge", "labels"), [(0.5, "poor", 200), (0.1, "good", 200), (0.3, "good", 30)])
def test_q1_and_q0_cover(rng, rate, judge, labels):
    found = []
    for _ in range(500):
        batch = simulate_batch(rng, rate, judge)
        found.append(judge_accuracy(read_sample(batch.strata, batch.audit(rng, labels)), batch.scores))
    assert covers([accuracy.q1 for accuracy in found], true_accuracy(judge))
    assert covers([accuracy.q0 for accuracy in found], true_accuracy(judge))
