"""The corrected mean on the eight public score judges, against ppi_py and against labels alone."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.estimators import rivals
from benchmarks.estimators.score_judges import BUDGETS, ScoredSet, label_batch, load_score_judges
from benchmarks.estimators.scoring import Score, print_table, score_estimates
from calibration.stats import Estimate, corrected_rate


def score_judge(judge: ScoredSet, trials: int, one_rater: bool) -> dict[tuple[str, int], Score | None]:
    """Every method gets just the judge's score. A batch is in random order, so its first items are a sample."""
    rng = np.random.default_rng(0)
    estimates: dict[tuple[str, int], list[Estimate | None]] = defaultdict(list)
    for _ in range(trials):
        trial = label_batch(rng, judge, one_rater=one_rater)
        for budget, labels in trial.labels.items():
            first = np.where(np.arange(len(labels)) < budget, trial.truth, np.nan)
            estimates["own", budget].append(corrected_rate(trial.strata, labels, predictors=trial.scores))
            estimates["shared", budget].append(corrected_rate(trial.strata, first, predictors=trial.scores))
            estimates["ppi", budget].append(rivals.ppi(trial.truth[:budget], trial.scores))
            estimates["alone", budget].append(corrected_rate(np.zeros(len(labels), int), first))
    mean = float((judge.first_labels if one_rater else judge.labels).mean())
    return {key: score_estimates(given, mean) for key, given in estimates.items()}


def write_row(name: str, scores: dict[tuple[str, int], Score | None]) -> list[str]:
    found = {key: score for key, score in scores.items() if score}

    def coverage(method: str) -> str:
        return " / ".join(f"{100 * found[method, budget].coverage:.1f}" for budget in BUDGETS)

    def widths(method: str, rival: str) -> str:
        return " / ".join(f"{found[method, budget].width / found[rival, budget].width:.3f}" for budget in BUDGETS)

    against = [widths("own", "ppi"), widths("own", "alone"), widths("shared", "own")]
    return [name, coverage("own"), coverage("ppi"), *against, coverage("shared")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds scored/")
    parser.add_argument("--trials", type=int, default=2000)
    options = parser.parse_args()
    judges = load_score_judges(options.data)
    cases = [(name, judge, False) for name, judge in judges.items()]
    cases += [
        (f"{name}, one rater", judge, True) for name, judge in judges.items() if name.endswith("chatgpt/coherence")
    ]
    header = [
        "Judge",
        "Coverage",
        "ppi_py's",
        "Width over ppi_py's",
        "Over labels alone",
        "Shared over own",
        "Its coverage",
    ]
    rows = (write_row(name, score_judge(judge, options.trials, one_rater)) for name, judge, one_rater in cases)
    print_table(f"With {' / '.join(map(str, BUDGETS))} labels", header, rows)


if __name__ == "__main__":
    main()
