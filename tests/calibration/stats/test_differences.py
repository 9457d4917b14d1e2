import math
from dataclasses import astuple

import numpy as np
import pytest
from scipy import optimize

from calibration.stats import Estimate
from calibration.stats.differences import estimate_difference, sequential_difference
from calibration.stats.estimates import wilson
from calibration.stats.sample import read_sample


def changed(differences, unlabelled=0, strata=None, **marks):
    values = [(difference + 1) / 2 for difference in differences] + [None] * unlabelled
    return read_sample(strata or ["same"] * len(values), values, **marks)


@pytest.mark.parametrize("estimate", [estimate_difference, sequential_difference])
def test_no_change_is_exactly_no_difference_and_no_match_is_no_result(estimate):
    assert estimate(changed([]), 100) == Estimate(0, 0, 0)
    assert estimate(changed([]), 0) is None
    with pytest.raises(ValueError, match="matched"):
        estimate(changed([0, 1]), 1)


def test_the_value_is_the_changed_share_times_the_stratified_mean():
    strata = ["worse"] * 4 + ["same"] * 4 + ["worse"] * 16 + ["same"] * 76
    found = estimate_difference(changed([-1, -1, -1, 0, 0, 0, 0, 1], 92, strata), 400)
    assert found.value == pytest.approx((20 * -0.75 + 80 * 0.25) / 400)
    assert found.low < found.value < found.high


@pytest.mark.parametrize("levels", [2, 3, 5, 1000])
def test_with_every_label_it_is_the_ordinary_paired_interval(rng, levels):
    old, new = rng.integers(levels, size=(2, 500)) / (levels - 1)
    strata = np.sign(new - old + rng.normal(0, 0.3, 500)).tolist()
    found = estimate_difference(changed(new - old, strata=strata), 1000)
    paired = np.append(new - old, np.zeros(500))
    margin = 1.96 * paired.std(ddof=1) / math.sqrt(1000)
    assert astuple(found) == pytest.approx(paired.mean() + np.array([0, -margin, margin]), abs=0.05 * margin)


@pytest.mark.parametrize(("gains", "losses", "prompts"), [(0, 0, 30), (1, 0, 100), (3, 12, 40), (20, 30, 200)])
def test_a_bound_is_where_the_score_test_of_paired_proportions_rejects(gains, losses, prompts):
    ties = prompts - gains - losses
    found = estimate_difference(changed([1] * gains + [-1] * losses + [0] * ties), prompts)
    for bound in (found.low, found.high):

        def misfit(moved, bound=bound):
            return -np.log([(moved + bound) / 2, (moved - bound) / 2, 1 - moved]) @ [gains, losses, ties]

        moved = optimize.minimize_scalar(misfit, bounds=(abs(bound), 1), method="bounded", options={"xatol": 1e-9}).x
        assert abs(found.value - bound) / math.sqrt((moved - bound**2) / prompts) == pytest.approx(1.96, abs=0.01)


def test_labels_of_no_difference_leave_room_for_a_regression_that_they_missed():
    found = estimate_difference(changed([0] * 50, 950), 1000)
    missed = wilson(0, 50).high
    assert astuple(found) == pytest.approx((0, -missed, missed), abs=0.001)
    assert estimate_difference(changed([0.25, -0.25, 0, 0, 0] * 10, 950), 1000).low < -3 / 50


def test_the_changed_share_is_uncertain_too():
    assert estimate_difference(changed([-1] * 10), 200).low == pytest.approx(-wilson(10, 200).high, abs=0.001)


def test_swapping_the_versions_mirrors_the_interval(rng):
    differences, strata = rng.integers(-4, 3, 40) / 4, rng.integers(3, size=300).tolist()
    forth, back = (estimate_difference(changed(sign * differences, 260, strata), 500) for sign in (1, -1))
    assert astuple(forth) == pytest.approx((-back.value, -back.high, -back.low))


