"""Judges side by side, and one judge over time."""

from collections import defaultdict
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _

from calibration.alerts.findings import PROBE_ALERTS, TRAIT_ALERTS, AlertKind
from calibration.analysis.comparison import compare_runs
from calibration.display.charts import BandChart, chart_history
from calibration.reports.building import Report
from calibration.reports.cache import read_report
from calibration.reports.frames import HEAD
from calibration.results.assessment import Assessment, assess
from calibration.results.probes import read_probes
from calibration.stats.estimates import Estimate
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.models import Judge, Run

_RUNS_SHOWN = 40


@may_view
def comparison(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "comparison")
    contenders = compare_runs(scope.run) if scope.run else []
    assessed = [assess(scope.criterion, each.run) for each in contenders]
    context = {
        "scope": scope,
        "contenders": contenders,
        "graded": [found for found in assessed if found.report.grading],
        "ablations": [contender for contender in contenders if contender.ablation],
        "biases": _lay_out_biases(assessed),
        "probes": read_probes(scope.criterion.runs.exclude(judge__in=[each.run.judge_id for each in contenders])),
        "head": HEAD if scope.run and scope.run.concluded > HEAD else None,
    }
    return render(request, "calibration/comparison.html", context)


def _lay_out_biases(runs: list[Assessment]) -> list[tuple[AlertKind, list[tuple[Estimate | None, str]]]]:
    """A row for each bias that some run measures, with each run's figure and the severity of its finding."""
    rows = defaultdict(list)
    for found in runs:
        report, severities = found.report, {finding.kind: finding.severity for finding in found.findings}
        figures = {AlertKind.POSITION_BIAS: report.stability.position_bias}
        figures |= {
            kind: bias.excess if (bias := report.biases.get(name)) else None for name, kind in TRAIT_ALERTS.items()
        }
        figures |= {
            kind: probe.shift if (probe := report.probes.get(name)) else None for name, kind in PROBE_ALERTS.items()
        }
        for kind, figure in figures.items():
            rows[kind].append((figure, severities.get(kind, "")))
    return [(kind, cells) for kind, cells in rows.items() if any(figure for figure, _severity in cells)]


@may_view
def judge_history(request: HttpRequest, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(Judge, pk=judge_id)
    runs = Run.objects.filter(
        judge__name=judge.name, purpose=Run.Purpose.EVALUATION, concluded__gt=0, criterion__batch__ready=True
    )
    readings = (
        (run, read_report(run).report) for run in runs.select_related("judge", "criterion__batch")[:_RUNS_SHOWN]
    )
    rows = [(run, report) for run, report in readings if report]
    topics = defaultdict(list)
    for run, report in rows:
        topics[run.criterion.topic].append((run, report))
    charts = [
        (f"{title} · {topic}" if len(topics) > 1 else title, chart)
        for topic, own in topics.items()
        for title, chart in _chart_figures(own)
    ]
    return render(request, "calibration/history.html", {"judge": judge, "rows": rows, "charts": charts})


def _chart_figures(rows: list[tuple[Run, Report]]) -> Iterator[tuple[str, BandChart]]:
    for title, style, figures in (
        (_("Consistency"), "percent", [report.stability.consistency for _run, report in rows]),
        (_("Position bias"), "signed", [report.stability.position_bias for _run, report in rows]),
        (_("Sensitivity, q1"), "percent", [report.rates.q1 for _run, report in rows]),
        (_("Specificity, q0"), "percent", [report.rates.q0 for _run, report in rows]),
        (
            _("Correlation with people"),
            "plain",
            [report.grading.correlation if report.grading else None for _run, report in rows],
        ),
    ):
        dates = (str(timezone.localdate(run.created_at)) for run, _report in rows)
        points = [(date, figure) for date, figure in zip(dates, figures, strict=True) if figure]
        if len(points) > 1:
            yield title, chart_history(points[::-1], style)
