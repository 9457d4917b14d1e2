"""A batch's answer in a sentence."""

from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate, write_value
from calibration.reports.building import Report
from calibration.results.assessment import Assessment
from calibration.stats.estimates import Estimate


def borrowed_rate(report: Report) -> Estimate | None:
    """The borrowed rate while it is the best there is: once it has been checked, the batch has its own."""
    return report.borrowed.rate if report.borrowed and report.borrowed.state == "unchecked" else None


def write_headline(assessment: Assessment) -> str:
    spec, report = assessment.criterion.spec, assessment.report
    if not (assessment.run and report.judged):
        return _("Nothing has been judged yet.") if assessment.current else _("The figures are being worked out.")
    if not report.has_verdicts:
        return _explain_no_verdicts(assessment)
    if report.models:
        top, sentences, borrowed = report.models[0], spec.model_headlines, None
        model, judged = top.model, top.judged
        corrected = top.corrected if all(each.corrected for each in report.models) else None
    else:
        model, sentences, borrowed = str(assessment.run.judge), spec.headlines, borrowed_rate(report)
        judged, corrected = report.rates.judged, report.rates.corrected
    if judged is None:
        return _("No ranking has come back yet.")
    return sentences["borrowed" if borrowed else "corrected" if corrected else "judged"] % {
        "subject": spec.name_subject(assessment.batch),
        "model": model,
        "rate": write_estimate(borrowed or corrected or judged),
        "judged": write_value(judged),
    }


def _explain_no_verdicts(assessment: Assessment) -> str:
    rate = None if assessment.report.models else assessment.report.rates.corrected
    if rate is None:
        return _("The judge gave no verdict on any item, so there is no rate.")
    text = _("The judge gave no verdict on any item. By people's labels alone, the rate of %(subject)s is %(rate)s.")
    return text % {"subject": assessment.criterion.spec.name_subject(assessment.batch), "rate": write_estimate(rate)}
