"""Error, coverage and width of the corrected rate and of other estimators, on the ten public judges."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.estimators import rivals
from benchmarks.estimators.draws import resample_prompts, serve_queue
from benchmarks.estimators.judges import JudgedSet, load_judges
from benchmarks.estimators.scoring import BATCH_ITEMS, BUDGETS, Score, print_table, score_estimates
from calibration.stats import Estimate, corrected_rate
from calibration.stats.arrays import Codes

OURS = ("Evalsite", "Evalsite, one judge", "Evalsite, no predictors")
RIVALS = {
    "Labels alone": rivals.labels_only,
    "Rogan-Gladen": rivals.textbook,
    "judgy": rivals.bootstrap,
    "ppi_py": rivals.ppi,
}
# judgy is a hundred times slower than the rest, so it sits out nine trials in ten.
_JUDGY_EVERY = 10

# By estimator and number of labels.
Scores = dict[tuple[str, int], Score | None]


def draw_batch(rng: np.random.Generator, judge: JudgedSet, design: str) -> tuple[Codes, Codes | None]:
    """A trial's items in random order, and their prompts where the estimator is told of them."""
    if design == "items":
        return rng.integers(len(judge.labels), size=BATCH_ITEMS), None
    items, prompts = np.arange(len(judge.labels)), judge.prompts
    if design == "prompts":
        items, prompts = resample_prompts(rng, prompts, int(prompts.max()) + 1)
    order = rng.permutation(len(items))
    return items[order], prompts[order]


def score_judge(judge: JudgedSet, design: str, trials: int, others: list[str], peers: Iterable[JudgedSet]) -> Scores:
    rng = np.random.default_rng(0)
    np.random.seed(0)  # judgy draws from NumPy's global generator.
    estimates: dict[tuple[str, int], list[Estimate | None]] = defaultdict(list)
    predictors = (judge.predictors(peers), judge.predictors(), None)
    for trial in range(trials):
        items, prompts = draw_batch(rng, judge, design)
        strata, truth, scores = judge.strata[items], judge.labels[items], judge.calls[items].mean(axis=1)
        for budget, labels in zip(BUDGETS, serve_queue(rng, strata, truth, BUDGETS, adaptive=True), strict=True):
            for name, table in zip(OURS, predictors, strict=True):
                known = None if table is None else table[items]
                estimates[name, budget].append(corrected_rate(strata, labels, clusters=prompts, predictors=known))
        for name in others:
            if name != "judgy" or trial % _JUDGY_EVERY == 0:
                for budget in BUDGETS:
                    estimates[name, budget].append(RIVALS[name](truth[:budget], scores))
    return {key: score_estimates(given, float(judge.labels.mean())) for key, given in estimates.items()}


def print_summary(title: str, results: dict[str, Scores]) -> None:
    rows = []
    for name, budget in sorted(next(iter(results.values())), key=lambda key: key[1]):
        scored = [score for scores in results.values() if (score := scores[name, budget])]
        coverages = [score.coverage for score in scored]
        rows.append(
            [
                budget,
                name,
                f"{sum(score.answered for score in scored) / len(results):.0%}",
                f"{np.mean([score.error for score in scored]):.4f}",
                f"{np.mean(coverages):.1%}",
                f"{min(coverages):.1%}",
                f"{np.mean([score.width for score in scored]):.4f}",
            ]
        )
    print_table(title, ["Labels", "Estimator", "Answers", "Error", "Coverage", "Lowest coverage", "Width"], rows)


def print_by_judge(results: dict[str, Scores], budget: int) -> None:
    names = [*OURS, *RIVALS]
    rows = [[judge, *(_describe(scores[name, budget]) for name in names)] for judge, scores in results.items()]
    print_table(f"Each judge at {budget} labels: error, coverage, width", ["Judge", *names], rows)


def _describe(score: Score | None) -> str:
    return f"{score.error:.3f}, {score.coverage:.1%}, {score.width:.3f}" if score else "no answer"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    judges, trials = load_judges(arguments.data), arguments.trials
    if not judges:
        parser.error(f"{arguments.data} has no ready/*/items.jsonl.")
    results = {
        name: score_judge(judge, "items", trials, list(RIVALS), judges.values()) for name, judge in judges.items()
    }
    print_summary("Independent items", results)
    for budget in BUDGETS:
        print_by_judge(results, budget)
    shared = {name: judge for name, judge in judges.items() if len(judge.prompts) > 2 * judge.prompts.max()}
    print_summary(
        "Shared prompts",
        {name: score_judge(judge, "prompts", trials, ["ppi_py"], judges.values()) for name, judge in shared.items()},
    )
    print_summary(
        "The data sets as they are",
        {name: score_judge(judge, "fixed", trials // 4, [], judges.values()) for name, judge in judges.items()},
    )


if __name__ == "__main__":
    main()
