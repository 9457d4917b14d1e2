from collections import Counter

import numpy as np
from pytest import approx
from scipy import stats

from benchmarks.estimators.simulated import judge_batch
from calibration.stats.clustering import design_effect
from calibration.stats.drift import mix_shift, paired_change


def count_changes(rng, later_judge):
    found = 0
    for _ in range(200):
        truth = rng.integers(2, size=100).astype(float)
        before, after = (1 - np.abs(judge_batch(rng, truth, judge).scores - truth) for judge in ("good", later_judge))
        found += paired_change(before, after).p_value < 0.05
    return found


def test_a_planted_drift_is_found(rng):
    assert count_changes(rng, "poor") == 200


def test_a_steady_judge_is_seldom_said_to_drift(rng):
    assert count_changes(rng, "good") <= 10


def test_changes_that_cancel_out_are_still_counted():
    change = paired_change([1, 0, 1, 1], [0, 1, 1, 1])
    assert (change.difference.value, change.changed.value, change.p_value) == (0, 0.5, 1)


def test_changes_within_one_prompt_are_one_piece_of_evidence():
    before, after = [1] * 40, [0] * 10 + [1] * 30
    assert paired_change(before, after).p_value < 0.01
    assert paired_change(before, after, np.arange(40) // 10).p_value == 1


def test_a_mix_is_compared_by_the_g_test():
    shift = mix_shift({"a": 50, "b": 30, "conflict": 20}, {"conflict": 80, "a": 70, "b": 50})
    assert shift.distance == approx(0.2)
    assert shift.p_value == approx(stats.chi2_contingency([[50, 30, 20], [70, 50, 80]], lambda_=0).pvalue)


def test_one_stray_item_is_no_shift():
    assert mix_shift({"a": 5000, "b": 5000}, {"a": 25, "b": 25, "failed": 1}).p_value > 0.05
    assert mix_shift({"a": 5000, "b": 5000}, {"a": 25, "b": 25, "failed": 10}).p_value < 1e-6


def test_a_mix_that_follows_the_prompt_shifts_by_chance_no_more_than_it_should(rng):
    alarms = Counter()
    for _ in range(200):
        prompts = np.arange(400) // 20
        kinds = [rng.integers(3, size=20)[prompts] for _batch in range(2)]
        mixes = [Counter(each.tolist()) for each in kinds]
        alarms["ignored"] += mix_shift(*mixes).p_value < 0.01
        alarms["allowed for"] += mix_shift(*mixes, [design_effect(each, prompts) for each in kinds]).p_value < 0.01
    assert alarms["allowed for"] <= 4 and alarms["ignored"] > 100
