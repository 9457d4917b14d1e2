import doctest
import json
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.simulated import judge_batch, simulate_batch
from calibration.stats import corrected_rate
from calibration.stats.accuracy import confusion_table, judge_accuracy
from calibration.stats.sample import read_sample
from calibration.stats.stratified import estimate_mean, labels_alone, paired_difference

NAN = float("nan")
STRATA = ["a"] * 80 + ["conflict"] * 20
LABELS = [1, 1, 1, 0] + [NAN] * 76 + [1, 0.5, 0, 0, 0] + [NAN] * 15


def test_the_rate_weighs_each_stratum_by_its_size():
    assert corrected_rate(STRATA, LABELS).value == approx(0.8 * 0.75 + 0.2 * 0.3)
    assert sorted(set(read_sample(STRATA, LABELS).item_weights())) == [0, 4, 20]


def test_the_confusion_table_gives_counts_and_weighted_shares():
    table = {key: astuple(cell) for key, cell in confusion_table(read_sample(STRATA, LABELS), STRATA).items()}
    assert table == {
        ("a", 1): (3, 0.6),
        ("a", 0): (1, 0.2),
        ("conflict", 1): (1, 0.04),
        ("conflict", 0.5): (1, 0.04),
        ("conflict", 0): (3, 0.12),
    }


@pytest.mark.parametrize("judge", ["good", "poor"])
def test_the_rate_is_rogan_gladen_with_weighted_q1_and_q0(rng, judge):
    for rate in (0.2, 0.5, 0.8):
        batch = simulate_batch(rng, rate, judge)
        labels = batch.audit(rng, 100)
        labels[np.flatnonzero(~np.isnan(labels))[:10]] = 0.5
        found = judge_accuracy(read_sample(batch.strata, labels), batch.scores)
        q1, q0 = found.q1.value, found.q0.value
        assert corrected_rate(batch.strata, labels).value == approx((batch.scores.mean() + q0 - 1) / (q1 + q0 - 1))


def test_all_labels_give_the_expected_figures_for_the_ten_public_judges(judges, shared_data):
    expected = json.loads((shared_data / "ready" / "expected.json").read_text())
    assert len(expected) == 10
    for name, figures in expected.items():
        judge = judges[name]
        found = judge_accuracy(read_sample(judge.strata, judge.labels), judge.scores)
        rate = corrected_rate(judge.strata, judge.labels, clusters=judge.prompts)
        assert (rate.value, found.q1.value, found.q0.value) == approx(
            (figures["corrected_rate"], figures["q1"], figures["q0"]), abs=1e-4
        )


def test_150_labels_undo_chatgpts_error_on_llmbar(rng, judges):
    judge = judges["llmbar/chatgpt"]
    estimate = corrected_rate(judge.strata, next(serve_queue(rng, judge.strata, judge.labels, [150])))
    assert estimate.low < judge.labels.mean() < estimate.high < 0.4 < 0.66 < judge.scores.mean()


def test_conflicts_alone_give_no_rate_and_say_what_is_missing():
    labels = [NAN] * 80 + [1, 0] * 10
    assert corrected_rate(STRATA, labels) is None
    assert read_sample(STRATA, labels).unlabelled_strata() == {"a": 0.8}


def test_a_small_stratum_without_labels_may_have_any_rate():
    estimate = corrected_rate(["a"] * 900 + ["b"] * 100, [1, 0] * 450 + [NAN] * 100)
    assert estimate.value == 0.5
    assert (estimate.low, estimate.high) == approx((0.42, 0.58), abs=0.001)
    assert corrected_rate(["a"] * 899 + ["b"] * 101, [1] * 899 + [NAN] * 101) is None


