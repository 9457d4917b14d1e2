"""Everything that is measured about one run. Sentences are made from it later, in the reader's language."""

from collections import Counter
from dataclasses import dataclass, field, replace

from django.db.models import Count, Q

from calibration.models import Loan
from calibration.reports.allocation import choose_spreads
from calibration.reports.figures import rates as rate_figures
from calibration.reports.figures.biases import Bias, measure_biases
from calibration.reports.figures.borrowed import Borrowed, measure_borrowed
from calibration.reports.figures.grading import Grading, measure_grading
from calibration.reports.figures.leaderboards import Leaderboards, rate_models
from calibration.reports.figures.plans import Plan, make_basis, make_model_basis, make_plan
from calibration.reports.figures.positions import Stability, measure_stability
from calibration.reports.figures.probes import ProbeResult
from calibration.reports.figures.rates import Cell, Rates
from calibration.reports.frames import HEAD, Frame, in_units, load_frame, make_column
from calibration.reports.model_rates import MAX_MODELS, ModelRate, has_model_rates, rate_each_model, select_model
from calibration.reports.predictors import read_estimator_input
from calibration.reports.traits import read_traits
from calibration.stats.clustering import design_effect
from calibration.stats.estimates import Estimate, mean_rate
from calibration.stats.rate_drops import Level
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean, labels_alone
from judging.kinds.values import CONFLICT, FAILED, PASS, POOLED, UNSURE
from judging.models import Run
from judging.runs.selection import selected_items
from reviews.models import Label, Sample

# No alert fires, and no calibration is lent, on fewer items or labels than this.
MIN_EVIDENCE = 30
# A run that has passed over more of its items than this is no longer a random sample.
_MAX_PASSED_OVER = 0.05


@dataclass(frozen=True)
class LabelCounts:
    """Items, not votes."""

    total: int = 0
    counted: int = 0  # of those, the ones in the estimate
    picked: int = 0  # and the ones that are left out because someone chose them
    pooled: bool = False  # some came before the judge, so its outcomes make no strata
    disputed: int = 0
    unsure: int = 0
    skipped: int = 0  # drawn, and passed over for later rows
    overruled: int = 0  # ruled against a majority of the votes
    simulated: int = 0
    studied: int = 0  # the judge's prompt was written from them
    widened: bool = False  # so many of those drawn could not be told that the intervals allow for them


@dataclass(frozen=True)
class Report:
    judged: int = 0
    skipped: int = 0  # of those, the equal answers that the judge never saw
    equal: int = 0  # and the equal answers that count as ties without a label
    passed_over: float = 0.0  # see measure_passed_over
    outcomes: dict[str, int] = field(default_factory=dict)  # with "a" for a win of the subject
    category_sizes: dict[str, int] = field(default_factory=dict)
    design_effects: dict[str, float] = field(default_factory=dict)  # of shared prompts on those two mixes
    served_models: list[str] = field(default_factory=list)
    labels: LabelCounts = field(default_factory=LabelCounts)
    stability: Stability = field(default_factory=Stability)
    rates: Rates = field(default_factory=Rates)
    level: Level | None = None  # the judge's figure from 0 to 1, without the items that it failed on
    unadjusted: Estimate | None = None  # the corrected rate without predictors
    categories: dict[str, Rates] = field(default_factory=dict)
    unequal: dict[str, Rates] | None = None  # by category and under "", where q1 and q0 above take in equal answers
    labels_alone: Estimate | None = None
    agreement: Estimate | None = None
    confusion: list[Cell] = field(default_factory=list)
    grading: Grading | None = None  # on a scale, in place of q1, q0 and the confusion table
    gaps: dict[str, float] = field(default_factory=dict)
    plan: Plan | None = None
    model_plan: Plan | None = None
    borrowed: Borrowed | None = None
    biases: dict[str, Bias] = field(default_factory=dict)
    probes: dict[str, ProbeResult] = field(default_factory=dict)  # by strategy
    leaderboards: Leaderboards | None = None
    models: list[ModelRate] = field(default_factory=list)
    always_right: Estimate | None = None

    @property
    def failed(self) -> int:
        return self.outcomes.get(FAILED, 0)

    @property
    def has_verdicts(self) -> bool:
        return not self.failed or self.failed + self.skipped < self.judged

    @property
    def conflicts(self) -> int:
        return self.outcomes.get(CONFLICT, 0)

    @property
    def free_ties(self) -> int:
        """The equal answers that cost no call, or no label."""
        return max(self.skipped, self.equal)

    @property
    def calibrated(self) -> bool:
        return (
            bool(self.rates.skill or (self.grading and self.grading.correlation)) and self.rates.labels >= MIN_EVIDENCE
        )

    @property
    def leads_with_whole(self) -> bool:
        """Whether the batch's own figure is shown, and not just each model's."""
        return not self.models or self.grading is not None

    @property
    def plain(self) -> Estimate | None:
        """`unadjusted`, where it is worth showing beside the corrected figure."""
        return self.unadjusted if self.unadjusted != self.rates.corrected else None

    def rates_to_lend(self, category: str) -> Rates:
        """Never with equal answers, whose share another batch need not have."""
        return (self.unequal or self.categories | {"": self.rates}).get(category, Rates())


