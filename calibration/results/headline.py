"""A batch's answer in a sentence."""

from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate, write_value
from calibration.reports.building import Report
from calibration.results.assessment import Assessment
from calibration.stats.estimates import Estimate
from judging.kinds import CONFLICT, FAIL, FAILED, PASS, TIE, Kind
from judging.models import Batch


def name_subject(batch: Batch) -> str:
    return batch.subject or (_("Side A") if batch.kind == Kind.PAIR else _("An answer"))


def name_outcome(outcome: str, batch: Batch) -> str:
    """Name a stratum's outcome, in which "a" is a win of the subject."""
    if batch.kind == Kind.PAIR and outcome in ("a", "b"):
        other = next((name for name in batch.model_names if name != batch.subject), "") if batch.subject else ""
        return _("%(model)s wins") % {"model": name_subject(batch) if outcome == "a" else other or _("Side B")}
    words = {TIE: _("tie"), PASS: _("pass"), FAIL: _("fail"), CONFLICT: _("conflict"), FAILED: _("no verdict")}
    return words.get(outcome, outcome)


def borrowed_rate(report: Report) -> Estimate | None:
    """The borrowed rate while it is the best there is: once it has been checked, the batch has its own."""
    return report.borrowed.rate if report.borrowed and report.borrowed.state == "unchecked" else None


def write_headline(assessment: Assessment) -> str:
    batch, report = assessment.batch, assessment.report
    if not report.judged:
        return _("Nothing has been judged yet.") if assessment.current else _("The figures are being worked out.")
    if report.models:
        return _lead(report, batch)
    judged = report.rates.judged
    if judged is None:
        return _("No ranking has come back yet.")
    if batch.kind == Kind.CHOICE:
        assert assessment.run
        parts = {"model": assessment.run.judge, "rate": write_estimate(judged)}
        return _("%(model)s answers %(rate)s correctly.") % parts
    return _compare_rates(report, batch, judged)


def _compare_rates(report: Report, batch: Batch, judged: Estimate) -> str:
    borrowed = borrowed_rate(report)
    rate = borrowed or report.rates.corrected or judged
    parts = {"subject": name_subject(batch), "rate": write_estimate(rate), "judged": write_value(judged)}
    if batch.kind == Kind.PAIR:
        if borrowed:
            return _("%(subject)s wins %(rate)s by a borrowed calibration. The judge alone says %(judged)s.") % parts
        if report.rates.corrected:
            return _("%(subject)s wins %(rate)s by people's standard. The judge alone says %(judged)s.") % parts
        return _("The judge alone says that %(subject)s wins %(judged)s. People have not confirmed it yet.") % parts
    if not batch.subject:
        parts["subject"] = batch.name
    if borrowed:
        return _("%(subject)s passes %(rate)s by a borrowed calibration. The judge alone says %(judged)s.") % parts
    if report.rates.corrected:
        return _("%(subject)s passes %(rate)s by people's standard. The judge alone says %(judged)s.") % parts
    return _("The judge alone says that %(subject)s passes %(judged)s. People have not confirmed it yet.") % parts


def _lead(report: Report, batch: Batch) -> str:
    top = report.models[0]
    if top.judged is None:
        return _("No ranking has come back yet.")
    corrected = top.corrected if all(model.corrected for model in report.models) else None
    parts = {"model": top.model, "judged": write_value(top.judged), "rate": write_estimate(corrected or top.judged)}
    if batch.kind == Kind.PAIR and corrected:
        return _("%(model)s wins most often: %(rate)s by people's standard. The judge alone says %(judged)s.") % parts
    if batch.kind == Kind.PAIR:
        return (
            _("The judge alone says that %(model)s wins most often: %(judged)s. People have not confirmed it yet.")
            % parts
        )
    if corrected:
        return (
            _("%(model)s is best most often: %(rate)s by people's standard. The judge alone says %(judged)s.") % parts
        )
    return (
        _("The judge alone says that %(model)s is best most often: %(judged)s. People have not confirmed it yet.")
        % parts
    )
