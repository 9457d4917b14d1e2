"""A criterion's result as pages, commands and the API all get it: the report, with what is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from calibration.alerts.drift import find_drift
from calibration.alerts.faults import find_faults
from calibration.alerts.findings import Finding, group_findings
from calibration.alerts.lifecycle import list_judges_alerts
from calibration.alerts.rate_drops import find_rate_drop
from calibration.models import Alert
from calibration.reports.building import Report, count_labels
from calibration.reports.cache import read_report, read_stored_reports
from calibration.reports.figures.probes import measure_probe
from calibration.reports.probe_runs import choose_probes
from judging.batches.lookups import find_run
from judging.batches.scope import Scope
from judging.models import Batch, Criterion, Judge, Run
from reviews.models import Sample


@dataclass(frozen=True)
class Assessment:
    criterion: Criterion
    run: Run | None
    report: Report
    findings: list[Finding]
    current: bool = True  # False while a worker brings a large run's report up to date
    probed: Judge | None = None  # with no run, the judge whose probes the report has

    @property
    def batch(self) -> Batch:
        return self.criterion.batch

    @property
    def judge(self) -> Judge | None:
        return self.run.judge if self.run else self.probed

    @property
    def is_simulated(self) -> bool:
        return bool((self.judge and self.judge.simulated) or self.report.labels.simulated)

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
    findings = [*find_faults(reading.report, criterion.spec, _list_raised(run)), *find_drift(run, reading.report)]
    findings += find_rate_drop(run, reading.report, wait=wait) if falls else []
    findings.sort(key=lambda finding: finding.severity)
    return Assessment(criterion, run, reading.report, findings, reading.current)


def _list_raised(run: Run) -> set[str]:
    return set(list_judges_alerts(run).exclude(state=Alert.State.RESOLVED).values_list("kind", flat=True))


def assess_probes(probes: Sequence[Run]) -> Assessment:
    """One judge's probes of one criterion, by themselves."""
    criterion, report = probes[0].criterion, Report(probes={probe.strategy: measure_probe(probe) for probe in probes})
    findings = find_faults(report, criterion.spec, _list_raised(probes[0]))
    return Assessment(criterion, None, report, findings, probed=probes[0].judge)


def assess_judge(criterion: Criterion, name: str | None = None, *, wait: bool = False) -> Assessment:
    """Report on the usual run, or on one of that judge's. With nothing but probes, on the version probed last."""
    runs = criterion.runs.filter(judge__name=name) if name else criterion.runs.all()
    if runs.filter(purpose=Run.Purpose.EVALUATION).exists() or not (probes := choose_probes(runs)):
        return assess(criterion, find_run(criterion, name), wait=wait)
    found = assess_probes([probe for probe in probes if probe.judge == probes[-1].judge])
    return replace(found, report=replace(found.report, labels=assess(criterion, None).report.labels))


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
    return [assess_judge(each, judge, wait=wait) for each in batch.criteria.filter(archived=False)]