def speaks_for_batch(run: Run, passed_over: float) -> bool:
    return run.is_representative and passed_over <= _MAX_PASSED_OVER


def measure_passed_over(run: Run, frame: Frame) -> float:
    """The share with no outcome, of the items as far in key order as the run has got. Chance did not leave them out.

    They are still being asked, failed and are being retried, or came into a live batch later.
    """
    if not run.is_representative or len(frame) >= run.criterion.batch.item_count:
        return 0.0
    due = selected_items(run).filter(key__lte=int(frame.keys[-1])).count()
    return 1 - len(frame) / max(due, len(frame))


def build_report(run: Run, sample: Sample | None, loan: Loan | None = None) -> Report:
    frame = load_frame(run, sample)
    if not len(frame):
        return Report(labels=count_labels(sample))
    outcomes = rate_figures.orient_outcomes(frame)
    report = Report(
        judged=len(frame),
        skipped=int((~frame.asked).sum()),
        equal=int(frame.known.sum()),
        passed_over=measure_passed_over(run, frame),
        outcomes=dict(Counter(outcomes)),
        category_sizes=dict(Counter(frame.categories.count()).most_common(rate_figures.MAX_CATEGORIES)),
        design_effects={
            "outcomes": design_effect(make_column(outcomes).codes, frame.sample.clusters),
            "categories": design_effect(frame.categories.codes, frame.sample.clusters),
        },
        served_models=list_served_models(run),
        labels=count_labels(sample, frame),
        stability=measure_stability(frame.only(frame.asked), run),
    )
    spec, testing = run.criterion.spec, frame.only(frame.testing).unstudied
    if sample:
        agreement = estimate_mean(testing.sample.with_values(testing.support(testing.outcomes)))
        gaps = rate_figures.find_gaps(frame, dict(sample.strata.values_list("pk", "outcome")))
        report = replace(report, agreement=agreement, gaps=gaps)
    estimated = read_estimator_input(frame, run, sample)
    if has_model_rates(run.criterion.batch, spec):
        models = rate_each_model(frame, estimated, spec)
        report = replace(
            report, models=[each if report.has_verdicts else replace(each, judged=None) for each in models]
        )
    if spec.ranks:
        return report
    report = _MEASURES[spec.figure](replace(report, level=rate_figures.measure_level(frame)), frame, estimated, run)
    if sample is None:
        always_right = report.rates.judged and mean_rate(frame.outcomes.equals(PASS), frame.prompts)
        return replace(report, always_right=always_right)
    report = replace(
        _add_plans(report, frame, estimated, sample),
        unadjusted=in_units(estimate_mean(frame.sample), spec),
        labels_alone=in_units(labels_alone(estimated), spec),
        borrowed=measure_borrowed(frame, loan) if loan and frame.has_verdicts else None,
    )
    return _add_pair_figures(report, frame, run) if spec.has_sides and frame.has_verdicts else report


