"""A batch's result."""

from hashlib import blake2b
from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from calibration.alerts.findings import Finding, read_finding
from calibration.alerts.lifecycle import list_judges_alerts
from calibration.display.charts import chart_calibration, chart_narrowing, fit_estimates, whole_scale
from calibration.goals.sentences import describe_goal
from calibration.goals.settling import find_goal
from calibration.models import Alert, Watch
from calibration.reports.borrowing import list_lenders
from calibration.reports.drift_checks import can_watch, list_checks
from calibration.reports.figures.rates import Cell
from calibration.reports.model_rates import has_model_rates
from calibration.results import advice, notes
from calibration.results.assessment import Assessment, assess
from calibration.results.headline import borrowed_rate, write_headline
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.kinds.values import CONFLICT, FAILED, TIE
from judging.models import Run
from reviews.queue.status import Status, read_status


def _read_queue(assessment: Assessment) -> Status:
    # Reading the status joins new outcomes to the sample, which for a large run is a worker's job.
    return read_status(assessment.criterion) if assessment.current or assessment.report.judged else Status(0)


@may_view
def batch(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    found = assess(scope.criterion, scope.run)
    step = advice.choose_step(found, _read_queue(found))
    goal = find_goal(scope.criterion)
    goal_text, alerts = describe_goal(goal) if goal else "", _pair_with_alerts(found)
    version = blake2b(
        repr((found, step, goal_text, [alert and alert.state for *_shown, alert in alerts])).encode(), digest_size=8
    ).hexdigest()
    if request.GET.get("seen") == version:
        return HttpResponse(status=204)

    report = found.report
    context = {
        "scope": scope,
        "spec": scope.criterion.spec,
        "version": version,
        "signed": fit_estimates([report.stability.position_bias], 0.1, -0.2, 0.2),
        "categories": list(report.categories.items()),
        "assessment": found,
        "report": report,
        "headline": write_headline(found),
        "caveats": notes.write_caveats(found),
        "step": step,
        "may_step": request.user.has_perm(step.permission),
        "findings": alerts,
        "goal": goal,
        "goal_text": goal_text,
        "goal_models": scope.batch.model_names if has_model_rates(scope.batch, scope.criterion.spec) else [],
        "no_stability": notes.explain_no_stability(report, scope.criterion),
    }
    if report.plan:
        context |= _describe_calibration(found)
    return render(request, "calibration/batch.html", context)


def _pair_with_alerts(found: Assessment) -> list[tuple[Run, Finding, Alert | None]]:
    """The run's problems, then the judge's alerts that rest on another run and that this one could not rule out."""
    if (run := found.run) is None:
        return []
    stored = {read_finding(each).problem: each for each in list_judges_alerts(run).filter(resolved_at=None)}
    own = [(run, finding, stored.pop(finding.problem, None)) for finding in found.problems]
    others = [each for each in stored.values() if each.run != run and each.run.criterion_id == run.criterion_id]
    return [*own, *((each.run, read_finding(each), each) for each in others)]


def _describe_calibration(found: Assessment) -> dict[str, Any]:
    run, report, rates, spec = found.run, found.report, found.report.rates, found.criterion.spec
    plan = report.model_plan or report.plan
    assert run and plan
    borrowed = borrowed_rate(report)
    reachable = sum(target.fewest is not None for target in plan.targets)
    levels = report.grading.levels if report.grading else []
    points = [
        (each.judge_mean, each.corrected_mean) for each in levels if each.judge_mean is not None and each.corrected_mean
    ]
    return {
        "plan": plan,
        "targets": plan.targets[: reachable + 1],
        "borrowed": borrowed,
        "scale": fit_estimates(
            [rates.corrected, rates.judged, report.unadjusted, report.labels_alone, borrowed],
            0.05 * spec.length,
            spec.middle,
        ),
        "no_accuracy": notes.explain_no_rate(report, found.criterion) or notes.explain_no_accuracy(report),
        "confusion": _lay_out_confusion(found),
        "calibration": chart_calibration(points, whole_scale(spec)) if points else None,
        "levels": [(spec.name_choice(str(each.level), 1), each) for each in levels],
        "narrowing": chart_narrowing(plan.past, plan.future, spec) if plan.past else None,
        "saving": advice.write_saving(plan.saved),
        "advice": advice.write_advice(found),
        "lenders": [] if report.calibrated else list_lenders(run)[:20],
        "can_watch": can_watch(run),
        "watch": Watch.objects.filter(run=run).first(),
        "checks": list(islice(list_checks(run), 5)),
    }


def _lay_out_confusion(found: Assessment) -> dict[str, Any]:
    spec, cells = found.criterion.spec, {(cell.outcome, cell.label): cell for cell in found.report.confusion}
    names = {score: spec.name_stratum(value, found.batch) for value, score in spec.scores.items() if value != TIE}
    labels = sorted({*names, *(label for _outcome, label in cells)}, reverse=True)
    rows = [
        (spec.name_stratum(outcome, found.batch), [cells.get((outcome, at), Cell(outcome, at, 0, 0)) for at in labels])
        for outcome in (*spec.scores, CONFLICT, FAILED)
        if outcome in found.report.outcomes
    ]
    return {"columns": [names.get(label, _("tie or disputed")) for label in labels], "rows": rows} if cells else {}
