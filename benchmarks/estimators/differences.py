"""The difference between two versions: its coverage, the labels that it saves, its gate, and the public data."""

import argparse
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.estimators import versions
from benchmarks.estimators.draws import serve_queue
from benchmarks.estimators.scoring import print_table
from benchmarks.estimators.versions import CHANGES, KINDS, Change, Versions, draw_prompts, simulate_versions
from calibration.stats import Estimate, corrected_rate
from calibration.stats.arrays import Floats
from calibration.stats.differences import PLANNED_PROMPTS, estimate_difference, sequential_difference
from calibration.stats.sample import StratifiedSample
from calibration.stats.sequential import mixture_z

BUDGETS = (20, 50, 100, 200)
SIZES = (200, 1000, 5000)
SHARES = (0.05, 0.5, 1.0)
LOOKS = range(0, 401, 5)
_GOAL = 0.93
_AUDIT_BUDGETS = (15, 30, 60, 120, 240, 480, 960, 1920)
# Kind, change, changed share and prompts.
_GATE_CASES = (
    ("pass/fail", "seen", 0.05, 1000),
    ("pass/fail", "seen", 0.5, 200),
    ("pass/fail", "seen", 1.0, 5000),
    ("pass/fail", "blind", 0.5, 1000),
    ("pass/fail", "rare", 1.0, 1000),
    ("pairs", "seen", 0.5, 1000),
    ("pairs", "blind", 0.05, 5000),
    ("pairs", "blind", 1.0, 200),
    ("1 to 5", "seen", 1.0, 1000),
    ("1 to 5", "blind", 0.5, 200),
    ("1 to 5", "rare", 0.5, 1000),
)
# Kind, shift in quality, changed share and the drop that is allowed, on 1,000 prompts.
_DECISION_CASES = (
    ("pass/fail", 0.0, 0.02, 0.05),
    ("pass/fail", 0.0, 0.05, 0.02),
    ("pass/fail", 0.0, 0.2, 0.05),
    ("pass/fail", 0.0, 0.5, 0.05),
    ("pass/fail", 0.0, 1.0, 0.05),
    ("pass/fail", 0.4, 1.0, 0.05),
    ("pass/fail", -0.8, 0.5, 0.05),
    ("pairs", 0.0, 0.5, 0.05),
    ("1 to 5", 0.0, 0.5, 0.05),
    ("1 to 5", -0.8, 1.0, 0.05),
)


def estimate_at_budgets(rng: np.random.Generator, batch: Versions, budgets: Sequence[int] = BUDGETS) -> Floats:
    """A row of value, low and high for each budget. No result is NaN, and so counts as a miss."""
    found = [estimate_difference(sample, len(batch.changed)) for sample, _order in draw_prompts(rng, batch, budgets)]
    rows = [(each.value, each.low, each.high) if each else (math.nan,) * 3 for each in found]
    return np.array(rows + rows[-1:] * (len(budgets) - len(rows)))


def measure_coverage(
    rng: np.random.Generator, kind: str, change: Change, share: float, size: int, trials: int
) -> Floats:
    """At each budget. What fixing the labelled failures adds to the true difference is its mean over the trials."""
    population, gains, found = simulate_versions(rng, kind, change, share), [], []
    for _ in range(trials):
        drawn = population.resample(rng, size)
        batch = versions.fix_labelled(rng, drawn, kind) if change.fixes_labelled else drawn
        gains.append(batch.difference - drawn.difference)
        found.append(estimate_at_budgets(rng, batch))
    return _cover(np.array(found), population.difference + float(np.mean(gains)))


def _cover(found: Floats, truth: float) -> Floats:
    return np.asarray(((found[..., 1] <= truth) & (truth <= found[..., 2])).mean(axis=0))


def measure_label_ratio(rng: np.random.Generator, kind: str, share: float, size: int, trials: int) -> Floats:
    """At each budget, its labels over those with which two audits reach the same mean width; NaN if they cannot."""
    population = simulate_versions(rng, kind, CHANGES["seen"], share)
    budgets = [*(budget for budget in _AUDIT_BUDGETS if budget < size), size]
    paired, separate, labels = [], [], []
    for _ in range(trials):
        batch = population.resample(rng, size)
        found = estimate_at_budgets(rng, batch)
        paired.append(found[:, 2] - found[:, 1])
        labels.append(2 * np.minimum(BUDGETS, batch.changed.sum()))
        old, new = (list(_audit(rng, batch, version, kind, budgets)) for version in (0, 1))
        separate.append(list(map(_join_widths, old, new)))
    widths, reached = np.log(np.mean(paired, axis=0)), np.log(np.mean(separate, axis=0))
    needed = 2 * np.exp(np.interp(-widths, -reached, np.log(budgets), left=np.nan, right=np.nan))
    return np.asarray(np.mean(labels, axis=0) / needed)


