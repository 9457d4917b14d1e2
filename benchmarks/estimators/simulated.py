"""Simulated batches with a known rate, for checking that intervals cover it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA
from calibration.stats import Estimate, corrected_rate
from calibration.stats.arrays import Codes, Floats

# The chances of a judge's outcome being right, wrong and a conflict.
_CHANCES = {"near-perfect": (0.98, 0.01, 0.01), "good": (0.87, 0.03, 0.10), "poor": (0.40, 0.25, 0.35)}
# The constant judge always says "a".
JUDGES = (*_CHANCES, "constant")
BUDGETS = (30, 200)
# Of the labels of two items that share a prompt.
_CORRELATION = 0.4
_A, _B, _CONFLICT = (STRATA.index(name) for name in ("a", "b", "conflict"))


@dataclass(frozen=True)
class SimulatedBatch:
    truth: Floats
    strata: Codes
    scores: Floats
    clusters: Codes | None

    def audit(self, rng: np.random.Generator, labels: int, *, adaptive: bool = False) -> Floats:
        return next(serve_queue(rng, self.strata, self.truth, [labels], adaptive=adaptive))


def simulate_batch(
    rng: np.random.Generator, rate: float, judge: str = "good", *, items: int = 1000, per_prompt: int = 1
) -> SimulatedBatch:
    chances, clusters = np.full(items, rate), None
    if per_prompt > 1:
        clusters = np.arange(items) // per_prompt
        strength = 1 / _CORRELATION - 1
        chances = rng.beta(rate * strength, (1 - rate) * strength, clusters[-1] + 1)[clusters]
    return judge_batch(rng, (rng.random(items) < chances).astype(float), judge, clusters)


def judge_batch(
    rng: np.random.Generator, truth: Floats, judge: str = "good", clusters: Codes | None = None
) -> SimulatedBatch:
    scores = np.ones(len(truth))
    if judge != "constant":
        right, wrong, _ = _CHANCES[judge]
        luck = rng.random(len(truth))
        scores = np.where(luck < right, truth, np.where(luck < right + wrong, 1 - truth, 0.5))
    return SimulatedBatch(truth, np.array([_B, _CONFLICT, _A])[(2 * scores).astype(int)], scores, clusters)


def true_accuracy(judge: str) -> float:
    """q1, which is also q0, of a judge that is not constant."""
    right, _, conflict = _CHANCES[judge]
    return right + conflict / 2


def coverage(estimates: Iterable[Estimate | None], truth: float) -> float:
    """The share of the estimates given whose interval holds the truth."""
    return float(np.mean([estimate.low <= truth <= estimate.high for estimate in estimates if estimate]))


def simulate_coverage(
    rng: np.random.Generator, rate: float, judge: str, trials: int, *, adaptive: bool = False, per_prompt: int = 1
) -> list[float]:
    """The corrected rate's coverage at each of BUDGETS."""
    estimates = []
    for _ in range(trials):
        batch = simulate_batch(rng, rate, judge, per_prompt=per_prompt)
        audits = serve_queue(rng, batch.strata, batch.truth, BUDGETS, adaptive=adaptive)
        estimates.append([corrected_rate(batch.strata, labels, clusters=batch.clusters) for labels in audits])
    return [coverage(column, rate) for column in zip(*estimates, strict=True)]
