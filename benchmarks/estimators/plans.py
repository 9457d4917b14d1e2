"""How near the label plan's promise comes to the half-width that follows, on the public data sets as they are."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import JudgedSet, load_judges
from benchmarks.estimators.scoring import print_table
from calibration.stats.arrays import Floats
from calibration.stats.planning import labels_needed, make_forecast
from calibration.stats.sample import StratifiedSample, read_sample
from calibration.stats.stratified import estimate_mean

# A judge, the half-width to plan for, and the share of items that nobody can tell.
CASES = (
    ("nq301/gpt4", 0.05, 0.0),
    ("vicuna80/gpt4", 0.05, 0.0),
    ("llmbar/gpt4", 0.05, 0.0),
    ("nq301/gpt4", 0.05, 0.03),
    ("nq301/gpt4", 0.13, 0.15),
)


def follow_plan(
    seed: int, judge: JudgedSet, predictors: Floats, half_width: float, untold: float, first: int
) -> tuple[float, bool] | None:
    """The half-width reached over the one promised, and whether the range held. None if no labels were asked for."""
    hard = np.random.default_rng([seed, 1]).random(len(judge.labels)) < untold

    def label(count: int) -> StratifiedSample:
        queue = serve_queue(np.random.default_rng(seed), judge.strata, judge.labels, [count], adaptive=True)
        labels = next(queue, np.full(len(hard), np.nan))
        return read_sample(
            judge.strata, np.where(hard, np.nan, labels), judge.prompts, hard & ~np.isnan(labels), predictors
        )

    def reach(more: int) -> float:
        estimate = estimate_mean(label(first + more))
        return estimate.half_width / half_width if estimate else np.inf

    forecast = make_forecast(label(first))
    if not (forecast and (needed := labels_needed(forecast, half_width)).more):
        return None
    return reach(needed.more), reach(needed.fewest or 0) >= 1 and (needed.most is None or reach(needed.most) <= 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    judges, rows = load_judges(arguments.data), []
    for (name, half_width, untold), first in product(CASES, (0, 100)):
        case = judges[name], judges[name].predictors(judges.values()), half_width, untold, first
        ratios, held = np.array([*filter(None, (follow_plan(seed, *case) for seed in range(arguments.trials)))]).T
        figures = (f"{np.median(ratios):.2f}", f"{np.mean(abs(ratios - 1) <= 0.1):.0%}", f"{held.mean():.0%}")
        rows.append([name, f"{untold:.0%}", half_width, first, len(ratios), *figures])
    header = [
        "Judge",
        "Cannot tell",
        "Promise",
        "Labels so far",
        "Plans",
        "Reached / promised",
        "Within 10%",
        "In range",
    ]
    print_table("Following the plan once", header, rows)


if __name__ == "__main__":
    main()
