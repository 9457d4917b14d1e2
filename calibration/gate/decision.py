"""A release decision: is people's rate, or their mean score, above a bar?"""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from calibration.display.formatting import write_bar, write_estimate
from calibration.reports.building import MIN_EVIDENCE
from calibration.reports.gated_rates import GatedRate, choose_model, read_gated_rate
from calibration.results.assessment import Assessment, assess
from calibration.results.notes import explain_no_rate, explain_pooling
from calibration.stats.estimates import Estimate
from calibration.stats.planning import LabelsNeeded
from calibration.stats.sequential import Result, hold_against
from judging.batches.lookups import find_run
from judging.errors import InputError
from judging.kinds import KindSpec
from judging.models import Criterion
from reviews.sampling.skips import describe_skipped

_UNKNOWN = LabelsNeeded(None, None, None)


@dataclass(frozen=True)
class Decision:
    result: Result
    min_rate: float | None
    rate: Estimate | None  # with the report's 95% interval
    interval: Estimate | None  # with the one that decided
    model: str | None
    criterion: str
    judge: str | None
    run: int | None
    labels: int
    more_labels: int | None  # roughly, where more could decide
    fewest_labels: int | None
    most_labels: int | None
    simulated: bool
    message: str
    # On a scale, these stand in for min_rate and rate, and the interval is in its units.
    min_score: float | None = None
    mean: Estimate | None = None


def run_gate(
    criterion: Criterion,
    min_rate: float | None = None,
    *,
    min_score: float | None = None,
    judge: str | None = None,
    model: str | None = None,
) -> Decision:
    spec = criterion.spec
    if (bar := spec.choose_bar(min_rate, min_score)) is None:
        raise InputError(_("Give the bar: a minimum rate or, for a criterion with a scale, a minimum score."))
    run, model, exact = find_run(criterion, judge), choose_model(criterion, model), spec.exact_match
    assessment, gated = assess(criterion, run, wait=True), read_gated_rate(run, model) if run else GatedRate()
    result = hold_against(gated.interval, bar)
    if gated.interval:
        needed = gated.count_labels_needed(bar, spec) if result == "undecided" else _UNKNOWN
        sentences = _explain_result(spec, result, gated.interval, bar, needed)
    else:
        needed, sentences = _explain_no_interval(assessment, gated, model)
    tested = str(run.judge) if exact and run else model
    simulated = bool(assessment.report.labels.simulated or (exact and run and run.judge.simulated))
    sentences += [
        describe_skipped(assessment.report.labels.skipped),
        _describe_unanswered(assessment.report.failed) if exact else "",
        _name_scope(assessment, tested),
        "" if model else explain_pooling(criterion),
        _("This rests on simulated data.") if simulated else "",
    ]
    rate, mean = spec.as_rate_and_mean(gated.rate)
    return Decision(
        result=result,
        min_rate=min_rate,
        min_score=min_score,
        rate=rate,
        mean=mean,
        interval=gated.interval,
        model=tested or None,
        criterion=criterion.name,
        judge=run.judge.name if run else None,
        run=run.pk if run else None,
        labels=gated.labels,
        more_labels=needed.more or (needed.fewest and max(gated.labels_left, needed.fewest)),
        fewest_labels=needed.fewest,
        most_labels=needed.most,
        simulated=simulated,
        message=" ".join(filter(None, sentences)),
    )


def _explain_result(spec: KindSpec, result: Result, interval: Estimate, bar: float, needed: LabelsNeeded) -> list[str]:
    parts = {"noun": spec.noun, "rate": write_estimate(interval, spec.style), "bar": write_bar(bar, spec.style)}
    if result == "pass":
        return [_("Pass: the %(noun)s is %(rate)s, wholly above the bar of %(bar)s.") % parts]
    if result == "fail":
        return [_("Fail: the %(noun)s is %(rate)s, wholly below the bar of %(bar)s.") % parts]
    return [
        _("Not enough evidence: the %(noun)s is %(rate)s, which takes in the bar of %(bar)s.") % parts,
        _advise(needed),
    ]


def _explain_no_interval(assessment: Assessment, gated: GatedRate, model: str) -> tuple[LabelsNeeded, list[str]]:
    report = assessment.report
    if not report.judged:
        return _UNKNOWN, [_("Not enough evidence: nothing has been judged yet.")]
    if not gated.speaks:
        return _UNKNOWN, [_("Not enough evidence: only a chosen part of the batch has been judged.")]
    if not gated.basis:
        return _UNKNOWN, [_("Not enough evidence: the run has no verdict on this model yet.")]
    more = max(min(MIN_EVIDENCE, report.judged) - report.labels.counted, 1)
    reason = "" if model and report.models and report.labels.counted else explain_no_rate(report, assessment.criterion)
    text = _("Not enough evidence: label %(more)s or more items first.") % {"more": more}
    return LabelsNeeded(more, more, None), [text, reason]


def _advise(needed: LabelsNeeded) -> str:
    if needed.fewest is None:
        return _("More labels on these items are unlikely to decide it: it takes more items, or clearer ones.")
    if needed.more is None:
        text = _("It may be decided from about %(fewest)s more labels on, but even the whole batch may not be enough.")
    elif needed.most is None:
        text = _("About %(more)s more labels should decide it. It may take just %(fewest)s, or more than are left.")
    else:
        text = _("About %(more)s more labels should decide it, and probably %(fewest)s to %(most)s.")
    return text % {name: f"{count or 0:,}" for name, count in vars(needed).items()}


def _describe_unanswered(count: int) -> str:
    text = _("Questions with no usable reply, which count against either decision: %(count)s.")
    return text % {"count": f"{count:,}"} if count else ""


def _name_scope(assessment: Assessment, model: str) -> str:
    criterion, run = assessment.criterion, assessment.run
    names = {"model": model or criterion.spec.name_subject(criterion.batch), "criterion": criterion}
    if run is None or criterion.spec.exact_match:
        return _("Tested: %(model)s, on “%(criterion)s”.") % names
    return _("Tested: %(model)s, on “%(criterion)s”, with the judge %(judge)s.") % (names | {"judge": run.judge})
