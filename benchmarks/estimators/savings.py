"""How many fewer labels than ppi_py each refinement of the corrected rate needs for the same width."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.estimators import rivals
from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA, JudgedSet, load_judges, load_pandalm
from benchmarks.estimators.scoring import BATCH_ITEMS, BUDGETS, Score, print_table, score_estimates
from calibration.stats import Estimate, corrected_rate
from calibration.stats.arrays import Codes, Floats, encode

TUNING_SET = "vicuna80"
REFERENCE_LABELS = 200
ADOPTED = "Predictors: length and other judges"
_PPI, _PPI_POOLED = "ppi_py", "ppi_py given the mean of all judges"

# By method, a score for each budget.
Curves = dict[str, list[Score]]


def make_candidates(judge: JudgedSet, others: Floats) -> dict[str, tuple[Codes, Floats | None]]:
    """Each method's strata and predictors. All use adaptive allocation, so finer strata also aim the labels."""
    gaps = judge.length_gaps()
    length = np.column_stack([gaps, np.sign(gaps)])
    categories, _ = encode(judge.column("category"), "categories")
    doubted = (np.abs(others - judge.scores[:, None]) > 0.25).sum(axis=1) > others.shape[1] / 3
    lean = (np.sign(judge.calls[:, 0] - judge.calls[:, -1]) + 1).astype(np.intp)
    aimed = judge.strata + len(STRATA) * doubted
    return {
        "Adaptive allocation alone": (judge.strata, None),
        "Finer strata: which way a conflict leans": (judge.strata + len(STRATA) * lean, None),
        "Labels aimed at items that other judges doubt": (aimed, None),
        "Predictors: category": (judge.strata, np.eye(categories.max() + 1)[categories]),
        "Predictors: length": (judge.strata, length),
        "Predictors: other judges": (judge.strata, others),
        ADOPTED: (judge.strata, np.column_stack([length, others])),
        "The same, with aimed labels": (aimed, np.column_stack([length, others])),
    }


def score_judge(judge: JudgedSet, peers: list[JudgedSet], trials: int) -> Curves:
    rng = np.random.default_rng(0)
    others = np.array([peer.scores for peer in peers]).reshape(len(peers), len(judge.labels)).T
    candidates = make_candidates(judge, others)
    pooled = np.mean([each.calls.mean(axis=1) for each in (judge, *peers)], axis=0)
    estimates: dict[str, list[list[Estimate | None]]] = defaultdict(list)
    for _ in range(trials):
        items = rng.integers(len(judge.labels), size=BATCH_ITEMS)
        truth = judge.labels[items]
        for name, scores in ((_PPI, judge.calls.mean(axis=1)), (_PPI_POOLED, pooled)):
            estimates[name].append([rivals.ppi(truth[:budget], scores[items]) for budget in BUDGETS])
        audits: dict[bytes, list[Floats]] = {}
        for name, (strata, predictors) in candidates.items():
            if (key := strata.tobytes()) not in audits:
                audits[key] = list(serve_queue(rng, strata[items], truth, BUDGETS, adaptive=True))
            known = None if predictors is None else predictors[items]
            estimates[name].append([corrected_rate(strata[items], labels, predictors=known) for labels in audits[key]])
    rate = float(judge.labels.mean())
    return {
        name: [score for at_budget in zip(*rows, strict=True) if (score := score_estimates(at_budget, rate))]
        for name, rows in estimates.items()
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
            *(f"{np.mean([measure_saving(curves, method) for curves in part]):.0%}" for part in (tuning, held_out)),
            f"{min(score.coverage for curves in results.values() for score in curves[method]):.1%}",
        ]
        for method in tuning[0]
    ]
    header = ["Method", "Tuning set", "Held out", "Lowest coverage"]
    print_table(f"Labels saved against ppi_py at {REFERENCE_LABELS}", header, rows)


def print_judges(results: dict[str, Curves]) -> None:
    columns = [("Predictors: length", _PPI), (ADOPTED, _PPI), (ADOPTED, _PPI_POOLED)]
    rows = [
        [name, *(f"{measure_saving(curves, *column):.0%}" for column in columns)] for name, curves in results.items()
    ]
    header = ["Judge", "Length", "Length and other judges", f"The same, against {_PPI_POOLED}"]
    print_table("Labels saved for each judge", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=500)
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
