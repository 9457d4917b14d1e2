"""The ten public judges, as arrays."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from calibration.stats.arrays import Codes, Floats, encode
from calibration.stats.features import compare_with_median, describe_length, describe_models

STRATA = ("a", "b", "tie", "pass", "fail", "conflict", "failed")
_SCORES = {"a": 1.0, "pass": 1.0, "b": 0.0, "fail": 0.0}
_ANSWER_AT = {("ab", "first"): "a", ("ab", "second"): "b", ("ba", "first"): "b", ("ba", "second"): "a"}


@dataclass(frozen=True)
class JudgedSet:
    """One judge on one data set. `calls` has a column per order, with side A's score."""

    name: str
    items: list[dict[str, str]]
    labels: Floats
    strata: Codes
    calls: Floats
    prompts: Codes

    @property
    def dataset(self) -> str:
        return self.name.partition("/")[0]

    @property
    def scores(self) -> Floats:
        return np.array([_SCORES.get(name, 0.5) for name in STRATA])[self.strata]

    def column(self, name: str) -> NDArray[np.str_]:
        return np.array([item.get(name, "") for item in self.items])

    def length_gaps(self) -> Floats:
        """(A - B) / (A + B) in characters; a single answer is compared with the median one."""
        first = np.array([len(item.get("answer_a", item.get("answer", ""))) for item in self.items], dtype=float)
        second = np.array([len(item["answer_b"]) for item in self.items]) if "answer_b" in self.items[0] else None
        return compare_with_median(first) if second is None else (first - second) / np.maximum(first + second, 1)

    def predictors(self, judges: Iterable["JudgedSet"] = ()) -> Floats:
        """What a report uses by default, if those of these judges that are on the same data set have runs too."""
        sides = np.unique([self.column("model_a"), self.column("model_b")], return_inverse=True)[1].reshape(2, -1).T
        others = [judge.scores for judge in judges if judge.dataset == self.dataset and judge is not self]
        return np.column_stack([*describe_length(self.length_gaps()), *describe_models(sides), *others])


@cache
def load_judges(data: Path) -> dict[str, JudgedSet]:
    """Every judge under `data`/ready, by "data set/judge"."""
    judges = {}
    for folder in sorted(path.parent for path in data.glob("ready/*/items.jsonl")):
        items = _read_lines(folder / "items.jsonl")
        gold = {row["id"]: _SCORES.get(row["label"], 0.5) for row in _read_lines(folder / "labels.jsonl")}
        labels = np.array([gold[item["id"]] for item in items])
        prompts, _ = encode([item["prompt"] for item in items], "prompts")
        for path in sorted(folder.glob("verdicts-*.jsonl")):
            name = f"{folder.name}/{path.stem.removeprefix('verdicts-')}"
            picks = _read_picks(path)
            strata = np.array([STRATA.index(_conclude(picks[item["id"]])) for item in items])
            calls = np.array([[_SCORES.get(pick, 0.5) for pick in picks[item["id"]]] for item in items])
            judges[name] = JudgedSet(name, items, labels, strata, calls, prompts)
    return judges


def load_pandalm(data: Path) -> JudgedSet:
    """PandaLM's test set, which GPT-3.5 judged in one order. The label is the middle one of three annotators'."""
    rows, replies = (
        json.loads((data / "upstream" / "pandalm" / name).read_text(encoding="utf-8"))
        for name in ("testset-v1.json", "gpt-3.5-turbo-testset-v1.json")
    )
    items = [{"answer_a": str(row["response1"]), "answer_b": str(row["response2"])} for row in rows]
    votes = np.array([0.5, 1.0, 0.0])[[[row[f"annotator{number}"] for number in (1, 2, 3)] for row in rows]]
    picks = [{"1": "a", "2": "b", "Tie": "tie"}.get(reply["gpt_result"], "failed") for reply in replies]
    strata, calls = (
        np.array([STRATA.index(pick) for pick in picks]),
        np.array([[_SCORES.get(pick, 0.5)] for pick in picks]),
    )
    prompts, _ = encode([(row["instruction"], row["input"]) for row in rows], "prompts")
    return JudgedSet("pandalm/gpt35", items, np.median(votes, axis=1), strata, calls, prompts)


def _read_lines(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _read_picks(path: Path) -> dict[str, list[str]]:
    picks = defaultdict(list)
    for row in sorted(_read_lines(path), key=lambda row: row.get("order", "")):
        picks[row["id"]].append(_ANSWER_AT.get((row.get("order", ""), row["verdict"]), row["verdict"]))
    return picks


def _conclude(picks: list[str]) -> str:
    if "error" in picks:
        return "failed"
    return picks[0] if len(set(picks)) == 1 else "conflict"
