"""The eight public judges that give scores, as arrays, and the strata that the queue makes of them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA
from calibration.stats.arrays import Codes, Floats
from judging.kinds.scales import Scale, nearest_level
from reviews.sampling.merging import group_thin

BUDGETS = (50, 100, 200)
SCALES = {"hanna": Scale(1, 5), "topical-chat": Scale(1, 3)}


@dataclass(frozen=True)
class ScoredSet:
    """One judge on one criterion. Labels and scores run from 0 to 1."""

    scale: Scale
    labels: Floats  # the mean of people's
    first_labels: Floats  # one person's, where the data has them singly
    scores: Floats
    levels: Codes


@dataclass(frozen=True)
class Trial:
    truth: Floats
    scores: Floats
    strata: Codes
    labels: dict[int, Floats]  # by budget; NaN for no label


@cache
def load_score_judges(data: Path) -> dict[str, ScoredSet]:
    """By "data set/judge/criterion"."""
    judges = {}
    for name, scale in SCALES.items():
        folder = data / "scored" / name
        items = [json.loads(line) for line in (folder / "items.jsonl").read_text(encoding="utf-8").splitlines()]
        for path in sorted(folder.glob("verdicts-*.jsonl")):
            _prefix, judge, criterion = path.stem.split("-")
            votes, verdicts = _read(folder / f"labels-{criterion}.jsonl", "label"), _read(path, "verdict")
            given, scores = [votes[item["id"]] for item in items], [verdicts[item["id"]][0] for item in items]
            columns = (np.mean(given, axis=1), np.array(given)[:, 0], np.array(scores))
            labels, first, judged = ((column - scale.low) / scale.length for column in columns)
            levels = np.array(list(map(nearest_level, scores)))
            judges[f"{name}/{judge}/{criterion}"] = ScoredSet(scale, labels, first, judged, levels)
    return judges


def stratify(levels: Codes) -> Codes:
    sizes = sorted(Counter(levels.tolist()).items())
    strata = np.zeros(sizes[-1][0] + 1, np.intp)
    for number, group in enumerate(group_thin([size for _level, size in sizes])):
        strata[[sizes[at][0] for at in group]] = number
    return strata[levels]


def _read(path: Path, column: str) -> dict[str, list[float]]:
    values = defaultdict(list)
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        values[row["id"]].append(row[column])
    return values


def label_batch(rng: np.random.Generator, judge: ScoredSet, *, one_rater: bool = False) -> Trial:
    """A batch as large as the data set, drawn from it with replacement, and the queue's labels at each budget."""
    items = rng.integers(len(judge.labels), size=len(judge.labels))
    truth, strata = (judge.first_labels if one_rater else judge.labels)[items], stratify(judge.levels[items])
    served = serve_queue(rng, strata * len(STRATA), truth, BUDGETS, adaptive=True)
    return Trial(truth, judge.scores[items], strata, dict(zip(BUDGETS, served, strict=True)))
