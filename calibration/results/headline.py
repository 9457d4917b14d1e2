"""A batch's answer in a sentence."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate, write_value
from calibration.reports.building import Report
from calibration.results.assessment import Assessment
from calibration.stats.borrowing import SPOT_CHECK_LABELS
from calibration.stats.estimates import Estimate
from judging.kinds.spec import KindSpec, Words


def borrowed_rate(report: Report) -> Estimate | None:
    """The borrowed rate while it is the best there is: once it has been checked, the batch has its own.

    A stream's period is checked on so few labels that its own rate may still be the less certain one.
    """
    loan, own = report.borrowed, report.rates.corrected
    if not (loan and loan.rate):
        return None
    is_few = loan.periods and report.rates.labels < SPOT_CHECK_LABELS
    is_better = is_few and (own is None or loan.rate.half_width < own.half_width)
    return loan.rate if is_better or (loan.state == "unchecked" and not loan.periods) else None


def is_held_back(assessment: Assessment) -> bool:
    """Only a period's early rows are judged."""
    run, is_empty = assessment.run, assessment.current and not assessment.report.judged
    return bool(run and assessment.batch.is_period and run.concluded and is_empty)


def write_headline(assessment: Assessment) -> str:
    spec, report = assessment.criterion.spec, assessment.report
    if is_held_back(assessment):
        return _("The rows that are judged so far are no random sample of the period, so there is no figure yet.")
    if assessment.probed:
        return _("%(judge)s has only been probed here, so the batch has no result from it.") % {
            "judge": assessment.probed
        }
    if not (assessment.run and report.judged):
        return _("Nothing has been judged yet.") if assessment.current else _("The figures are being worked out.")
    if not report.has_verdicts:
        return _explain_no_verdicts(assessment)
    rates, models, names = report.rates, report.models, {"subject": spec.name_subject(assessment.batch)}
    if not models:
        return _fill(
            spec,
            spec.headlines,
            rates.judged,
            rates.corrected,
            names | {"model": str(assessment.run.judge)},
            borrowed_rate(report),
        )
    corrected = models[0].corrected if all(each.corrected for each in models) else None
    overall = (
        _fill(spec, spec.overall_headlines, rates.judged, rates.corrected, names) if spec.overall_headlines else ""
    )
    best = _fill(spec, spec.model_headlines, models[0].judged, corrected, {"model": models[0].model})
    return f"{overall} {best}".strip()


def _fill(
    spec: KindSpec,
    sentences: Mapping[str, Words],
    judged: Estimate | None,
    corrected: Estimate | None,
    names: dict[str, str],
    borrowed: Estimate | None = None,
) -> str:
    if judged is None:
        return str(spec.no_result)
    figures = {
        "rate": write_estimate(borrowed or corrected or judged, spec.style),
        "judged": write_value(judged, spec.style),
        "top": spec.span[1],
    }
    return str(sentences["borrowed" if borrowed else "corrected" if corrected else "judged"]) % (names | figures)


def _explain_no_verdicts(assessment: Assessment) -> str:
    spec, rate = assessment.criterion.spec, None if assessment.report.models else assessment.report.rates.corrected
    if rate is None:
        return _("The judge gave no verdict on any item, so there is no %(noun)s.") % {"noun": spec.noun}
    text = _(
        "The judge gave no verdict on any item. By people's labels alone, the %(noun)s of %(subject)s is %(rate)s."
    )
    return text % {
        "noun": spec.noun,
        "subject": spec.name_subject(assessment.batch),
        "rate": write_estimate(rate, spec.style),
    }
