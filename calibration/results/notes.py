"""What a reader must know to trust the figures, and why any of them is missing."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from calibration.display.formatting import write_estimate, write_number
from calibration.reports.building import Report, speaks_for_batch
from calibration.reports.figures.borrowed import Borrowed, count_check_labels
from calibration.reports.model_rates import has_model_rates
from calibration.results.assessment import Assessment
from calibration.results.headline import is_held_back, write_headline
from judging.models import Batch, Criterion, Run
from reviews.sampling.skips import describe_skipped


def write_notes(assessment: Assessment) -> list[str]:
    """Everything: what a page shows as caveats, and the reasons that it gives beside each missing figure."""
    criterion, report = assessment.criterion, assessment.report
    if is_held_back(assessment):
        return [write_headline(assessment)]
    if assessment.probed:
        return [_("The judge is simulated: no model gave these verdicts.")] * assessment.probed.simulated
    if not report.judged:
        return [_("Nothing has been judged yet, so there are no figures. Start a run, or import recorded verdicts.")]
    reasons = [explain_no_rate(report, criterion), explain_no_accuracy(report), explain_no_stability(report, criterion)]
    return [*write_caveats(assessment), *filter(None, reasons)]


def explain_pooling(criterion: Criterion) -> str:
    return str(criterion.spec.pooling_note) if has_model_rates(criterion.batch, criterion.spec) else ""


def describe_coverage(run: Run, report: Report) -> str:
    items = run.criterion.batch.item_count
    if not 0 < report.judged < items:
        return ""
    counts = {"judged": f"{report.judged:,}", "items": f"{items:,}"}
    if speaks_for_batch(run, report.passed_over):
        return _("The figures come from a random %(judged)s of the batch's %(items)s items.") % counts
    if run.is_representative:
        return _("The figures describe only the %(judged)s items judged so far, not all %(items)s.") % counts
    return _("The figures describe only the %(judged)s chosen items of %(items)s, not the batch.") % counts


def write_caveats(assessment: Assessment) -> list[str]:
    batch, run, report = assessment.batch, assessment.run, assessment.report
    if run is None or not report.judged:
        return []
    caveats = [*_describe_period(batch), *_describe_run(run, report), *_describe_labels(report)]
    if report.borrowed:
        caveats.append(_describe_loan(report.borrowed))
    if pooling := explain_pooling(assessment.criterion):
        caveats.append(pooling)
    if kept := report.stability.kept_in_order:
        text = ngettext(
            "%(count)s question kept its order, because an option such as “all of the above” refers to the others.",
            "%(count)s questions kept their order, because an option such as “all of the above” refers to the others.",
            kept,
        )
        caveats.append(text % {"count": kept})
    if batch.skipped:
        text = ngettext(
            "%(count)s row of the file was skipped.", "%(count)s rows of the file were skipped.", batch.skipped
        )
        caveats.append(text % {"count": batch.skipped})
    return caveats


def _describe_period(batch: Batch) -> Iterator[str]:
    if batch.is_open_period:
        yield _("The period is still open, so the figures are about its rows so far.")
    if batch.late:
        yield _("Rows that came late, and are from an earlier period: %(count)s.") % {"count": f"{batch.late:,}"}


def _describe_run(run: Run, report: Report) -> Iterator[str]:
    if run.judge.simulated:
        yield _("The judge is simulated: no model gave these verdicts.")
    if coverage := describe_coverage(run, report):
        yield coverage
    if report.free_ties:
        yield _(
            "Pairs of equal answers that count as ties without a label or a call: %(count)s. "
            "They are in the rates, and not in q1, q0 or the agreement."
        ) % {"count": f"{report.free_ties:,}"}
    if run.differs_from_review:
        yield _(
            "The judge got other guidelines, context or thinking than reviewers get now. "
            "Start a new run to compare like with like."
        )
    if not report.has_verdicts:
        yield _("No item has a verdict, so the judge has no figures. The run's page shows the errors.")
    elif report.failed and (note := run.criterion.spec.failures_note):
        yield note % {"count": report.failed}


def _describe_labels(report: Report) -> Iterator[str]:
    labels = report.labels
    if labels.simulated:
        yield _("Labels that are simulated, and came from no person: %(count)s.") % {"count": labels.simulated}
    if labels.picked:
        yield _(
            "Labels that were picked by someone, carried over, or drawn for a comparison or another criterion: "
            "%(count)s. They settle their items, but stay out of the estimate until the draw reaches them. If you "
            "chose them at random from this whole batch, import them as a random sample."
        ) % {"count": labels.picked}
    if labels.studied:
        yield _(
            "Labels that this judge's prompt was written from: %(count)s. They count in the corrected figure, but "
            "not in how well the judge agrees with people."
        ) % {"count": labels.studied}
    if labels.disputed:
        yield _(
            "Items on which reviewers disagree: %(count)s. Until adjudicated, each counts as the mean of its votes."
        ) % {"count": labels.disputed}
    if labels.overruled:
        yield _("Gold labels on which an adjudicator overruled the votes: %(count)s.") % {"count": labels.overruled}
    if labels.unsure:
        yield _("Items labelled “cannot tell”: %(count)s.") % {"count": labels.unsure}
    if labels.skipped:
        yield describe_skipped(labels.skipped)
    if labels.widened:
        yield _("Because so many could not be told, the interval is widened to hold whatever they are.")
    if labels.pooled:
        yield _(
            "A random sample was labelled before the first verdicts, which could have been fitted to it. So the queue "
            "draws from all items alike, conflicts included, and a judge helps only with labels that came after it."
        )


def _describe_loan(loan: Borrowed) -> str:
    parts = {
        "source": f"{loan.batch} / {loan.category}" if loan.category else loan.batch,
        "least": count_check_labels(loan.periods),
    }
    if loan.rate:
        parts["rate"] = write_estimate(loan.rate)
    sentences = {
        "unchecked": _(
            "The calibration borrowed from “%(source)s” gives %(rate)s. It assumes that the judge errs here as it did "
            "there, and is unchecked until this batch has %(least)s labels."
        ),
        "checked": _("The calibration borrowed from “%(source)s” gave %(rate)s, and passed its spot check."),
        "withdrawn": _("The calibration borrowed from “%(source)s” failed its spot check, so its rate is withdrawn."),
        "refused": _(
            "The calibration borrowed from “%(source)s” gives no rate: there the judge was not clearly better than "
            "chance, or no true rate could explain what it says here."
        ),
    }
    simulated = " " + _("It rests on simulated labels.") if loan.simulated else ""
    return sentences[loan.state] % parts + simulated


def explain_no_rate(report: Report, criterion: Criterion) -> str:
    spec = criterion.spec
    if spec.no_rate_note and (report.agreement or not report.gaps):
        return str(spec.no_rate_note)
    if report.rates.corrected:
        return ""
    if not report.labels.counted:
        return _("There is no %(figures)s until people label some items from the review queue.") % {
            "figures": spec.needs_labels
        }
    gaps = ", ".join(
        _("“%(outcome)s” (%(share)s of the items)")
        % {"outcome": spec.name_stratum(name, criterion.batch), "share": write_number(share)}
        for name, share in report.gaps.items()
    )
    return _(
        "There is no %(figures)s yet, because no label covers these outcomes: %(gaps)s. "
        "Label the audit in the review queue, which draws from each of them."
    ) % {"gaps": gaps, "figures": spec.needs_labels}


def explain_no_accuracy(report: Report) -> str:
    rates = report.rates
    if (
        rates.corrected is None
        or rates.skill
        or report.grading
        or report.equal == report.judged
        or not report.has_verdicts
    ):
        return ""
    if report.labels.studied:
        return _("Too few labels are left for q1 and q0 without those that the prompt was written from.")
    if rates.q1 is None:
        return _("There is no q1 yet, because people have not labelled any item a win or a pass.")
    return _("There is no q0 yet, because people have not labelled any item a loss or a fail.")


def explain_no_stability(report: Report, criterion: Criterion) -> str:
    stability = report.stability
    if criterion.spec.sizes[-1] == 1:
        if stability.consistency:
            return _("A single answer has no position, so there is no position bias.")
        return _("A single answer that is judged once has no consistency and no position bias.")
    if report.failed + report.skipped == report.judged:
        return _("No item has a verdict, so there is no consistency and no position bias.")
    if stability.consistency is None and stability.position_bias is None:
        return _("Each item was shown in one order only, so there is no consistency and no position bias.")
    if stability.consistency is None:
        return _("Each item was shown in one order only, so there is no consistency.")
    if stability.position_bias is None:
        return _("Every verdict was a tie, so there is no position bias.")
    return ""