@pytest.mark.parametrize(("unsure", "low", "high"), [(50, 0.468, 0.532), (200, 0.37, 0.63)])
def test_over_five_percent_cannot_tell_widens_to_what_those_items_allow(unsure, low, high):
    labels = np.array([NAN] * unsure + [0, 1] * (500 - unsure // 2))
    estimate = corrected_rate(["a"] * 1000, labels, unsure=np.isnan(labels))
    assert astuple(estimate) == approx((0.5, low, high), abs=0.001)


def test_a_judge_that_matches_all_twenty_labels_still_leaves_doubt():
    strata = ["pass"] * 600 + ["fail"] * 400
    estimate = corrected_rate(strata, [1] * 12 + [NAN] * 588 + [0] * 8 + [NAN] * 392)
    assert estimate.value == approx(0.6)
    assert estimate.low < 0.5 and estimate.high > 0.7


@pytest.mark.parametrize("label", [0, 0.5, 1])
def test_unanimous_labels_still_leave_doubt(label):
    estimate = corrected_rate(["a"] * 1000, [label] * 30 + [NAN] * 970)
    assert estimate.value == label
    assert 0.08 < estimate.high - estimate.low < 0.12


def test_a_judge_that_always_says_the_same_gives_what_the_labels_alone_do():
    strata, labels = ["pass"] * 1000, [1] * 140 + [0] * 60 + [NAN] * 800
    alone = labels_alone(read_sample(strata, labels))
    assert astuple(corrected_rate(strata, labels)) == approx(astuple(alone), abs=0.002)


def test_a_good_judge_narrows_the_interval_and_shared_prompts_widen_it(rng):
    batch = simulate_batch(rng, 0.5, items=2000, per_prompt=20)
    labels = batch.audit(rng, 200)
    ours, alone = corrected_rate(batch.strata, labels), labels_alone(read_sample(batch.strata, labels))
    clustered = corrected_rate(batch.strata, labels, clusters=batch.clusters)
    assert ours.value == approx(alone.value) == clustered.value
    assert ours.high - ours.low < 0.7 * min(alone.high - alone.low, clustered.high - clustered.low)


def test_a_paired_difference_tells_the_better_judge(rng):
    good = simulate_batch(rng, 0.5)
    labels = good.audit(rng, 200)
    right, less_right = (1 - np.abs(batch.scores - labels) for batch in (good, judge_batch(rng, good.truth, "poor")))
    sample = read_sample(good.strata, labels)
    difference = paired_difference(sample, right, less_right)
    assert 0.2 < difference.low < 0.92 - 0.575 < difference.high
    same = paired_difference(sample, right, right)
    assert same.low < same.value == approx(0) and 0 < same.high < 0.05


def test_strata_may_be_any_hashable_values():
    expected = astuple(corrected_rate(STRATA, LABELS))
    for first, second in [(7, -3), (True, False), (0.5, 1.0), (None, ("a", 1)), (10**30, "x")]:
        strata = [first] * 80 + [second] * 20
        assert astuple(corrected_rate(strata, LABELS)) == approx(expected)
    for strata in (np.array(STRATA), np.repeat([7, -3], [80, 20]), np.repeat([0.5, 1], [80, 20])):
        assert astuple(corrected_rate(strata, LABELS)) == approx(expected)


@pytest.mark.parametrize(
    ("strata", "labels", "message"),
    [
        ("aa", [1], "1 entries for 2 items"),
        ("aa", [1, 2], "between 0 and 1"),
        ("aa", [1, float("inf")], "finite"),
        ("aa", [1, "yes"], "must be numbers"),
        ("aa", [[1], [0]], "flat sequence"),
        ([[1], [2]], [1, 0], "hashable"),
    ],
)
def test_bad_input_is_named(strata, labels, message):
    with pytest.raises(ValueError, match=message):
        corrected_rate(strata, labels)


def test_the_statistics_import_without_django():
    script = (
        "import importlib, pkgutil, sys; sys.modules['django'] = None; import calibration.stats as stats\n"
        "for module in pkgutil.iter_modules(stats.__path__):\n"
        "    importlib.import_module(f'calibration.stats.{module.name}')\n"
        "print(stats.corrected_rate('aabb', [1, 1, 0, 1]).value)"
    )
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "0.75\n"


def test_the_example_in_the_docs_runs():
    page = Path(__file__).parents[3] / "docs" / "methods.md"
    assert tuple(doctest.testfile(str(page), module_relative=False, encoding="utf-8")) == (0, 7)


def test_labels_alone_allow_for_cannot_tell_as_the_corrected_rate_does():
    sample = read_sample(["a"] * 500, [1, 0] * 40 + [None] * 420, unsure=[0] * 80 + [1] * 20 + [0] * 400)
    assert vars(labels_alone(sample)) == approx(vars(estimate_mean(sample)), abs=0.01)
