"""The proof's error rates and speed, on LLMBar's real verdicts."""

import numpy as np
import pytest

from benchmarks.estimators.judges import load_judges
from benchmarks.estimators.proofs import Rivals, label_until_known
from calibration.stats.judge_gains import count_labels_saved
from calibration.stats.sample import read_sample


@pytest.fixture
def llmbar(shared_data):
    judges = load_judges(shared_data)
    return Rivals.of(judges["llmbar/gpt4"], judges["llmbar/chatgpt"])


def test_gpt4_is_shown_better_than_chatgpt_within_a_median_of_forty_labels(llmbar):
    rng = np.random.default_rng(1)
    endings = [label_until_known(rng, llmbar) for _trial in range(20)]
    assert {each.result for each in endings} == {1} and np.median([each.labels for each in endings]) <= 40


@pytest.mark.slow
@pytest.mark.parametrize("audit", [0, 200])
def test_one_of_two_equal_judges_is_seldom_called_better(llmbar, audit):
    rng = np.random.default_rng(2)
    assert (
        np.mean([label_until_known(rng, llmbar.equalise(rng), audit, 10).result != 0 for _trial in range(200)]) <= 0.05
    )


def test_the_labels_saved_follow_from_the_variance_that_each_judge_leaves():
    rng = np.random.default_rng(3)
    people = rng.integers(2, size=20_000)
    new, old = (np.where(rng.random(len(people)) < errors, 1 - people, people) for errors in (0.1, 0.3))
    need, saved = count_labels_saved(read_sample(old, people), new, old, 0.05)
    before, after = (np.var(judge != people) for judge in (old, new))  # About 0.21 and 0.09.
    assert (need, saved.value) == pytest.approx((1537 * before, 1537 * (before - after)), rel=0.01)
    assert saved.value - 10 < saved.low < saved.high < saved.value + 10


def test_no_more_labels_are_saved_than_were_needed():
    rng = np.random.default_rng(4)
    people, (new, old) = rng.uniform(0.4, 0.6, 40), rng.integers(2, size=(2, 40))
    need, saved = count_labels_saved(read_sample(old, people), new, old, 0.05)
    assert saved.low < saved.value < saved.high <= need
