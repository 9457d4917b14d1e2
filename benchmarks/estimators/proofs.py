"""How many labels show that a judge is better, and how often one of two equal judges is called better.

python -m benchmarks.estimators.proofs DATA
"""

from argparse import ArgumentParser
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA, JudgedSet, load_judges
from benchmarks.estimators.scoring import print_table
from calibration.stats.arrays import Codes, Floats
from calibration.stats.judge_gains import Gains, sequential_gain

HELD_OUT_SHARE = 0.2
# By outcome, the label that backs it. None backs a conflict or a failure.
_BACKED_BY = np.array([{"a": 1, "pass": 1, "b": 0, "fail": 0, "tie": 0.5}.get(name, -1) for name in STRATA])


@dataclass(frozen=True)
class Rivals:
    """Per item: two judges' outcomes, people's label and the prompt."""

    new: Codes
    old: Codes
    labels: Floats
    prompts: Codes

    @classmethod
    def of(cls, new: JudgedSet, old: JudgedSet) -> "Rivals":
        return cls(new.strata, old.strata, new.labels, new.prompts)

    @property
    def gains(self) -> Floats:
        return (_BACKED_BY[self.new] == self.labels) * 1.0 - (_BACKED_BY[self.old] == self.labels)

    def equalise(self, rng: np.random.Generator) -> "Rivals":
        """Two simulated judges that are equally good: on each prompt, a coin says which gets whose verdicts."""
        swapped = (rng.random(self.prompts.max() + 1) < 0.5)[self.prompts]
        return replace(self, new=np.where(swapped, self.old, self.new), old=np.where(swapped, self.new, self.old))


@dataclass(frozen=True)
class Ending:
    result: int  # 1 for better, -1 for worse, 0 if the labels ran out first
    labels: int


def label_until_known(rng: np.random.Generator, rivals: Rivals, audit: int = 0, step: int = 1) -> Ending:
    """Look after every `step` labels. The new judge was written after an `audit`, and has memorised the open labels."""
    size, values = len(rivals.labels), rivals.gains
    earlier = ~np.isnan(next(serve_queue(rng, rivals.old, rivals.labels, [audit]))) if audit else np.zeros(size, bool)
    held_out, differs = earlier & (rng.random(size) < HELD_OUT_SHARE), _BACKED_BY[rivals.new] != _BACKED_BY[rivals.old]
    values = np.where(earlier & ~held_out, _BACKED_BY[rivals.old] != rivals.labels, values)
    differs = np.where(earlier & ~held_out, values > 0, differs)
    order, drawn = rng.permutation(np.flatnonzero(differs & ~earlier)), earlier.copy()
    for count in [*range(step, len(order), step), len(order)]:
        drawn[order[:count]] = True
        gains = Gains(
            np.where(drawn, values, np.nan), differs, drawn, earlier, held_out, np.zeros(size, np.intp), rivals.prompts
        )
        found = sequential_gain(gains, finished=count == len(order))
        if found and (result := (found.low > 0) - (found.high < 0)):
            return Ending(result, count)
    return Ending(0, len(order))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    judges, rng = load_judges(options.data), np.random.default_rng(0)
    pairs = [("llmbar/gpt4", "llmbar/chatgpt"), ("llmbar/gpt4", "llmbar/palm2"), ("vicuna80/gpt4", "vicuna80/bard")]
    rows = []
    for (new, old), audit in [*((pair, 0) for pair in pairs), (pairs[0], 200)]:
        rivals = Rivals.of(judges[new], judges[old])
        real = [label_until_known(rng, rivals, audit) for _trial in range(options.trials // 5)]
        equal = [label_until_known(rng, rivals.equalise(rng), audit, 5) for _trial in range(options.trials)]
        rows.append(
            [
                f"{new} against {old}",
                audit,
                f"{rivals.gains.mean():+.3f}",
                f"{np.mean([each.result > 0 for each in real]):.0%}",
                f"{np.median([each.labels for each in real]):.0f}",
                f"{np.mean([each.result != 0 for each in equal]):.1%}",
            ]
        )
    header = ["Judges", "Earlier labels", "Gain", "Shown better", "Median labels", "Equal judges told apart"]
    print_table("Proofs", header, rows)


if __name__ == "__main__":
    main()
