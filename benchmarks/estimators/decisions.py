"""How often the gate errs when it is run after every few labels, and how soon it decides, on the public judges."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import JudgedSet, load_judges
from benchmarks.estimators.scoring import BATCH_ITEMS, print_table
from calibration.stats.arrays import Floats
from calibration.stats.sample import read_sample
from calibration.stats.sequential import PLANNED_LABELS, sequential_interval

LOOKS = range(5, 1001, 5)
MARGINS = (0.05, 0.08, 0.15, 0.25)


def watch_gate(rng: np.random.Generator, judge: JudgedSet, predictors: Floats | None = None) -> Floats:
    """The gate's interval at each look on one resampled batch, as distances of its two ends from the true rate."""
    items = rng.integers(len(judge.labels), size=BATCH_ITEMS)
    strata, order, ends = judge.strata[items], np.full(BATCH_ITEMS, np.inf), []
    batch = read_sample(
        strata, np.full(BATCH_ITEMS, np.nan), predictors=None if predictors is None else predictors[items]
    )
    for look, labels in enumerate(serve_queue(rng, strata, judge.labels[items], LOOKS, adaptive=True)):
        order[~np.isnan(labels) & np.isinf(order)] = look
        found = sequential_interval(replace(batch, values=labels), PLANNED_LABELS, order)
        ends.append((found.low, found.high) if found else (0.0, 1.0))
    return np.asarray(np.array(ends) - judge.labels.mean())


def count_errors(trials: Floats) -> tuple[float, float]:
    """The shares of trials that ever pass, and that ever fail, with the bar at the true rate."""
    return float((trials[:, :, 0] > 0).any(axis=1).mean()), float((trials[:, :, 1] < 0).any(axis=1).mean())


def count_labels(trials: Floats, margin: float) -> float:
    """The median labels at the first pass, with the bar so far under the true rate."""
    passes = trials[:, :, 0] > -margin
    return float(np.median(np.where(passes.any(axis=1), np.array(LOOKS)[passes.argmax(axis=1)], np.inf)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--plain", action="store_true", help="use no predictors")
    arguments = parser.parse_args()
    judges, results = load_judges(arguments.data), {}
    for seed, (name, judge) in enumerate(judges.items()):
        rng, predictors = np.random.default_rng(seed), None if arguments.plain else judge.predictors(judges.values())
        results[name] = np.array([watch_gate(rng, judge, predictors) for _ in range(arguments.trials)])
    results["all"] = np.concatenate(list(results.values()))
    rows = [
        [name, *(f"{share:.1%}" for share in count_errors(trials)), *(f"{count_labels(trials, m):g}" for m in MARGINS)]
        for name, trials in results.items()
    ]
    header = ["Judge", "False passes", "False fails", *(f"{100 * margin:g} points" for margin in MARGINS)]
    print_table("Errors at the bar, and the median labels to pass above it", header, rows)


if __name__ == "__main__":
    main()
