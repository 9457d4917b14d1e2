import numpy as np
import pytest

from benchmarks.estimators.decisions import count_errors, count_labels, watch_gate
from calibration.stats import corrected_rate, decide
from calibration.stats.sample import read_sample
from calibration.stats.sequential import sequential_interval


def pad(labels, items=5000):
    return ["a"] * items, [*labels] + [None] * (items - len(labels))


def test_the_three_results():
    given = pad([1, 1, 1, 0] * 25)
    assert [decide(*given, bar) for bar in (0.5, 0.7, 0.9)] == ["pass", "undecided", "fail"]
    assert decide(*pad([]), 0.01) == decide([], [], 0.5) == "undecided"


def test_only_the_planned_look_is_cheap_and_it_lasts_while_the_labels_bear_it_out():
    labels = [1, 0, 1, 0, 1] * 60
    assert corrected_rate(*pad(labels[:195])).low > 0.52
    assert [decide(*pad(labels[:count]), 0.52) for count in (195, 200, 205)] == ["undecided", "pass", "pass"]
    assert decide(*pad(labels[:200]), 0.52, planned=300) == "undecided"
    assert decide(*pad(labels[:200] + [0] * 30), 0.52) == "undecided"


def test_a_batch_smaller_than_the_plan_has_its_cheap_look_when_it_is_all_labelled():
    labels = [1, 0, 1, 0, 1] * 20
    assert (decide(*pad(labels, 100), 0.48), decide(*pad(labels, 101), 0.48)) == ("pass", "undecided")


def test_even_a_few_unsure_items_count_against_a_decision():
    strata, labels = pad([1, 0, 1, 0, 1] * 200)
    assert decide(strata, labels, 0.54) == "pass"
    assert decide(strata, labels, 0.54, unsure=[0] * 1000 + [1] * 40 + [0] * 3960) == "undecided"


def test_the_interval_always_holds_the_reports(rng):
    for count in rng.integers(1, 600, 40):
        given = pad((rng.random(count) < rng.random()) * 1.0)
        wide, usual = sequential_interval(read_sample(*given), 200), corrected_rate(*given)
        assert wide.low <= usual.low <= usual.high <= wide.high


@pytest.mark.parametrize("odd", [{"min_rate": 55}, {"min_rate": np.nan}, {"min_rate": 0.5, "planned": 0}])
def test_bad_arguments_are_refused(odd):
    with pytest.raises(ValueError, match="must"):
        decide(*pad([1]), **odd)


@pytest.mark.slow
def test_a_look_every_5_labels_on_real_judges(rng, judges):
    """The benchmark measures the error to a fraction of a point. Here 11 of 240 would be beyond chance at 2.5%."""
    names = ("llmbar/gpt4", "vicuna80/gpt4", "llmbar/chatgpt", "nq301/gpt4")
    trials = np.array([watch_gate(rng, judges[name]) for name in names for _ in range(60)])
    assert max(count_errors(trials)) < 11 / 240
    assert count_labels(trials, 0.08) <= 200 and count_labels(trials, 0.15) <= 80


@pytest.mark.slow
def test_a_bar_near_one_is_seldom_passed_wrongly(rng):
    passed = 0
    for _ in range(200):
        labels = (rng.random(400) < 0.97) * 1.0
        passed += any(decide(*pad(labels[:count], 1000), 0.97) == "pass" for count in range(100, 401, 10))
    assert passed <= 6
