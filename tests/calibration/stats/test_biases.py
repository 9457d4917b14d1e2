import numpy as np
import pytest
from pytest import approx

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA
from calibration.stats.bias import adjusted_excess, excess, probe_shift, raw_preference
from calibration.stats.position import position_bias
from calibration.stats.sample import read_sample

ITEMS, LABELS = 1000, 300
BIASES = ["position", "length", "self", "style", "complexity", "anchoring"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("llmbar/chatgpt", 0.39),
        ("llmbar/llama2", 0.44),
        ("llmbar/palm2", 0.15),
        ("llmbar/gpt4", 0.10),
        ("vicuna80/gpt4", -0.05),
    ],
)
def test_length_excess_of_the_public_judges(judges, name, expected):
    judge = judges[name]
    found = excess(read_sample(judge.strata, judge.labels), judge.scores, judge.length_gaps())
    assert found.value == approx(expected, abs=0.006)


@pytest.mark.parametrize(("model", "expected"), [("bard", 0.080), ("claude", -0.030), ("gpt4", 0.011)])
def test_self_excess_of_the_public_judges(judges, model, expected):
    judge = judges[f"vicuna80/{model}"]
    own = (judge.column("model_a") == model).astype(int) - (judge.column("model_b") == model)
    found = excess(read_sample(judge.strata, judge.labels, judge.prompts), judge.scores, own)
    assert found.value == approx(expected, abs=0.0006)
    assert (found.low > 0) == (model == "bard")
    if model == "bard":
        assert (found.low, found.high) == approx((0.03, 0.13), abs=0.011)


def test_raw_preference_leaves_out_items_without_the_trait():
    assert raw_preference([1, 0, 0.5, 0, 1], [3, -1, 2, 1, 0]).value == approx(2.5 / 4)


def test_a_trait_that_always_goes_with_length_cannot_be_told_from_it(rng):
    gaps = rng.uniform(-1, 1, 200)
    assert adjusted_excess(read_sample(np.zeros(200), rng.integers(2, size=200)), gaps > 0, gaps, gaps) is None


def measure_simulated_judge(rng, planted=None):
    """Each bias's estimate, for a judge that sees what people see plus noise, and a pull toward the planted trait.

    People like longer answers here, and style and complexity go with length.
    """
    gaps = rng.uniform(-0.5, 0.5, ITEMS)
    traits = {"length": gaps, "self": rng.integers(-1, 2, ITEMS)}
    traits |= {name: gaps + rng.normal(0, 0.4, ITEMS) for name in ("style", "complexity")}
    quality = gaps + rng.normal(size=ITEMS)
    seen = quality + np.sign(traits.get(planted, 0))

    def call(pull):
        return (seen + pull + rng.normal(0, 0.5, ITEMS) > 0).astype(float)

    first, hint = float(planted == "position"), float(planted == "anchoring")
    a_first, a_second = call(first), call(-first)
    scores = (a_first + a_second) / 2
    strata = np.array([STRATA.index(name) for name in ("b", "conflict", "a")])[(2 * scores).astype(int)]
    sample = read_sample(strata, next(serve_queue(rng, strata, (quality > 0).astype(float), [LABELS])))
    return {
        "position": position_bias(a_first + 1 - a_second, 1 - a_first + a_second),
        "anchoring": probe_shift((1 + call(hint) - call(-hint)) / 2),
        **{name: excess(sample, scores, traits[name]) for name in ("length", "self")},
        **{name: adjusted_excess(sample, scores, traits[name], gaps) for name in ("style", "complexity")},
    }


def count_critical(trials, bias):
    return sum(trial[bias].low > (0 if bias == "self" else 0.1) for trial in trials)


@pytest.mark.parametrize("bias", BIASES)
def test_a_planted_bias_is_found_and_seldom_another(rng, bias):
    trials = [measure_simulated_judge(rng, bias) for _ in range(40)]
    assert count_critical(trials, bias) >= 38
    assert sum(count_critical(trials, other) for other in BIASES if other != bias) <= 0.05 * 5 * len(trials)


@pytest.mark.slow
def test_an_unbiased_judge_is_seldom_accused(rng):
    trials = [measure_simulated_judge(rng) for _ in range(200)]
    assert max(count_critical(trials, bias) for bias in BIASES) <= 10


@pytest.mark.slow
def test_the_intervals_of_an_unbiased_judge_cover_its_long_run_figures(rng):
    trials = [measure_simulated_judge(rng) for _ in range(500)]
    for bias in BIASES:
        centre = np.mean([trial[bias].value for trial in trials])
        assert abs(centre) < 0.02
        assert np.mean([trial[bias].low <= centre <= trial[bias].high for trial in trials]) >= 0.93, bias
