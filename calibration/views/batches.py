"""The dashboard, and a batch's result."""

from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from calibration.alerts.lifecycle import list_alerts
from calibration.display.charts import chart_narrowing, fit_estimates
from calibration.models import Alert, Watch
from calibration.reports.borrowing import list_lenders
from calibration.reports.drift_checks import can_watch, list_checks
from calibration.reports.figures.rates import Cell
from calibration.reports.predictors import is_adjusted
from calibration.results import advice, notes
from calibration.results.assessment import Assessment, assess
from calibration.results.headline import borrowed_rate, write_headline
from judging.access import VIEW, may_view
from judging.batches.lookups import find_run, ready_batches
from judging.batches.scope import Scope, read_scope
from judging.kinds.values import CONFLICT, FAILED, TIE
from reviews.queue.status import Status, read_status

_BATCHES_A_PAGE = 15
_ALERTS_SHOWN = 5


@dataclass(frozen=True)
class Overview:
    scope: Scope
    assessment: Assessment
    headline: str
    coverage: str
    status: Status


def dashboard(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm(VIEW):
        return redirect("queues")
    page = Paginator(ready_batches().prefetch_related("criteria"), _BATCHES_A_PAGE).get_page(request.GET.get("page"))
    rows = []
    for criterion in (criterion for batch in page for criterion in batch.criteria.all()):
        found = assess(criterion, find_run(criterion))
        scope = Scope(found.batch, criterion, found.run)
        coverage = notes.describe_coverage(found.run, found.report) if found.run else ""
        rows.append(Overview(scope, found, write_headline(found), coverage, _read_queue(found)))
    alerts = list_alerts().filter(state=Alert.State.OPEN)
    context = {"page": page, "rows": rows, "alerts": alerts[:_ALERTS_SHOWN], "alert_count": alerts.count()}
    return render(request, "calibration/dashboard.html", context)


def _read_queue(assessment: Assessment) -> Status:
    # Reading the status joins new outcomes to the sample, which for a large run is a worker's job.
    return read_status(assessment.criterion) if assessment.current or assessment.report.judged else Status(0)


@may_view
def batch(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    found = assess(scope.criterion, scope.run)
    step = advice.choose_step(found, _read_queue(found))
    version = blake2b(repr((found, step)).encode(), digest_size=8).hexdigest()
    if request.GET.get("seen") == version:
        return HttpResponse(status=204)

    report, run = found.report, scope.run
    alerts = {(alert.kind, alert.topic): alert for alert in run.alerts.all()} if run else {}
    context = {
        "scope": scope,
        "version": version,
        "signed": fit_estimates([report.stability.position_bias], 0.1, -0.2, 0.2),
        "categories": list(report.categories.items()),
        "assessment": found,
        "report": report,
        "headline": write_headline(found),
        "caveats": notes.write_caveats(found),
        "step": step,
        "may_step": request.user.has_perm(step.permission),
        "findings": [(finding, alerts.get((finding.kind, finding.topic))) for finding in found.findings],
        "no_stability": notes.explain_no_stability(report, scope.criterion),
    }
    if report.plan:
        context |= _describe_calibration(found)
    return render(request, "calibration/batch.html", context)


def _describe_calibration(found: Assessment) -> dict[str, Any]:
    run, report, rates = found.run, found.report, found.report.rates
    assert run and report.plan
    borrowed = borrowed_rate(report)
    reachable = sum(target.more is not None for target in report.plan.targets)
    return {
        "targets": report.plan.targets[: reachable + 1],
        "borrowed": borrowed,
        "scale": fit_estimates([rates.corrected, rates.judged, report.labels_alone, borrowed], 0.05, 0.5),
        "no_accuracy": notes.explain_no_rate(report, found.criterion) or notes.explain_no_accuracy(report),
        "confusion": _lay_out_confusion(found),
        "narrowing": chart_narrowing(report.plan.past, report.plan.future) if report.plan.past else None,
        "saving": advice.write_saving(report.plan.saved),
        "advice": advice.write_advice(found),
        "lenders": [] if report.calibrated else list_lenders(run)[:20],
        "adjusted": is_adjusted(found.criterion),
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
