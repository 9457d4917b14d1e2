"""How many fewer labels than ppi_py the corrected rate needs for the same width."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.estimators import rivals
from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import JudgedSet, load_judges, load_pandalm
from benchmarks.estimators.scoring import BATCH_ITEMS, BUDGETS, Score, print_table, score_estimates
from calibration.stats import Estimate, corrected_rate
from calibration.stats.arrays import Floats, encode
from calibration.stats.features import standardise

TUNING_SET = "vicuna80"
REFERENCE_LABELS = 200
DEFAULT, ONE_JUDGE = "The default", "The default, with one judge"
_PPI, _PPI_POOLED = "ppi_py", "ppi_py given the mean of all judges"

# By method, a score for each budget.
Curves = dict[str, list[Score]]


def make_candidates(judge: JudgedSet, peers: list[JudgedSet]) -> dict[str, Floats | None]:
    """Each method's predictors."""
    categories, _ = encode(judge.column("category"), "categories")
    return {
        "No predictors": None,
        ONE_JUDGE: judge.predictors(),
        DEFAULT: judge.predictors(peers),
        "The default, and the category": np.column_stack(
            [judge.predictors(peers), np.eye(categories.max() + 1)[categories]]
        ),
    }


def fit_to_labels(rng: np.random.Generator, scores: Floats, labels: Floats) -> dict[str, Floats]:
    """A judge that has learnt by heart four labels in five, which came before it, with Evalsite's guard and without."""
    seen = ~np.isnan(labels) & (rng.random(len(labels)) >= 0.2)
    return {
        "A fitted judge, as Evalsite uses it": np.where(seen, np.nan, scores),
        "A fitted judge, unguarded": np.where(seen, labels, scores),
    }


def score_judge(judge: JudgedSet, peers: list[JudgedSet], trials: int) -> Curves:
    rng, candidates, usual = np.random.default_rng(0), make_candidates(judge, peers), judge.predictors(peers)
    pooled = np.mean([each.calls.mean(axis=1) for each in (judge, *peers)], axis=0)
    estimates: dict[str, list[list[Estimate | None]]] = defaultdict(lambda: [[] for _ in BUDGETS])
    for _ in range(trials):
        items = rng.integers(len(judge.labels), size=BATCH_ITEMS)
        truth, strata, default = judge.labels[items], judge.strata[items], usual[items]
        known = {name: None if table is None else table[items] for name, table in candidates.items()}
        for place, labels in enumerate(serve_queue(rng, strata, truth, BUDGETS, adaptive=True)):
            for name, scores in ((_PPI, judge.calls.mean(axis=1)), (_PPI_POOLED, pooled)):
                estimates[name][place].append(rivals.ppi(truth[: BUDGETS[place]], scores[items]))
            for name, scores in fit_to_labels(rng, (peers or [judge])[0].scores[items], labels).items():
                known[name] = standardise([*default.T, scores], strata)
            for name, predictors in known.items():
                estimates[name][place].append(corrected_rate(strata, labels, predictors=predictors))
    rate = float(judge.labels.mean())
    return {
        name: [score for given in rows if (score := score_estimates(given, rate))] for name, rows in estimates.items()
    }


def measure_saving(curves: Curves, method: str, rival: str = _PPI) -> float:
    """The share of the rival's labels that the method can do without, by interpolating log labels on log width."""
    target = curves[rival][BUDGETS.index(REFERENCE_LABELS)].width
    widths = np.array([score.width for score in curves[method]])
    return 1 - float(np.exp(np.interp(-np.log(target), -np.log(widths), np.log(BUDGETS)))) / REFERENCE_LABELS


def print_methods(results: dict[str, Curves]) -> None:
    tuning = [curves for name, curves in results.items() if name.startswith(TUNING_SET)]
    held_out = [curves for name, curves in results.items() if not name.startswith(TUNING_SET)]
    rows = [
        [
            method,
            *(
                f"{np.mean([measure_saving(curves, method) for curves in part]):.1%}"
                for part in (tuning, held_out, tuning + held_out)
            ),
            f"{np.mean([score.coverage for curves in results.values() for score in curves[method]]):.1%}",
            f"{min(score.coverage for curves in results.values() for score in curves[method]):.1%}",
        ]
        for method in tuning[0]
    ]
    header = ["Method", "Tuning set", "Held out", "All", "Coverage", "Lowest coverage"]
    print_table(f"Labels saved against ppi_py at {REFERENCE_LABELS}", header, rows)


def print_judges(results: dict[str, Curves]) -> None:
    columns = [(ONE_JUDGE, _PPI), (DEFAULT, _PPI), (DEFAULT, _PPI_POOLED)]
    rows = [
        [name, *(f"{measure_saving(curves, *column):.0%}" for column in columns)] for name, curves in results.items()
    ]
    header = ["Judge", ONE_JUDGE, DEFAULT, f"The same, against {_PPI_POOLED}"]
    print_table("Labels saved for each judge", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    judges = [*load_judges(arguments.data).values(), load_pandalm(arguments.data)]
    results = {}
    for judge in judges:
        peers = [other for other in judges if other.dataset == judge.dataset and other is not judge]
        results[judge.name] = score_judge(judge, peers, arguments.trials)
    print_methods(results)
    print_judges(results)


if __name__ == "__main__":
    main()
