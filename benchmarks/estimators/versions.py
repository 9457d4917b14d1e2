"""Two versions of a product on the same prompts, simulated or from public data, and the labels that get drawn."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.judges import STRATA
from benchmarks.estimators.score_judges import load_score_judges, stratify
from calibration.stats.arrays import Codes, Flags, Floats
from calibration.stats.sample import StratifiedSample, read_sample
from reviews.sampling.allocation import next_stratum
from reviews.sampling.difference_strata import choose_spread, choose_strata

# Where a standard normal quality is cut into each kind's outcomes.
KINDS = {"pass/fail": (-0.6,), "pairs": (-0.4, 0.2), "1 to 5": (-1.7, -0.8, 0.1, 1.0)}
POPULATION = 400_000
_JUDGE_NOISE = 0.5
_AUDITED = 100


@dataclass(frozen=True)
class Change:
    """What becomes of a changed answer."""

    likeness: float = 0.5  # the correlation of its quality with the old answer's
    shift: float = 0.0  # in its quality, which the judge sees
    broken: float = 0.0  # the chance that people give it the lowest outcome, for a fault that the judge does not see
    fixes_labelled: bool = False


CHANGES = {
    "seen": Change(shift=-0.3),
    "blind": Change(broken=0.15),
    "rare": Change(likeness=1.0, broken=0.04),
    "fixed": Change(fixes_labelled=True),
}


@dataclass(frozen=True)
class Versions:
    """Per prompt, in [0, 1]: a row for the old version and a row for the new."""

    people: Floats
    judge: Floats
    changed: Flags

    @property
    def difference(self) -> float:
        return float(np.mean(self.people[1] - self.people[0]))

    def resample(self, rng: np.random.Generator, size: int) -> "Versions":
        prompts = rng.integers(len(self.changed), size=size)
        return Versions(self.people[:, prompts], self.judge[:, prompts], self.changed[prompts])


def simulate_versions(rng: np.random.Generator, kind: str, change: Change, share: float) -> Versions:
    """A large simulated population, in which that share of the answers changed."""
    cuts, changed = KINDS[kind], rng.random(POPULATION) < share
    quality, noise = rng.normal(size=(2, 2, POPULATION))
    quality[1] = change.likeness * quality[0] + np.sqrt(1 - change.likeness**2) * quality[1] + change.shift
    people, judge = (np.digitize(seen, cuts) / len(cuts) for seen in (quality, quality + _JUDGE_NOISE * noise))
    people[1, rng.random(POPULATION) < change.broken] = 0.0
    return Versions(np.where(changed, people, people[0]), np.where(changed, judge, judge[0]), changed)


def audit_strata(scores: Floats, kind: str) -> Codes:
    """The strata of one version's own audit, as `serve_queue` takes them."""
    levels = np.round(scores * len(KINDS[kind])).astype(np.intp)
    return (stratify(levels) if kind == "1 to 5" else levels) * len(STRATA)


def fix_labelled(rng: np.random.Generator, batch: Versions, kind: str) -> Versions:
    """Audit the old version, and give the top outcome to just the labelled answers that people put under a half."""
    fixed = next(serve_queue(rng, audit_strata(batch.judge[0], kind), batch.people[0], [_AUDITED])) < 0.5
    people, judge = batch.people.copy(), batch.judge.copy()
    people[1, fixed] = judge[1, fixed] = 1.0
    return Versions(people, judge, batch.changed | fixed)


def draw_prompts(
    rng: np.random.Generator, batch: Versions, budgets: Sequence[int]
) -> Iterator[tuple[StratifiedSample, Floats]]:
    """The changed prompts and the order of their draw at each budget, up to the first that labels them all."""
    old, new = batch.people[:, batch.changed]
    names = choose_strata(list(zip(*batch.judge[:, batch.changed].tolist(), strict=True)))
    blank, shuffled = read_sample(names, np.full(len(names), np.nan)), rng.permutation(len(names))
    waiting = [shuffled[blank.strata[shuffled] == stratum] for stratum in range(len(blank.keys))]
    sizes, spreads = [len(prompts) for prompts in waiting], [choose_spread(str(key)) for key in blank.keys]
    drawn, order = [0] * len(sizes), np.full(len(names), np.inf)
    for budget in budgets:
        while sum(drawn) < budget and (stratum := next_stratum(sizes, drawn, spreads)) is not None:
            order[waiting[stratum][drawn[stratum]]] = sum(drawn)
            drawn[stratum] += 1
        yield replace(blank, values=np.where(np.isfinite(order), (new - old + 1) / 2, np.nan)), order.copy()
        if drawn == sizes:
            return


def load_tau_bench(data: Path) -> Versions:
    """Two trials of one agent, scored by the benchmark's own check. No judge has read them, so all is one stratum."""
    paths = sorted((data / "upstream" / "tau-bench").glob("*-trial-*.json"))
    old, new = ({row["task_id"]: row for row in json.loads(path.read_text(encoding="utf-8"))} for path in paths)
    rewards = np.array([[trial[task]["reward"] for task in old] for trial in (old, new)], dtype=float)
    return Versions(rewards, np.zeros_like(rewards), np.array([old[task]["traj"] != new[task]["traj"] for task in old]))


def load_hanna(data: Path, judge: str, criterion: str) -> dict[tuple[str, str], Versions]:
    """Each pair of HANNA's systems as an old and a new version, matched by prompt."""
    scored = load_score_judges(data)[f"hanna/{judge}/{criterion}"]
    lines = (data / "scored" / "hanna" / "items.jsonl").read_text(encoding="utf-8").splitlines()
    systems: dict[str, dict[str, int]] = {}
    for at, item in enumerate(map(json.loads, lines)):
        systems.setdefault(item["model"], {})[item["prompt"]] = at
    names, pairs = list(systems), {}
    for count, old in enumerate(names, 1):
        for new in names[count:]:
            items = np.array([[systems[name][prompt] for prompt in systems[old]] for name in (old, new)])
            pairs[old, new] = Versions(scored.labels[items], scored.scores[items], np.ones(items.shape[1], bool))
    return pairs
