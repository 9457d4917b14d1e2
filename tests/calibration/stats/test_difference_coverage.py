"""Simulated versions, and public ones. The limits leave room for so few trials; docs/accuracy.md has the figures."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.estimators.differences import (
    estimate_at_budgets,
    measure_coverage,
    measure_errors,
    measure_label_ratio,
    watch_gate,
)
from benchmarks.estimators.versions import CHANGES, draw_prompts, load_hanna, load_tau_bench, simulate_versions
from calibration.stats.differences import estimate_difference


def test_the_two_trials_of_tau_bench_are_not_told_apart(shared_data, rng):
    [(value, low, high)] = estimate_at_budgets(rng, load_tau_bench(shared_data), [50])
    assert value == pytest.approx(0.44 - 0.42)
    assert low < -0.1 < 0.1 < high


def test_hannas_systems_give_their_known_differences(shared_data, rng):
    pairs = load_hanna(shared_data, "chatgpt", "coherence")
    assert len(pairs) == 55
    for (old, _new), batch in pairs.items():
        [(value, _low, high)] = estimate_at_budgets(rng, batch, [96])
        assert value == pytest.approx(batch.people[1].mean() - batch.people[0].mean())
        assert old != "Human" or high < -0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "change", "share"),
    [("pass/fail", "blind", 0.05), ("pass/fail", "fixed", 0.0), ("pairs", "seen", 0.5), ("1 to 5", "rare", 1.0)],
)
def test_coverage(rng, kind, change, share):
    coverage = measure_coverage(rng, kind, CHANGES[change], share, 1000, 300)
    assert coverage.min() >= 0.92


@pytest.mark.slow
def test_coverage_in_a_category_whose_strata_are_thin(rng):
    population, covered = simulate_versions(rng, "pass/fail", CHANGES["blind"], 0.5), []
    for _ in range(500):
        batch, category = population.resample(rng, 1000), np.arange(1000) < 150
        sample, _order = next(draw_prompts(rng, batch, [80]))
        if found := estimate_difference(sample.select(category[batch.changed]), 150):
            covered.append(found.low <= population.difference <= found.high)
    assert len(covered) > 250
    assert np.mean(covered) >= 0.93


@pytest.mark.slow
def test_coverage_when_items_share_prompts(rng):
    population, covered = simulate_versions(rng, "pass/fail", CHANGES["blind"], 0.5), []
    clusters = np.repeat(np.arange(80), 5)
    for _ in range(500):
        prompts = population.resample(rng, 80)
        batch = replace(prompts, **{name: rows[..., clusters] for name, rows in vars(prompts).items()})
        sample, _order = next(draw_prompts(rng, batch, [100]))
        found = estimate_difference(replace(sample, clusters=clusters[batch.changed]), 400)
        covered.append(found.low <= population.difference <= found.high)
    assert np.mean(covered) >= 0.93


@pytest.mark.slow
def test_half_the_answers_changed_takes_under_a_third_of_the_labels_of_two_audits(rng):
    assert measure_label_ratio(rng, "pass/fail", 0.5, 5000, 15).max() < 1 / 3


@pytest.mark.slow
def test_repeated_looks_seldom_decide_at_the_true_drop(rng):
    assert measure_errors(rng, simulate_versions(rng, "pass/fail", CHANGES["blind"], 0.25), 200, 300).max() <= 0.04


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "change"), [("pass/fail", "rare"), ("pairs", "seen"), ("1 to 5", "blind")])
def test_the_looks_that_the_benchmark_leaves_out_hide_no_decision(rng, kind, change):
    population, decided = simulate_versions(rng, kind, CHANGES[change], 0.5), 0
    for seed, distance in enumerate(np.linspace(-0.08, 0.08, 14)):
        batch, bar = population.resample(rng, 500), population.difference + distance
        watches = (watch_gate(np.random.default_rng(seed), batch, bar, screened=each) for each in (True, False))
        quick, full = (next((look for look in watch if any(look[:2])), None) for watch in watches)
        assert quick == full
        decided += bool(full)
    assert decided >= 4
