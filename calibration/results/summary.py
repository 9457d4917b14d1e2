"""The report as programs get it. Keys may be added here, but never renamed or removed."""

from dataclasses import dataclass
from typing import Any

from calibration.goals.sentences import GoalSummary, summarise_goal
from calibration.goals.settling import find_goal
from calibration.reports.figures.grading import Level
from calibration.reports.figures.plans import Target
from calibration.reports.figures.probes import ProbeResult
from calibration.reports.figures.rates import Rates
from calibration.reports.traits import LENGTH
from calibration.results.assessment import Assessment
from calibration.results.headline import write_headline
from calibration.results.notes import write_notes
from calibration.results.probes import note_newer_probes
from calibration.stats.estimates import Estimate
from judging.kinds import KindSpec
from judging.kinds.values import LETTERS


@dataclass(frozen=True)
class AlertSummary:
    kind: str
    severity: str
    message: str
    cause: str | None  # the kind of the alert that this one is shown with


@dataclass(frozen=True)
class CategorySummary:
    items: int
    labels: int
    judge_rate: Estimate | None
    corrected_rate: Estimate | None
    judge_mean: Estimate | None
    corrected_mean: Estimate | None
    q1: Estimate | None
    q0: Estimate | None


@dataclass(frozen=True)
class ModelSummary:
    items: int
    judge_rate: Estimate | None
    corrected_rate: Estimate | None
    judge_mean: Estimate | None
    corrected_mean: Estimate | None


@dataclass(frozen=True)
class ScaleSummary:
    low: int
    high: int


@dataclass(frozen=True)
class BorrowedSummary:
    batch: str
    category: str | None
    state: str
    rate: Estimate | None


@dataclass(frozen=True)
class ModelPlan:
    model: str
    targets: list[Target]


@dataclass(frozen=True)
class Summary:
    batch: str
    kind: str
    criterion: str
    scale: ScaleSummary | None
    run: int | None
    judge: str | None
    strategy: str | None
    simulated: bool
    headline: str
    subject: str | None
    items: int
    judged: int
    failed: int
    conflicts: int
    equal: int
    labels: int
    cannot_tell: int
    skipped: int
    consistency: Estimate | None
    position_bias: Estimate | None
    judge_rate: Estimate | None
    corrected_rate: Estimate | None
    unadjusted_rate: Estimate | None
    judge_mean: Estimate | None
    corrected_mean: Estimate | None
    unadjusted_mean: Estimate | None
    labels_alone: Estimate | None
    q1: Estimate | None
    q0: Estimate | None
    correlation: Estimate | None
    judge_gap: Estimate | None
    levels: list[Level]
    agreement: Estimate | None
    always_right: Estimate | None
    borrowed: BorrowedSummary | None
    label_plan: list[Target]
    model_plan: ModelPlan | None
    goal: GoalSummary | None
    biases: dict[str, Estimate | None]
    leans: dict[str, Estimate | None]
    probes: dict[str, ProbeResult]
    positions: dict[str, Estimate]
    categories: dict[str, CategorySummary]
    models: dict[str, ModelSummary]
    alerts: list[AlertSummary]
    notes: list[str]


def summarise(assessment: Assessment) -> Summary:
    batch, run, report = assessment.batch, assessment.run, assessment.report
    loan, plan, goal = report.borrowed, report.model_plan, find_goal(assessment.criterion)
    biases = {trait: bias.excess for trait, bias in report.biases.items()}
    if biases:
        biases["anchoring"] = anchor.shift if (anchor := report.probes.get("anchor")) else None
    leans = {trait: bias.lean for trait, bias in report.biases.items()}
    if grading := report.grading:
        biases[LENGTH], leans[LENGTH] = grading.length_excess, grading.length_lean
    spec = assessment.criterion.spec
    return Summary(
        batch=batch.name,
        kind=batch.kind,
        criterion=assessment.criterion.name,
        scale=summarise_scale(spec),
        run=run.pk if run else None,
        judge=assessment.judge.name if assessment.judge else None,
        strategy=run.strategy if run else None,
        simulated=assessment.is_simulated,
        headline=write_headline(assessment),
        subject=batch.subject or None,
        items=batch.item_count,
        judged=report.judged,
        failed=report.failed,
        conflicts=report.conflicts,
        equal=report.free_ties,
        labels=report.labels.total,
        cannot_tell=report.labels.unsure,
        skipped=report.labels.skipped,
        consistency=report.stability.consistency,
        position_bias=report.stability.position_bias,
        **name_figures(spec, judge=report.rates.judged, corrected=report.rates.corrected, unadjusted=report.unadjusted),
        labels_alone=report.labels_alone,
        q1=report.rates.q1,
        q0=report.rates.q0,
        correlation=grading.correlation if grading else None,
        judge_gap=grading.gap if grading else None,
        levels=grading.levels if grading else [],
        agreement=report.agreement,
        always_right=report.always_right,
        borrowed=BorrowedSummary(loan.batch, loan.category or None, loan.state, loan.rate) if loan else None,
        label_plan=report.plan.targets if report.plan else [],
        model_plan=ModelPlan(plan.model, plan.targets) if plan else None,
        goal=summarise_goal(goal) if goal else None,
        biases=biases,
        leans=leans,
        probes=report.probes,
        positions={LETTERS[index].upper(): place.share for index, place in enumerate(report.stability.positions)},
        categories={name: _summarise_category(spec, rates) for name, rates in report.categories.items()},
        models={
            rate.model: ModelSummary(rate.items, **name_figures(spec, judge=rate.judged, corrected=rate.corrected))
            for rate in report.models
        },
        alerts=[
            AlertSummary(str(each.kind), str(each.severity), each.message, None if each is first else str(first.kind))
            for first in assessment.problems
            for each in (first, *first.effects)
        ],
        notes=[*write_notes(assessment), *note_newer_probes(assessment)],
    )


def summarise_scale(spec: KindSpec) -> ScaleSummary | None:
    return ScaleSummary(spec.scale.low, spec.scale.high) if spec.scale else None


def name_figures(spec: KindSpec, **figures: Estimate | None) -> dict[str, Any]:
    """Each as NAME_rate and NAME_mean, of which one is None."""
    return {
        f"{name}_{ending}": each
        for name, figure in figures.items()
        for ending, each in zip(("rate", "mean"), spec.as_rate_and_mean(figure), strict=True)
    }


def _summarise_category(spec: KindSpec, rates: Rates) -> CategorySummary:
    figures = name_figures(spec, judge=rates.judged, corrected=rates.corrected)
    return CategorySummary(rates.items, rates.labels, **figures, q1=rates.q1, q0=rates.q0)
