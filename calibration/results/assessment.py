"""A criterion's result as pages, commands and the API all get it: the report, with what is wrong."""

from dataclasses import dataclass

from calibration.alerts.drift import find_drift
from calibration.alerts.findings import AlertKind, Finding, find_faults
from calibration.alerts.lifecycle import sync_alerts
from calibration.models import DriftCheck
from calibration.reports.borrowing import borrow_if_alike
from calibration.reports.building import Report, count_labels
from calibration.reports.cache import read_report
from judging.batches.lookups import evaluations
from judging.models import Batch, Criterion, Run
from reviews.models import Sample


@dataclass(frozen=True)
class Assessment:
    criterion: Criterion
    run: Run | None
    report: Report
    findings: list[Finding]
    current: bool = True  # False while a worker brings a large run's report up to date

    @property
    def batch(self) -> Batch:
        return self.criterion.batch


def assess(criterion: Criterion, run: Run | None, *, wait: bool = False) -> Assessment:
    """Report on the run, and bring its alerts up to date. With `wait`, the figures are current at any size."""
    if run is None:
        return Assessment(
            criterion, None, Report(labels=count_labels(Sample.objects.filter(criterion=criterion).first())), []
        )
    reading = read_report(run, wait=wait)
    if reading.report and borrow_if_alike(run, reading.report):
        reading = read_report(run, wait=wait)
    if reading.report is None:
        return Assessment(criterion, run, Report(), [], current=False)
    findings = [*find_faults(reading.report, criterion.spec), *find_drift(run, reading.report)]
    findings.sort(key=lambda finding: finding.severity)
    sync_alerts(run, _keep_news(run, findings))
    return Assessment(criterion, run, reading.report, findings, reading.current)


def _keep_news(run: Run, findings: list[Finding]) -> list[Finding]:
    """Once a judge has been tried again on the same question, only a still later drift check of this run is news."""
    later = evaluations(run.criterion).filter(judge__name=run.judge.name, pk__gt=run.pk, concluded__gte=run.concluded)
    newest = later.first()
    if newest is None:
        return findings
    checked = DriftCheck.objects.filter(watch__run=run, run__gt=newest.pk).exists()
    return [finding for finding in findings if checked and finding.kind == AlertKind.DRIFT]
