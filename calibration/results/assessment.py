"""A criterion's result as pages, commands and the API all get it: the report, with what is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibration.alerts.drift import find_drift
from calibration.alerts.faults import find_faults
from calibration.alerts.findings import Finding, group_findings
from calibration.alerts.lifecycle import list_judges_alerts
from calibration.alerts.rate_drops import find_rate_drop
from calibration.models import Alert
from calibration.reports.building import Report, count_labels
from calibration.reports.cache import read_report, read_stored_reports
from judging.batches.lookups import find_run
from judging.batches.scope import Scope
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

    @property
    def is_simulated(self) -> bool:
        return bool((self.run and self.run.judge.simulated) or self.report.labels.simulated)

    @property
    def problems(self) -> list[Finding]:
        return group_findings(self.findings)


def assess(criterion: Criterion, run: Run | None, *, wait: bool = False, falls: bool = True) -> Assessment:
    """Report on the run. This stores nothing but a cache. With `wait`, the figures are current at any size.

    Without `falls`, the batches before it are not read, and there is no `rate_drop`.
    """
    if run is None:
        return Assessment(
            criterion, None, Report(labels=count_labels(Sample.objects.filter(criterion=criterion).first())), []
        )
    reading = read_report(run, wait=wait)
    if reading.report is None:
        return Assessment(criterion, run, Report(), [], current=False)
    raised = set(list_judges_alerts(run).exclude(state=Alert.State.RESOLVED).values_list("kind", flat=True))
    findings = [*find_faults(reading.report, criterion.spec, raised), *find_drift(run, reading.report)]
    findings += find_rate_drop(run, reading.report, wait=wait) if falls else []
    findings.sort(key=lambda finding: finding.severity)
    return Assessment(criterion, run, reading.report, findings, reading.current)


def assess_stored(scopes: Sequence[Scope], *, outline: bool = False) -> list[Assessment]:
    """The reports as a worker or a page last left them, without their findings."""
    readings = read_stored_reports([scope.run for scope in scopes if scope.run], outline=outline)
    found = []
    for scope in scopes:
        reading = readings[scope.run.pk] if scope.run and scope.run.concluded else None
        report = reading.report if reading else None
        found.append(Assessment(scope.criterion, scope.run, report or Report(), [], not reading or reading.current))
    return found


def assess_criteria(batch: Batch, judge: str | None = None, *, wait: bool = False) -> list[Assessment]:
    """Each current criterion's result, from that judge's runs if one is named."""
    return [assess(each, find_run(each, judge), wait=wait) for each in batch.criteria.filter(archived=False)]