def test_a_stratum_without_labels_could_hold_anything_and_a_large_one_leaves_no_result():
    def with_gap(gap):
        return estimate_difference(changed([0] * 90, gap, ["same"] * 90 + ["unknown"] * gap), 200)

    assert with_gap(10).value == 0
    assert with_gap(10).low < -10 / 200 < with_gap(0).low
    assert with_gap(10).high == pytest.approx(-with_gap(10).low)
    assert with_gap(11) is None
    assert estimate_difference(changed([], 5), 1000) is None


def test_unsure_prompts_widen_the_interval_from_a_twentieth_and_the_gates_from_the_first():
    def with_unsure(count):
        strata = ["same"] * 90 + ["worse"] * 110
        return changed([0] * 90 + [-1, 0] * 5, 100, strata, unsure=[0] * 100 + [1] * count + [0] * (100 - count))

    none, few, many = (estimate_difference(with_unsure(count), 400) for count in (0, 5, 6))
    assert none == few
    assert many.low < none.low < many.value == none.value < none.high < many.high
    assert sequential_difference(with_unsure(1), 400).high > sequential_difference(with_unsure(0), 400).high


def test_copies_of_a_prompt_add_no_precision():
    differences = [-1] * 15 + [1] * 10 + [0] * 75
    once = estimate_difference(changed(differences), 200)
    copied = estimate_difference(changed(differences * 5, clusters=list(range(100)) * 5), 1000)
    assert copied.half_width == pytest.approx(once.half_width, rel=0.1)


def test_any_sample_gives_nested_finite_intervals(rng):
    for _ in range(60):
        size = int(rng.choice([1, 2, 5, 30, 400]))
        values = rng.choice(rng.choice([0, 0.375, 0.5, 1], 2), size)
        values[rng.random(size) < rng.choice([0, 0.5])] = np.nan
        sample = read_sample(rng.integers(3, size=size), values, rng.integers(size, size=size), rng.random(size) < 0.1)
        part = sample.select(np.arange(size) >= rng.integers(size))
        matched = size * int(rng.choice([1, 20]))
        for found in (estimate_difference(part, matched), sequential_difference(part, matched)):
            assert found is None or -1 <= found.low <= found.value <= found.high <= 1
            assert found is None or found.half_width > 0


def test_few_changed_answers_pass_without_labels_whatever_those_turn_out_to_be():
    blank = sequential_difference(changed([], 10), 1000)
    assert (blank.value, blank.high) == (0, -blank.low)
    assert -0.02 < blank.low < -0.01
    assert all(sequential_difference(changed([-1] * n, 10 - n), 1000).low >= blank.low for n in range(1, 11))
    assert sequential_difference(changed([], 10), 10) is None


@pytest.mark.parametrize("lucky", [-1, 0, 1])
def test_a_handful_of_labels_decides_nothing(lucky):
    for count in range(1, 11):
        found = sequential_difference(changed([lucky] * count, 1000 - count), 1000)
        assert found.low < -0.1 < 0.1 < found.high


def test_the_planned_look_is_the_cheap_one_and_lasts_while_the_labels_bear_it_out():
    def low(differences):
        return sequential_difference(changed(differences, 1000 - len(differences)), 1000).low

    steady = [1, -1, 0, 0, 0, 0, 0, 0, 0, 0] * 21
    assert low(steady[:199]) < -0.08 < low(steady[:200]) == low(steady)
    assert low(steady[:200] + [-1] * 10) < -0.08


def test_the_order_says_which_labels_the_planned_look_had():
    differences = [1, -1, 0, 0, 0] * 40 + [1] * 5
    expected = sequential_difference(changed(differences, 795), 1000)
    backward, order = changed(differences[::-1], 795), -np.arange(1000.0)
    assert sequential_difference(backward, 1000, order) == expected != sequential_difference(backward, 1000)


def test_a_stratum_of_no_differences_counts_toward_the_planned_look():
    assert (
        sequential_difference(changed([0] * 100), 100).low
        > -0.05
        > sequential_difference(changed([0] * 99, 1), 100).low
    )
