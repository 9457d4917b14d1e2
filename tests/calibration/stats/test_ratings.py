import math

import numpy as np
import pytest
from pytest import approx
from scipy import special

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.simulated import coverage, judge_batch
from calibration.stats.ratings import corrected_leaderboard, judge_leaderboard
from calibration.stats.sample import read_sample

STRENGTHS = np.array([0.9, 0.0, 0.0, -0.9])
RATINGS = 1000 + STRENGTHS * 400 / math.log(10)


def play(rng, items):
    a = rng.integers(4, size=items)
    b = (a + rng.integers(1, 4, size=items)) % 4
    return a, b, (rng.random(items) < special.expit(STRENGTHS[a] - STRENGTHS[b])).astype(float)


def ratings(board):
    return {row.model: row.rating for row in board.standings}


def test_with_all_labels_vicuna80s_corrected_win_rates_are_peoples(judges):
    judge = judges["vicuna80/bard"]
    models = judge.column("model_a"), judge.column("model_b")
    board = corrected_leaderboard(*models, read_sample(judge.strata, judge.labels, judge.prompts))
    expected = {"gpt4": 0.822, "claude": 0.689, "vicuna-13b": 0.389, "gpt35": 0.314, "bard": 0.286}
    assert {row.model: row.win_rate.value for row in board.standings} == approx(expected, abs=0.0006)
    assert [row.model for row in board.standings] == list(expected)


def test_three_wins_to_one_are_191_points():
    board = judge_leaderboard(["x"] * 2000 + ["y"] * 2000, ["y"] * 2000 + ["x"] * 2000, [1] * 2000 + [1, 0] * 1000)
    first, second = board.standings
    assert (first.model, first.rank, second.rank) == ("x", 1, 2)
    assert first.rating.value - second.rating.value == approx(400 * math.log10(3), abs=0.5)
    assert (board.matchups["x", "y"].value, board.matchups["y", "x"].value) == (0.75, 0.25)


def test_models_that_cannot_be_told_apart_share_a_rank(rng):
    assert {row.model: row.rank for row in judge_leaderboard(*play(rng, 2000)).standings} == {0: 1, 1: 2, 2: 2, 3: 4}


def test_models_that_no_games_link_are_ranked_apart():
    board = judge_leaderboard(["w", "y"] * 50, ["x", "z"] * 50, [1] * 100)
    assert [(row.model, row.group, row.rank) for row in board.standings] == [
        ("w", 0, 1),
        ("x", 0, 2),
        ("y", 1, 1),
        ("z", 1, 2),
    ]


def test_controlling_for_length_removes_a_lead_that_length_gave(rng):
    a, b, _ = play(rng, 4000)
    longer = (a == 0).astype(float) - (b == 0) + rng.normal(size=4000)
    scores = rng.random(4000) < special.expit(1.5 * longer)
    assert ratings(judge_leaderboard(a, b, scores))[0].low > 1100
    controlled = ratings(judge_leaderboard(a, b, scores, covariates=longer))[0]
    assert controlled.low < 1000 < controlled.high < 1040


def test_repeating_each_prompt_adds_no_certainty(rng):
    games = play(rng, 300)
    once = ratings(judge_leaderboard(*games))[0]
    repeated = ratings(judge_leaderboard(*(np.repeat(each, 5) for each in games), clusters=np.arange(1500) // 5))[0]
    assert repeated.high - repeated.low == approx(once.high - once.low, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [60, 200])
def test_labels_correct_a_judge_that_favours_the_worst_model(rng, labels):
    boards = []
    for _ in range(200):
        a, b, truth = play(rng, 1000)
        favoured = ((a == 3) | (b == 3)) & (rng.random(1000) < 0.6)
        strata = judge_batch(rng, np.where(favoured, a == 3, truth)).strata
        sample = read_sample(strata, next(serve_queue(rng, strata, truth, [labels])))
        boards.append(corrected_leaderboard(a, b, sample))
    win_rates = (special.expit(STRENGTHS[:, None] - STRENGTHS).sum(axis=1) - 0.5) / 3
    for model in (0, 3):
        rows = [row for board in boards for row in board.standings if row.model == model]
        assert coverage([row.rating for row in rows], RATINGS[model]) >= 0.93
        assert coverage([row.win_rate for row in rows], win_rates[model]) >= 0.93


def test_there_is_no_corrected_board_while_a_model_lacks_labels():
    labels = [1, 0] * 10 + [None] * 20
    assert corrected_leaderboard(["x"] * 40, ["y"] * 20 + ["z"] * 20, read_sample(["a"] * 40, labels)) is None


@pytest.mark.parametrize("prompts", [None, 30])
@pytest.mark.slow
def test_twenty_equal_models_share_a_rank(rng, prompts):
    shared = 0
    for _ in range(100):
        a = rng.integers(20, size=2000)
        b, clusters = (a + rng.integers(1, 20, size=2000)) % 20, prompts and rng.integers(prompts, size=2000)
        board = judge_leaderboard(a, b, rng.integers(2, size=2000), clusters=clusters)
        shared += {standing.rank for standing in board.standings} == {1}
    assert shared >= 90
