"""Simulated batches with a known rate, for checking that intervals cover it."""

from dataclasses import dataclass

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA

# The chances of a judge's outcome being right, wrong and a conflict. The constant judge always says "a".
JUDGES = {"good": (0.87, 0.03, 0.10), "poor": (0.40, 0.25, 0.35), "constant": None}
_A, _B, _CONFLICT = (STRATA.index(name) for name in ("a", "b", "conflict"))


@dataclass(frozen=True)
class SimulatedBatch:
    truth: np.ndarray
    strata: np.ndarray
    scores: np.ndarray
    clusters: np.ndarray | None

    def audit(self, rng, labels, *, adaptive=False):
        return next(serve_queue(rng, self.strata, self.truth, [labels], adaptive=adaptive))


def simulate_batch(rng, rate, judge="good", *, items=1000, per_prompt=1, correlation=0.4):
    """With several items per prompt, their labels have the given correlation."""
    chances, clusters = rate, None
    if per_prompt > 1:
        clusters = np.arange(items) // per_prompt
        strength = 1 / correlation - 1
        chances = rng.beta(rate * strength, (1 - rate) * strength, clusters[-1] + 1)[clusters]
    return judge_batch(rng, (rng.random(items) < chances).astype(float), judge, clusters)


def judge_batch(rng, truth, judge="good", clusters=None):
    scores = np.ones(len(truth))
    if JUDGES[judge]:
        right, wrong, _ = JUDGES[judge]
        luck = rng.random(len(truth))
        scores = np.where(luck < right, truth, np.where(luck < right + wrong, 1 - truth, 0.5))
    return SimulatedBatch(truth, np.array([_B, _CONFLICT, _A])[(2 * scores).astype(int)], scores, clusters)


def true_accuracy(judge):
    """q1, which is also q0, of a judge that is not constant."""
    right, _, conflict = JUDGES[judge]
    return right + conflict / 2


def coverage(estimates, truth):
    """The share of the estimates given whose interval holds the truth."""
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates if estimate is not None])
