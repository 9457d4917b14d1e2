"""Noticing that a judge, or what it is given, is no longer what was calibrated."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from calibration.alerts.findings import AlertKind, Finding
from calibration.display.formatting import spell_estimate, write_number
from calibration.models import Severity
from calibration.reports.building import MIN_EVIDENCE, Report
from calibration.reports.cache import open_snapshot
from calibration.reports.drift_checks import find_last_check, last_measured
from calibration.stats.drift import mix_shift
from judging.models import Run

STALE_AFTER = timedelta(days=30)
# Checks recur, so one in twenty would cry wolf too often for a critical alert.
_CRITICAL_P = 0.01
_MIX_LIMIT = 0.15
# Every period of a stream has a spot check, and together with rate_drop they may cry wolf once in a hundred.
_PERIOD_LOAN_P = 0.002


def find_drift(run: Run, report: Report) -> Iterator[Finding]:
    check, earlier = find_last_check(run), _earlier_runs(run)
    served = {*report.served_models, *(check[1].served_models if check else [])}
    if served and (before := _first_report(earlier)):
        served.update(before[1].served_models if len(before[1].served_models) == 1 else [])
    if len(served) > 1:
        yield Finding(AlertKind.DRIFT, Severity.WARNING, {"models": ", ".join(sorted(served))}, "served")
    if check:
        for topic, p_value in check[1].p_values.items():
            severity = Severity.CRITICAL if p_value < _CRITICAL_P else Severity.WARNING
            yield Finding(
                AlertKind.DRIFT, severity, spell_estimate(check[1].changes[topic].difference, "signed"), topic
            )
    if (loan := report.borrowed) and loan.state == "withdrawn" and (not loan.periods or loan.p_value < _PERIOD_LOAN_P):
        yield Finding(AlertKind.DRIFT, Severity.CRITICAL, {"batch": loan.batch}, "loan")
    if run.criterion.batch.is_period:
        return  # Its mix changes by the day, and its calibration is renewed as the stream goes on.
    if not report.calibrated and report.judged >= MIN_EVIDENCE and report.rates.judged:
        yield from _find_mix_shifts(run, report, earlier)
    yield from _find_staleness(run, report, last_measured(run, check))


def _earlier_runs(run: Run) -> QuerySet[Run]:
    runs = Run.objects.filter(judge=run.judge_id, pk__lt=run.pk, criterion__batch__ready=True, snapshot__isnull=False)
    return runs.select_related("snapshot", "criterion__batch")


def _first_report(runs: QuerySet[Run]) -> tuple[Run, Report] | None:
    run = runs.first()
    report = run and open_snapshot(run.snapshot)
    return (run, report) if run and report else None


def _find_mix_shifts(run: Run, report: Report, earlier: QuerySet[Run]) -> Iterator[Finding]:
    """Until a batch has labels of its own, trust in its judge rests on the last batch that had some."""
    alike = earlier.filter(
        run.criterion.same_name_in_runs(),
        snapshot__calibrated=True,
        strategy=run.strategy,
        criterion__batch__kind=run.criterion.batch.kind,
    )
    if found := _first_report(alike.exclude(criterion=run.criterion_id)):
        other, theirs = found
        for topic, mixes in (
            ("categories", (theirs.category_sizes, report.category_sizes)),
            ("outcomes", (theirs.outcomes, report.outcomes)),
        ):
            shift = mix_shift(*mixes, (theirs.design_effects[topic], report.design_effects[topic]))
            if shift and shift.distance > _MIX_LIMIT and shift.p_value < _CRITICAL_P:
                evidence = {"batch": other.criterion.batch.name, "figure": write_number(shift.distance)}
                yield Finding(AlertKind.DRIFT, Severity.WARNING, evidence, topic)


def _find_staleness(run: Run, report: Report, measured: datetime) -> Iterator[Finding]:
    """A batch's own corrected rate never ages; what ages is the trust in the judge that rests on it."""
    if not report.calibrated:
        if not (report.borrowed and report.borrowed.rate):
            return
        measured = report.borrowed.measured_at
    if timezone.now() - measured <= STALE_AFTER:
        return
    newer = Run.objects.filter(judge__name=run.judge.name, pk__gt=run.pk, snapshot__calibrated=True)
    if not (report.calibrated and newer.exists()):
        yield Finding(AlertKind.STALE_CALIBRATION, Severity.WARNING, {"date": f"{timezone.localdate(measured)}"})
