"""What to do next with a batch, and whether its judge is earning its keep."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.display.formatting import write_number
from calibration.results.assessment import Assessment
from calibration.results.headline import borrowed_rate
from calibration.results.notes import explain_no_rate
from calibration.stats.borrowing import SPOT_CHECK_LABELS, WEAK_JUDGE_BELOW
from calibration.stats.budgets import calibration_budget_share, split_labels
from judging.access import MANAGE, REVIEW, VIEW
from judging.batches.scope import Scope
from judging.models import Run
from judging.runs.following import has_spent_period
from judging.series.inheritance import inherit_judging
from reviews.models import Sample
from reviews.queue.status import Status

_LENDING_WIDTH = 0.1
_EXAMPLE_BUDGET = 200


@dataclass(frozen=True)
class Step:
    text: str
    action: str
    url: str
    permission: str
    posts: bool = False


def choose_step(assessment: Assessment, status: Status) -> Step:
    batch, run, report = assessment.batch, assessment.run, assessment.report
    scope = Scope(batch, assessment.criterion, run)
    if run is None and not batch.is_period and (judge := inherit_judging(assessment.criterion).get("judge")):
        text = _("The series' judge is %(judge)s. It is asked only about the answers that have changed.")
        return Step(text % {"judge": judge}, _("Judge this version"), scope.url("run-series"), MANAGE, posts=True)
    if run is None:
        return Step(_("Choose a judge to go through the batch."), _("Start a run"), scope.url("run-new"), MANAGE)
    if batch.is_open_period and run.state == Run.State.RUNNING:
        text = _("Rows are judged as they come: %(done)s of %(total)s. Labelling begins when the period closes.")
        counts = {"done": f"{run.concluded:,}", "total": f"{run.total:,}"}
        return Step(text % counts, _("See the run"), reverse("run", args=[run.pk]), VIEW)
    if run.state in (Run.State.RUNNING, Run.State.PAUSED) and not has_spent_period(run):
        running = run.state == Run.State.RUNNING
        text = _("Judging: %(done)s of %(total)s items.") if running else _("Paused at %(done)s of %(total)s items.")
        counts = {"done": f"{run.concluded:,}", "total": f"{run.total:,}"}
        return Step(text % counts, _("See the run"), reverse("run", args=[run.pk]), VIEW)
    if not report.has_verdicts:
        return Step(_("Find out why the calls failed."), _("See the run"), reverse("run", args=[run.pk]), VIEW)
    if assessment.criterion.spec.exact_match:
        return Step(_("Every question has been marked."), _("Export the results"), scope.url("exports"), VIEW)
    return _choose_labelling_step(assessment, status, scope)


def _choose_labelling_step(assessment: Assessment, status: Status, scope: Scope) -> Step:
    report = assessment.report
    if status.goal == Sample.Goal.SETTLED and not status.disputed:
        return Step(
            _("The goal is settled, so no more labels are needed."), _("Export the results"), scope.url("exports"), VIEW
        )
    if status.goal == Sample.Goal.OPEN and status.waiting:
        text = _("Label items until the goal is settled.")
    elif borrowed_rate(report) and not assessment.batch.is_period:
        text = _("Check the borrowed calibration: label %(count)s more items.")
        text %= {"count": max(1, SPOT_CHECK_LABELS - report.labels.counted)}
    elif report.judged and not (report.agreement or report.rates.corrected):
        text = explain_no_rate(report, assessment.criterion)
    elif status.waiting:
        text = _("Items waiting for a label: %(count)s. Each one narrows the interval.") % {
            "count": f"{status.waiting:,}"
        }
    elif status.disputed:
        text = _("Items that wait for an adjudicator: %(count)s.") % {"count": status.disputed}
        return Step(text, _("See the labelling"), scope.url("labelling"), VIEW)
    else:
        return Step(_("The review queue is empty."), _("Export the results"), scope.url("exports"), VIEW)
    if not status.waiting:
        return Step(text, _("Enlarge the audit"), scope.url("labelling"), MANAGE)
    return Step(text, _("Start reviewing"), reverse("review", args=[assessment.criterion.pk]), REVIEW)


def write_saving(saved: int | None) -> str:
    if saved is None:
        return ""
    if saved > 0:
        return _(
            "The judge has saved about %(count)s labels: labels alone would need that many more for this width."
        ) % {"count": f"{saved:,}"}
    return _("The judge has saved no labels: a plain random sample of this size would give an interval as narrow.")


def write_advice(assessment: Assessment) -> list[str]:
    rates, advice = assessment.report.rates, []
    if rates.skill and rates.corrected and rates.judged and rates.q1 and rates.q0 and assessment.report.calibrated:
        if rates.skill.value <= WEAK_JUDGE_BELOW:
            advice.append(
                _("With q1 + q0 at or under 1.3, this judge adds little. Try the workbench, or rely on labels.")
            )
        elif not 0.2 <= rates.corrected.value <= 0.8:
            advice.append(_("With a rate outside 20% to 80%, labels alone do nearly as well as any judge."))
        else:
            advice.append(_("This judge is worth using: q1 + q0 is above 1.3 and the rate is between 20% and 80%."))
        if max(q.high - q.low for q in (rates.q1, rates.q0)) > _LENDING_WIDTH:
            m0, m1 = split_labels(_EXAMPLE_BUDGET, rates.judged.value, rates.q0.value, rates.q1.value)
            text = _(
                "Before lending this calibration, aim for intervals on q1 and q0 under 10 points wide. In a set built "
                "for that, 200 labels are best split into %(m1)s wins or passes and %(m0)s losses or fails."
            )
            advice.append(text % {"m1": m1, "m0": m0})
    if (grading := assessment.report.grading) and grading.correlation and assessment.report.calibrated:
        text = _(
            "The judge's scores explain about %(share)s of how people's vary, and save about that share of the labels."
        )
        advice.append(text % {"share": write_number(grading.correlation.value**2)})
    share = calibration_budget_share(len(assessment.batch.model_names))
    return [
        *advice,
        _("As a rule of thumb, spend %(share)s of this evaluation's budget on labels.")
        % {"share": write_number(share)},
        _("For subjective, specialist or compliance criteria, have people label everything."),
    ]
