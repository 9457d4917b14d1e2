"""A release decision: is people's rate above a bar?"""

import math
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate
from calibration.reports.allocation import choose_spreads
from calibration.reports.building import MIN_EVIDENCE, is_representative, speaks_for_batch
from calibration.reports.frames import load_frame
from calibration.reports.predictors import read_estimator_input
from calibration.results.assessment import Assessment, assess
from calibration.results.notes import explain_no_rate, explain_side_a
from calibration.stats.estimates import Estimate, allow_for_unknown
from calibration.stats.planning import labels_to_clear, make_forecast
from judging.batches.lookups import evaluations, find_run
from judging.errors import InputError
from judging.models import Criterion, Run
from reviews.sampling.samples import find_sample

Result = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class Decision:
    result: Result
    min_rate: float
    rate: Estimate | None
    more_labels: int | None  # roughly, where that many would decide
    simulated: bool
    message: str


def decide(criterion: Criterion, min_rate: float, *, judge: str | None = None, model: str | None = None) -> Decision:
    """Only the batch's own labels count: never the judge's word, and never a borrowed calibration."""
    if not 0 <= min_rate <= 1:
        raise InputError(_("The bar is a rate from 0 to 1, such as 0.55."))
    assessment = assess(criterion, _choose_run(criterion, judge), wait=True)
    run, report = assessment.run, assessment.report
    rate, more = _read_rate(assessment, model), None
    result: Result = "undecided"
    if run is None or not report.judged:
        message = _("Not enough evidence: nothing has been judged yet.")
    elif not speaks_for_batch(run, report):
        rate, message = None, _("Not enough evidence: only a chosen part of the batch has been judged.")
    elif rate is None:
        more = max(min(MIN_EVIDENCE, report.judged) - report.labels.counted, 1)
        reason = explain_no_rate(report, criterion) if not (model and report.labels.counted) else ""
        message = f"{_('Not enough evidence: label %(more)s or more items first.') % {'more': more}} {reason}"
    else:
        rate = allow_for_unknown(rate, report.passed_over)
        parts = {"rate": write_estimate(rate), "bar": f"{min_rate * 100:g}%"}
        if rate.low > min_rate:
            result, message = "pass", _("Pass: the rate is %(rate)s, wholly above the bar of %(bar)s.") % parts
        elif rate.high < min_rate:
            result, message = "fail", _("Fail: the rate is %(rate)s, wholly below the bar of %(bar)s.") % parts
        else:
            more = _count_more_labels(assessment, rate, min_rate, model)
            message = _("Not enough evidence: the rate is %(rate)s, which takes in the bar of %(bar)s.") % parts
            message += " " + _advise(more)
        if not model and (side_a := explain_side_a(criterion.batch)):
            message += " " + side_a
    simulated = bool(report.labels.simulated or (criterion.spec.exact_match and run and run.judge.simulated))
    if simulated:
        message += " " + _("This rests on simulated data.")
    return Decision(result, min_rate, rate, more, simulated, message.strip())


def _choose_run(criterion: Criterion, judge: str | None) -> Run | None:
    """People's rate is the same whoever judged, so take the run that reaches furthest. Accuracy is the model's own."""
    newest = find_run(criterion, judge)
    if newest is None:
        return None
    runs = evaluations(criterion).filter(concluded__gt=0)
    if judge or criterion.spec.exact_match:
        runs = runs.filter(judge=newest.judge)
    return max(filter(is_representative, runs), key=lambda run: run.concluded, default=newest)


def _read_rate(assessment: Assessment, model: str | None) -> Estimate | None:
    batch, spec, report = assessment.batch, assessment.criterion.spec, assessment.report
    rate = report.rates.judged if spec.exact_match else report.rates.corrected
    if not spec.ranks and model in (None, "", batch.subject):
        return rate
    if batch.subject and model in batch.model_names:  # the subject's only opponent
        return rate and Estimate(1 - rate.value, 1 - rate.high, 1 - rate.low)
    rates = {row.model: row.corrected for row in report.models}
    if report.judged and model not in rates:
        known = ", ".join(rates or (batch.model_names if batch.subject else [])) or _("none")
        raise InputError(_("Name the model to gate on. This batch has a rate for: %(known)s.") % {"known": known})
    return rates.get(model or "")


def _count_more_labels(assessment: Assessment, rate: Estimate, bar: float, model: str | None) -> int | None:
    batch, run, report = assessment.batch, assessment.run, assessment.report
    if run is None or not (sample := find_sample(assessment.criterion)):
        return None
    if model and report.models:
        # A model's interval narrows about with the square root of the labels.
        margin = rate.value - rate.low if rate.value > bar else rate.high - rate.value
        total = report.labels.counted * (margin / max(abs(rate.value - bar), 1e-6)) ** 2
        return math.ceil(total) - report.labels.counted if total <= report.judged else None
    forecast = make_forecast(read_estimator_input(load_frame(run, sample), run), choose_spreads(sample))
    more = forecast and labels_to_clear(forecast, bar if model in (None, "", batch.subject) else 1 - bar)
    return more or None


def _advise(more: int | None) -> str:
    if more is None:
        return _("More labels on these items are unlikely to decide it: it takes more items, or clearer ones.")
    return _("About %(more)s more labels would decide it, if the rate stays where it is.") % {"more": f"{more:,}"}