def _audit(
    rng: np.random.Generator, batch: Versions, version: int, kind: str, budgets: list[int]
) -> Iterator[Estimate]:
    strata = versions.audit_strata(batch.judge[version], kind)
    for labels in serve_queue(rng, strata, batch.people[version], budgets, adaptive=True):
        rate = corrected_rate(strata, labels)
        assert rate, "the smallest budget reaches every stratum"
        yield rate


def _join_widths(old: Estimate, new: Estimate) -> float:
    """The width on the difference of two independent estimates: their margins added in quadrature."""
    return math.hypot(new.value - new.low, old.high - old.value) + math.hypot(new.high - new.value, old.value - old.low)


def watch_gate(
    rng: np.random.Generator, batch: Versions, bar: float, *, screened: bool = True
) -> Iterator[tuple[bool, bool, int]]:
    """At each look: whether the gate passes, whether it fails, and the answers that have been labelled.

    To save time, a `screened` watch leaves out the looks that are too near the bar to be the first to decide.
    """
    for sample, order in draw_prompts(rng, batch, LOOKS):
        if not (screened and _is_near(sample, len(batch.changed), bar)):
            found = sequential_difference(sample, len(batch.changed), order) or Estimate(0.0, -1.0, 1.0)
            yield found.low >= bar, found.high < bar, 2 * len(sample.labelled)


def _is_near(sample: StratifiedSample, matched: int, bar: float) -> bool:
    """Whether an unplanned look is within 60% of a normal margin that leaves out the variance between strata."""
    if len(sample.labelled) in (0, PLANNED_PROMPTS, len(sample.values)) or sample.unlabelled_share:
        return False
    differences = 2 * sample.values[sample.labelled] - 1
    means = sample.sum_by_stratum(differences) / sample.counts
    error = np.linalg.norm(sample.weights * (differences - means[sample.strata[sample.labelled]]))
    return bool(abs(sample.weights @ differences - bar * matched) < 0.6 * mixture_z(len(differences)) * error)


def measure_errors(rng: np.random.Generator, population: Versions, size: int, trials: int) -> Floats:
    """The shares of trials that ever pass, and that ever fail, when the allowed drop is the true one."""
    bar = population.difference
    looks = (np.array(list(watch_gate(rng, population.resample(rng, size), bar))) for _ in range(trials))
    return np.asarray(np.mean([each[:, :2].any(axis=0) for each in looks], axis=0))


def _first_decision(rng: np.random.Generator, batch: Versions, bar: float) -> tuple[bool, bool, float]:
    return next((look for look in watch_gate(rng, batch, bar) if look[0] or look[1]), (False, False, math.inf))


def _percentages(shares: Floats) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def report_coverage(rng: np.random.Generator, trials: int) -> None:
    """The lowest of so many figures is low by chance, so any that misses the goal is measured again, afresh."""
    doubtful: list[tuple[str, str, float, int, Floats]] = []

    def cell(kind: str, name: str, share: float) -> str:
        found = {size: measure_coverage(rng, kind, CHANGES[name], share, size, trials) for size in SIZES}
        doubtful.extend((kind, name, share, size, each) for size, each in found.items() if each.min() < _GOAL)
        return _percentages(np.mean(list(found.values()), axis=0))

    def row(kind: str, name: str) -> list[str]:
        # Where the labelled failures are fixed, the first column has no other change.
        shares = (0.0, *SHARES[1:]) if CHANGES[name].fixes_labelled else SHARES
        return [kind, name, *(cell(kind, name, share) for share in shares)]

    def repeat(kind: str, name: str, share: float, size: int, first: Floats) -> list[object]:
        again = measure_coverage(rng, kind, CHANGES[name], share, size, 5 * trials)
        return [kind, name, f"{share:.0%}", size, _percentages(first), _percentages(again)]

    header = ["Kind", "Change", *(f"{share:.0%} changed" for share in SHARES)]
    rows = itertools.starmap(row, itertools.product(KINDS, CHANGES))
    print_table(f"Simulated: the mean coverage over {SIZES} prompts, with {BUDGETS} labelled", header, rows)
    header = ["Kind", "Change", "Changed", "Prompts", "At first", "With five times the trials"]
    print_table(f"Simulated: single sizes under {_GOAL:.0%}", header, itertools.starmap(repeat, doubtful))


