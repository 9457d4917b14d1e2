"""What each strategy buys, on seeded simulated judges whose answers' true qualities are known.

python -m benchmarks.strategies
"""

import random
from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from benchmarks.installation import open_installation

if TYPE_CHECKING:
    from judging.models import Criterion, Judge, Run

NOISE = 0.7
POSITION_BONUS = 1.0
ROUNDS = 7


@dataclass(frozen=True)
class PairResult:
    right: float
    wrong: float
    conflicts: float
    calls: float  # a pair

    @property
    def accuracy(self) -> float:
        """With each conflict settled by a coin."""
        return self.right + self.conflicts / 2


@dataclass(frozen=True)
class RankingResult:
    best_found: float
    first_chosen: float  # the answer that was uploaded first
    conflicts: float


def measure_pairs(count: int) -> dict[str, PairResult]:
    criterion, best = _store("pair", 2, count)
    judge, *others = (_add_judge(f"simulated-{number}", NOISE) for number in range(3))
    strategies: dict[str, dict[str, Any]] = {
        "single": {"strategy": "single"},
        "swap": {"strategy": "swap"},
        "swap, second judge": {"strategy": "swap", "second_judge": others[0]},
        "rounds": {"strategy": "rounds", "rounds": ROUNDS},
        "panel of 3": {"strategy": "panel", "panel": others},
    }
    results = {}
    for name, options in strategies.items():
        run = _judge(criterion, judge, **options)
        tally = Counter(
            "right" if value == best[item] else "wrong" if value in ("a", "b") else "conflicts"
            for item, value in run.outcomes.values_list("item__external_id", "value")
        )
        right, wrong, conflicts = (tally[key] / count for key in ("right", "wrong", "conflicts"))
        results[name] = PairResult(right, wrong, conflicts, run.calls.count() / count)
    return results


def measure_rankings(count: int, size: int, noise: float) -> dict[str, RankingResult]:
    criterion, best = _store("ranking", size, count)
    judge, results = _add_judge(f"simulated-noise-{noise}", noise), {}
    for strategy in ("single", "rotate"):
        outcomes = _judge(criterion, judge, strategy=strategy).outcomes
        chosen = {item: ranking[0] for item, ranking in outcomes.values_list("item__external_id", "ranking")}
        results[strategy] = RankingResult(
            best_found=sum(chosen[item] == best[item] for item in best) / count,
            first_chosen=list(chosen.values()).count("a") / count,
            conflicts=outcomes.filter(value="conflict").count() / count,
        )
    return results


def _store(kind: str, size: int, count: int) -> tuple["Criterion", dict[str, str]]:
    """Return a new batch's criterion, and each item's best answer."""
    from judging.batches.saving import create_batch
    from judging.formats.layouts.rows import ItemRow
    from judging.kinds.values import LETTERS

    chance, rows, best = random.Random(size), [], {}
    for item in map(str, range(count)):
        qualities = [chance.gauss(0, 1) for _ in range(size)]
        answers = [f"Answer {item}.{place}" for place in range(size)]
        rows.append(ItemRow(item, f"Question {item}?", answers, extra={"quality": qualities}))
        best[item] = LETTERS[qualities.index(max(qualities))]
    return create_batch(f"{kind}-{size}", kind, rows).criteria.get(), best


def _add_judge(name: str, noise: float) -> "Judge":
    from judging.judges.versions import save_judge

    parameters = {"noise": noise, "position_bonus": POSITION_BONUS}
    return save_judge(name, provider="simulated", concurrency=128, parameters=parameters)


def _judge(criterion: "Criterion", judge: "Judge", **options: Any) -> "Run":
    from judging.runs.engine import work_until_done
    from judging.runs.starting import start_run

    run = work_until_done(start_run(criterion, judge, **options))
    if run.state != run.State.FINISHED:
        raise RuntimeError(f"The run is {run.state}. {run.pause_reason}")
    return run


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    count = parser.parse_args().items
    with open_installation():
        pairs = measure_pairs(count)
        print("| Strategy | Right | Wrong | Conflict or tie | Accuracy | Calls a pair |\n|---|--:|--:|--:|--:|--:|")
        for name, result in pairs.items():
            shares = (result.right, result.wrong, result.conflicts, result.accuracy)
            print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {result.calls:.2f} |")
        print(f"\nEarly stopping saves {1 - pairs['rounds'].calls / ROUNDS:.1%} of the calls of {ROUNDS} rounds.\n")

        print(
            "| Answers | Noise | Best found, single | Best found, rotate | First chosen, single "
            "| First chosen, rotate | Conflicts, rotate |\n|--:|--:|--:|--:|--:|--:|--:|"
        )
        for size, noise in [(3, NOISE), (5, NOISE), (8, NOISE), (5, 0)]:
            single, rotate = measure_rankings(count, size, noise).values()
            figures = (single.best_found, rotate.best_found, single.first_chosen, rotate.first_chosen, rotate.conflicts)
            print(f"| {size} | {noise} | {' | '.join(f'{share:.1%}' for share in figures)} |")


if __name__ == "__main__":
    main()
