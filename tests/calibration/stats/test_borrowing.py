from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.simulated import simulate_batch
from calibration.stats import rogan_gladen
from calibration.stats.accuracy import judge_accuracy
from calibration.stats.borrowing import SPOT_CHECK_LABELS, spot_check
from calibration.stats.sample import read_sample


def lend(strata, labels, scores):
    found = judge_accuracy(read_sample(strata, labels), scores)
    return {"q0": found.q0.value, "q1": found.q1.value, "m0": found.m0, "m1": found.m1}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.40, 0.70, 0.90, 1000, 200, 200), (0.1667, 0.0564, 0.2627)),
        ((0.72, 0.75, 0.85, 500, 60, 140), (0.7833, 0.6731, 0.8959)),
        ((0.95, 0.60, 0.98, 2000, 15, 85), (0.9483, 0.8960, 1.0)),
    ],
)
def test_rogan_gladen_matches_the_package_of_lee_et_al(arguments, expected):
    assert astuple(rogan_gladen(*arguments)) == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param((0.5, 0.5, 0.5, 1000, 200, 200), id="a judge at chance"),
        pytest.param((0.5, 0.6, 0.6, 1000, 10, 10), id="not clearly above chance"),
        pytest.param((0.5, 0.9, 0.9, 1000, 0, 200), id="no label of one class"),
        pytest.param((0.01, 0.7, 0.9, 1000, 200, 200), id="no rate explains the judge's"),
    ],
)
def test_rogan_gladen_refuses(arguments):
    assert rogan_gladen(*arguments) is None


def test_rogan_gladen_names_bad_input():
    with pytest.raises(ValueError, match="between 0 and 1"):
        rogan_gladen(40, 0.7, 0.9, 1000, 200, 200)


def test_the_spot_check_withdraws_chatgpts_natural_calibration_on_adversarial_pairs(rng, judges):
    judge = judges["llmbar/chatgpt"]
    natural = judge.column("category") == "Natural"
    lent = lend(judge.strata[natural], judge.labels[natural], judge.scores[natural])
    strata, truth, scores = judge.strata[~natural], judge.labels[~natural], judge.scores[~natural]
    assert rogan_gladen(scores.mean(), n=len(scores), **lent).low > 0.5
    assert truth.mean() == approx(0.18, abs=0.005)
    audits = [next(serve_queue(rng, strata, truth, [SPOT_CHECK_LABELS])) for _ in range(200)]
    assert all(spot_check(read_sample(strata, labels), scores, **lent).withdrawn for labels in audits)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_the_spot_check_seldom_withdraws_a_calibration_that_holds(rng, rate):
    withdrawn = []
    for _ in range(200):
        old, new = simulate_batch(rng, 0.5), simulate_batch(rng, rate)
        lent = lend(old.strata, old.audit(rng, 200), old.scores)
        sample = read_sample(new.strata, new.audit(rng, SPOT_CHECK_LABELS))
        withdrawn.append(spot_check(sample, new.scores, **lent).withdrawn)
    assert np.mean(withdrawn) <= 0.05