def report_savings(rng: np.random.Generator, trials: int) -> None:
    def cell(kind: str, share: float, size: int) -> str:
        ratios = measure_label_ratio(rng, kind, share, size, trials)
        return " / ".join("-" if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios)

    cases = itertools.product(KINDS, SIZES)
    rows = ([kind, size, *(cell(kind, share, size) for share in SHARES)] for kind, size in cases)
    header = ["Kind", "Prompts", *(f"{share:.0%} changed" for share in SHARES)]
    print_table(f"Simulated: labels over those of two audits, with {BUDGETS} prompts labelled", header, rows)


def report_errors(rng: np.random.Generator, trials: int) -> None:
    def row(kind: str, name: str, share: float, size: int) -> list[object]:
        population = simulate_versions(rng, kind, CHANGES[name], share)
        errors = (f"{error:.1%}" for error in measure_errors(rng, population, size, trials))
        return [kind, name, f"{share:.0%}", size, f"{-population.difference:.3f}", *errors]

    header = ["Kind", "Change", "Changed", "Prompts", "Drop", "False passes", "False fails"]
    print_table("Simulated: the gate at the true drop", header, itertools.starmap(row, _GATE_CASES))


def report_decisions(rng: np.random.Generator, trials: int) -> None:
    def row(kind: str, shift: float, share: float, drop: float) -> list[object]:
        population = simulate_versions(rng, kind, Change(shift=shift), share)
        ends = np.array([_first_decision(rng, population.resample(rng, 1000), -drop) for _ in range(trials)])
        passes, fails = (f"{ends[:, column].mean():.0%}" for column in (0, 1))
        return [kind, f"{share:.0%}", f"{population.difference:+.3f}", drop, passes, fails, np.median(ends[:, 2])]

    header = ["Kind", "Changed", "Difference", "Allowed drop", "Passes", "Fails", "Median labels"]
    print_table("Simulated: the gate's first decision", header, itertools.starmap(row, _DECISION_CASES))


def report_public(rng: np.random.Generator, trials: int, data: Path) -> None:
    tau = versions.load_tau_bench(data)
    found = np.array([estimate_at_budgets(rng, tau, (20, 50)) for _ in range(50 * trials)])
    row = [np.round(found[0, -1], 3), _percentages(1 - _cover(found, 0.0))]
    print_table("tau-bench's two trials", ["All 50 tasks", "Told apart with 20 / 50, %"], [row])
    cases = itertools.product(("chatgpt", "beluga"), ("coherence", "engagement", "relevance"))
    rows = ([*case, *_score_hanna(rng, versions.load_hanna(data, *case), trials)] for case in cases)
    header = ["Judge", "Criterion", "Coverage with 20 / 50 / 96", "Largest error with all labels"]
    print_table("HANNA's pairs of systems, on resampled prompts", header, rows)
    pairs = versions.load_hanna(data, "chatgpt", "coherence")
    points = {pair: 4 * estimate_at_budgets(rng, batch, (96,))[0] for pair, batch in pairs.items()}
    known = ([*pair, f"{4 * pairs[pair].difference:.2f}", np.round(points[pair], 2)] for pair in pairs)
    print_table("HANNA's coherence with all labels, in points", ["Old", "New", "Known", "Estimate"], known)


def _score_hanna(rng: np.random.Generator, pairs: dict[tuple[str, str], Versions], trials: int) -> list[str]:
    covered, errors = [], []
    for batch in pairs.values():
        size = len(batch.changed)
        found = [estimate_at_budgets(rng, batch.resample(rng, size), (20, 50, size)) for _ in range(trials)]
        covered.append(_cover(np.array(found), batch.difference))
        errors.append(abs(estimate_at_budgets(rng, batch, (size,))[0, 0] - batch.difference))
    return [_percentages(np.mean(covered, axis=0)), f"{max(errors):.1e}"]


def main() -> None:
    simulated = {
        "coverage": (report_coverage, 400),
        "savings": (report_savings, 30),
        "errors": (report_errors, 1000),
        "decisions": (report_decisions, 100),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*simulated, "public"])
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public data, for the table `public`")
    parser.add_argument("--trials", type=int)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.table in simulated:
        report, trials = simulated[options.table]
        report(rng, options.trials or trials)
    elif options.data:
        report_public(rng, options.trials or 20, options.data)
    else:
        parser.error("the table `public` needs the folder of public data")


if __name__ == "__main__":
    main()