def _add_rates(report: Report, frame: Frame, estimated: StratifiedSample, run: Run) -> Report:
    return replace(
        report,
        rates=rate_figures.measure_rates(frame, estimated),
        categories=rate_figures.measure_categories(frame),
        confusion=rate_figures.tabulate_confusion(frame.only(frame.testing).unstudied) if report.agreement else [],
    )


def _add_means(report: Report, frame: Frame, estimated: StratifiedSample, run: Run) -> Report:
    means = rate_figures.measure_means(frame, estimated)
    categories = rate_figures.measure_categories(frame, rate_figures.measure_means)
    return replace(report, rates=means, categories=categories, grading=measure_grading(frame, run, means))


_MEASURES = {"rate": _add_rates, "mean": _add_means}  # by KindSpec.figure


def _add_plans(report: Report, frame: Frame, estimated: StratifiedSample, sample: Sample) -> Report:
    """With several models, also plan for the one whose rate is least certain."""
    spreads = choose_spreads(sample)
    report = replace(report, plan=make_plan(make_basis(frame, estimated, spreads), report.equal, frame.spec))
    if not report.models:
        return report
    model = max(report.models, key=lambda each: (each.corrected.half_width if each.corrected else 1, -each.items)).model
    part = select_model(frame, estimated, sample.criterion.spec, model)
    plan = make_plan(make_model_basis(frame, part, spreads, model), int(frame.known[part.items].sum()), frame.spec)
    return replace(report, model_plan=plan)


def _add_pair_figures(report: Report, frame: Frame, run: Run) -> Report:
    if (frame.equal & frame.testing).any():
        rest = frame[~frame.equal]
        unequal = rate_figures.measure_categories(rest) | {"": rate_figures.measure_rates(rest, rest.sample)}
        report = replace(report, unequal=unequal)
    head = frame[:HEAD]
    traits = read_traits(head, run)
    report = replace(report, biases=measure_biases(head, traits))
    if not 2 < len(run.criterion.batch.model_names) <= MAX_MODELS:
        return report
    return replace(report, leaderboards=rate_models(frame, head, traits, report.models))


def list_served_models(run: Run) -> list[str]:
    """The names that the server gave for the judge's model. A reused reply says nothing of the server today."""
    calls = run.calls.filter(judge=run.judge, reused=False).exclude(served_model="")
    return list(calls.order_by("served_model").values_list("served_model", flat=True).distinct()[:10])


def count_labels(sample: Sample | None, frame: Frame | None = None) -> LabelCounts:
    if sample is None:
        return LabelCounts()
    entries = sample.entries.filter(labelled=True)
    counts = entries.aggregate(
        total=Count("pk", filter=~Q(gold=UNSURE)),
        unsure=Count("pk", filter=Q(gold=UNSURE)),
        disputed=Count("pk", filter=Q(gold="")),
    )
    rulings = entries.filter(ruled=True).values_list("gold", "votes")
    counts["overruled"] = sum(sample.criterion.spec.choose_gold(votes) not in ("", gold) for gold, votes in rulings)
    counts["simulated"] = Label.objects.filter(entry__in=entries, simulated=True).values("entry").distinct().count()
    if frame is not None:
        chosen = entries.filter(Q(drawn=False) | Q(labels__source=Label.Source.PICKED)).exclude(gold=UNSURE)
        picked = set(chosen.values_list("item", flat=True))
        counts["widened"] = frame.sample.is_too_unsure
        counts["skipped"] = int(frame.skipped.sum())
        counts["studied"] = int((frame.studied & frame.labelled).sum())
        counts["pooled"] = sample.strata.filter(outcome=POOLED).exists()
        counts["counted"] = int(frame.labelled.sum())
        counts["picked"] = len(picked.intersection(frame.ids[~frame.labelled].tolist())) if picked else 0
    return LabelCounts(**counts)
