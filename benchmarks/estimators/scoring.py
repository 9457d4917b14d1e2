"""Score an estimator's answers against the truth, and print tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from calibration.stats import Estimate

BUDGETS = (50, 100, 200, 400)
BATCH_ITEMS = 4000


@dataclass(frozen=True)
class Score:
    """The share of trials with an answer; and over those, the root mean square error, coverage and mean width."""

    answered: float
    error: float
    coverage: float
    width: float


def score_estimates(estimates: Sequence[Estimate | None], truth: float) -> Score | None:
    """None when the estimator answered in under a tenth of the trials, which is too few to score."""
    given = np.array([(estimate.value, estimate.low, estimate.high) for estimate in estimates if estimate])
    if len(given) < len(estimates) / 10:
        return None
    values, lows, highs = given.T
    return Score(
        answered=len(given) / len(estimates),
        error=float(np.sqrt(np.mean((values - truth) ** 2))),
        coverage=float(np.mean((lows <= truth) & (truth <= highs))),
        width=float(np.mean(highs - lows)),
    )


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in chain((header, ["---"] * len(header)), rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
