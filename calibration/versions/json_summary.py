"""A comparison of versions as programs get it."""

from dataclasses import dataclass

from calibration.stats.estimates import Estimate
from calibration.stats.sequential import Result
from calibration.versions.drop_rules import decide_drop
from calibration.versions.measuring import Figures, Measurement
from calibration.versions.wording import write_answer, write_decision, write_remarks


@dataclass(frozen=True)
class DropGoal:
    max_drop: float
    result: Result
    settled: bool
    labels: int
    message: str


@dataclass(frozen=True)
class VersionSummary:
    """Differences are new minus old: in shares from -1 to 1, or in points of the scale."""

    batch: str
    baseline: str
    model: str | None
    baseline_model: str | None
    criterion: str
    judge: str | None
    baseline_judge: str | None
    matched: int
    changed: int
    labels: int
    counted: int  # of those, the ones in the estimate
    judge_difference: Estimate | None
    difference: Estimate | None
    categories: dict[str, Figures]
    worse: list[str]  # the new version's ids
    better: list[str]
    only_in_batch: list[str]
    only_in_baseline: list[str]
    goal: DropGoal | None
    simulated: bool
    headline: str
    notes: list[str]


def summarise_versions(found: Measurement) -> VersionSummary:
    new, old = found.sides.new, found.sides.old
    judge, baseline_judge = (run.judge.name if run else None for run in found.runs)
    return VersionSummary(
        batch=new.batch.name,
        baseline=old.batch.name,
        model=new.subject or None,
        baseline_model=old.subject or None,
        criterion=new.criterion.name,
        judge=judge,
        baseline_judge=baseline_judge,
        **vars(found.overall),
        counted=found.counted,
        categories=found.categories,
        worse=[change.match.new.id for change in found.worse],
        better=[change.match.new.id for change in found.better],
        only_in_batch=[row.id for row in found.matching.only_new],
        only_in_baseline=[row.id for row in found.matching.only_old],
        goal=summarise_drop_goal(found),
        simulated=found.simulated,
        headline=write_answer(found),
        notes=write_remarks(found),
    )


def summarise_drop_goal(found: Measurement) -> DropGoal | None:
    if not found.comparison or (max_drop := found.comparison.max_drop) is None:
        return None
    result = decide_drop(found, max_drop)
    return DropGoal(max_drop, result, result != "undecided", found.counted, write_decision(found, max_drop))
