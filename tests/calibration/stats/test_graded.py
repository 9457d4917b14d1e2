"""Intervals, correlation and alpha for scores."""

import krippendorff
import numpy as np
import pytest

from benchmarks.estimators.score_judges import BUDGETS, label_batch, load_score_judges
from calibration.stats import corrected_rate, decide
from calibration.stats.agreement import ordinal_alpha
from calibration.stats.bias import score_lean
from calibration.stats.correlation import correlate
from calibration.stats.planning import half_width_at, make_forecast
from calibration.stats.sample import read_sample
from calibration.stats.stratified import estimate_mean


def first(values, count):
    return np.where(np.arange(len(values)) < count, values, np.nan)


def ppi_width(labels, scores):
    """Of PPI++ for a mean, by the formulas in Angelopoulos, Duchi and Zrnic. benchmarks/ calls ppi_py itself."""
    seen, rest = scores[: len(labels)], scores[len(labels) :]
    weight = np.clip(np.cov(labels, seen, ddof=0)[0, 1] / (len(scores) / len(rest) * scores.var(ddof=1)), 0, 1)
    return 2 * 1.96 * np.sqrt((labels - weight * seen).var() / len(seen) + (weight * rest).var() / len(rest))


@pytest.mark.slow
def test_on_the_real_score_judges_the_interval_holds_and_is_as_narrow_as_ppis(shared_data):
    judges, rng = load_score_judges(shared_data), np.random.default_rng(0)
    assert len(judges) == 8
    coverages = []
    for name, judge in judges.items():
        rows = []
        for trial in (label_batch(rng, judge) for _ in range(300)):
            found = [corrected_rate(trial.strata, trial.labels[count], predictors=trial.scores) for count in BUDGETS]
            alone = [corrected_rate(0 * trial.strata, first(trial.truth, count)) for count in BUDGETS]
            rivals = [ppi_width(trial.truth[:count], trial.scores) for count in BUDGETS]
            holds = [each.low <= judge.labels.mean() <= each.high for each in found]
            rows.append([holds, *([2 * each.half_width for each in row] for row in (found, alone)), rivals])
        coverage, own, alone, rival = np.mean(rows, axis=0)
        assert (own[1:] <= 1.03 * rival[1:]).all() and (own < alone).all(), name
        coverages.append(coverage)
    assert np.min(coverages) >= 0.91 and np.mean(coverages, axis=0).min() >= 0.935


@pytest.mark.parametrize("shares", [[0.03, 0, 0.02, 0.25, 0.7], [0.02, 0, 0, 0.96, 0.02], [0.2] * 5])
def test_rare_scores_at_the_far_end_do_not_escape_the_interval(shares):
    rng, mean = np.random.default_rng(1), np.arange(5) @ shares / 4
    found = [corrected_rate([0] * 500, first(rng.choice(5, 500, p=shares) / 4, 50)) for _ in range(400)]
    assert np.mean([each.low <= mean <= each.high for each in found]) >= 0.93


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_equal_scores_never_give_a_point(count):
    found = corrected_rate([0] * 100, first(np.full(100, 0.75), count))
    assert found.value == 0.75 and found.low < 0.67 and found.high > 0.77


@pytest.mark.slow
def test_a_mean_at_the_bar_seldom_passes_however_often_it_is_looked_at(shared_data):
    judge, rng = load_score_judges(shared_data)["hanna/chatgpt/coherence"], np.random.default_rng(2)
    wrong = []
    for trial in (label_batch(rng, judge) for _ in range(300)):
        looks = (first(trial.truth, count) for count in range(10, 410, 10))
        results = {decide(trial.strata, labels, judge.labels.mean(), predictors=trial.scores) for labels in looks}
        wrong.append(["pass" in results, "fail" in results])
    assert np.mean(wrong, axis=0).max() <= 0.04


def test_the_plan_foresees_the_width_from_the_labels_own_spread():
    rng = np.random.default_rng(3)
    strata = rng.integers(3, size=2000)
    labels = np.clip(rng.normal(1 + strata, 0.7).round(), 0, 4) / 4
    promised = half_width_at(make_forecast(read_sample(strata, first(labels, 100))), 500)
    assert promised == pytest.approx(estimate_mean(read_sample(strata, first(labels, 500))).half_width, rel=0.12)


def test_the_correlations_interval_holds_on_skewed_scores_drawn_at_unequal_rates():
    rng = np.random.default_rng(4)

    def draw(size):
        quality = rng.normal(size=size)
        scores = np.clip((quality + rng.normal(size=size) - 0.5).round(), 0, 4) / 4
        return np.clip((2 + quality + rng.normal(0, 0.5, size)).round(), 0, 4) / 4, scores

    truth, hits = np.corrcoef(*draw(200_000))[0, 1], []
    for labels, scores in (draw(1000) for _ in range(300)):
        kept = rng.random(1000) < np.where(scores > 0, 0.15, 0.06)
        found = correlate(read_sample(scores > 0, np.where(kept, labels, np.nan)), scores)
        hits.append(found.low <= truth <= found.high)
    assert np.mean(hits) >= 0.93


def test_a_constant_judge_has_no_correlation_and_constant_labels_show_none():
    varied = np.arange(40) % 5 / 4
    assert correlate(read_sample([0] * 40, varied), np.full(40, 0.5)).value == 0
    assert correlate(read_sample([0] * 40, np.full(40, 0.75)), varied) is None


def test_a_cautious_judge_has_an_excess_where_people_like_short_answers_but_no_lean():
    rng = np.random.default_rng(5)
    longer = rng.choice([-1, 1], 2000)
    labels = np.clip(rng.normal(0.5 - 0.15 * longer, 0.15), 0, 1)
    cautious = 0.25 + labels / 2 + rng.normal(0, 0.05, 2000)
    excess, lean = score_lean(read_sample([0] * 2000, labels), cautious, longer)
    assert excess.value == pytest.approx(0.15, abs=0.02) and lean.low < 0 < lean.high
    assert score_lean(read_sample([0] * 2000, labels), cautious + 0.05 * longer, longer)[1].value == pytest.approx(
        0.1, abs=0.02
    )


@pytest.mark.parametrize("seed", range(10))
def test_ordinal_alpha_is_the_krippendorff_packages(seed):
    rng = np.random.default_rng(seed)
    table = np.clip(rng.integers(1, 6, 30) + rng.integers(-2, 3, (4, 30)), 1, 5) + (rng.random((4, 30)) < 0.1) / 2
    table[rng.random(table.shape) < 0.4] = np.nan
    items, given = np.nonzero(~np.isnan(table))[1], table[~np.isnan(table)]
    assert ordinal_alpha(items, given) == pytest.approx(krippendorff.alpha(table, level_of_measurement="ordinal"))


def test_answers_at_the_median_length_count_on_one_side():
    lengths, labels = np.arange(600) % 3, np.arange(600) // 3 % 3 / 4
    sample = read_sample([0] * 600, labels)
    assert score_lean(sample, labels + 0.2 * (lengths > 0), np.minimum(lengths, 1))[0].value == pytest.approx(0.2)
    assert score_lean(sample, labels, np.arange(600) < 60) == (None, None)


def test_a_perfect_judge_has_a_narrow_correlation_where_items_share_prompts():
    scores = np.arange(120) % 5 / 4
    assert correlate(read_sample([0] * 120, scores, np.arange(120) // 3), scores).low > 0.99
