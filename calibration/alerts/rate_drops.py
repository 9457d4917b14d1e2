"""Noticing that a batch's result has fallen below those before it in its series."""

from collections.abc import Iterator, Sequence

from calibration.alerts.findings import AlertKind, Finding
from calibration.display.formatting import spell_estimate, write_number
from calibration.models import Alert, Severity
from calibration.reports.building import MIN_EVIDENCE, Report, speaks_for_batch
from calibration.reports.frames import in_units
from calibration.reports.predecessors import Predecessor, list_predecessors
from calibration.stats.estimates import Estimate, share_interval
from calibration.stats.rate_drops import (
    Fall,
    Level,
    find_period_fall,
    find_version_fall,
    hold_against_people,
    subtract_earlier,
)
from judging.kinds import KindSpec
from judging.models import Batch, Run
from judging.runs.engine.states import attended_runs

_Earlier = tuple[Predecessor, Level]


def read_level(run: Run, report: Report) -> Level | None:
    """None until the figure is final: each further look would be another chance of a false alarm."""
    is_final = run.criterion.batch.is_over and not run.has_work and speaks_for_batch(run, report.passed_over)
    return report.level if is_final and report.judged - report.failed >= MIN_EVIDENCE else None


def find_rate_drop(run: Run, report: Report, *, wait: bool = False) -> Iterator[Finding]:
    batch, spec = run.criterion.batch, run.criterion.spec
    if not (batch.series_id and (level := read_level(run, report))):
        return
    predecessors = list_predecessors(run, wait=wait)
    if attended_runs().filter(pk__in=[each.run.pk for each in predecessors if each.run.has_work]).exists():
        return
    earlier = [
        (each, theirs)
        for each in predecessors
        if (theirs := read_level(*each)) and _is_same_side(batch, each.run.criterion.batch)
    ]
    if not (fall := _find_fall(batch, level, earlier)):
        return
    judged = in_units(share_interval(level.value, level.size), spec)
    assert judged
    evidence = spell_estimate(judged, spec.style) | {
        "before": write_number(spec.in_units(fall.before), spec.style),
        "baseline": earlier[0][0].run.criterion.batch.name,
    }
    topic = ""
    if change := _ask_people(report, [each for each, _level in earlier[: fall.count]]):
        topic = hold_against_people(change, (level.value - fall.before) * spec.length)
        evidence |= _spell_change(change, spec)
    severity = Severity.CRITICAL if topic == "confirmed" else Severity.WARNING
    repeats = batch.is_period and _is_announced(batch, level, earlier, fall, severity)
    yield Finding(AlertKind.RATE_DROP, severity, evidence, topic, repeats=repeats)


def _is_announced(batch: Batch, level: Level, earlier: Sequence[_Earlier], fall: Fall, severity: str) -> bool:
    """An earlier period has the alert, none since has come halfway back, and this one is no worse than those."""
    criteria = [each.run.criterion_id for each, _level in earlier]
    alerts = Alert.objects.filter(kind=AlertKind.RATE_DROP, resolved_at=None, run__judge=earlier[0][0].run.judge_id)
    raised = dict(alerts.filter(run__criterion__in=criteria).values_list("run__criterion", "severity"))
    for count, (each, fallen) in enumerate(earlier, 1):
        if raised.get(each.run.criterion_id) in (severity, Severity.CRITICAL):
            since, halfway = earlier[:count], (fall.before + fallen.value) / 2
            return all(theirs.value < halfway for _each, theirs in since) and not _find_fall(batch, level, since)
    return False


def _is_same_side(batch: Batch, other: Batch) -> bool:
    """A pair's rate is its subject's, whose place another model may have taken. With several, it is nobody's."""
    if not batch.spec.has_sides or not (batch.model_names or other.model_names):
        return True
    has_changed_sides = other.subject != batch.subject and other.subject in batch.model_names
    return bool(batch.subject and other.subject) and not has_changed_sides


def _find_fall(batch: Batch, level: Level, earlier: Sequence[_Earlier]) -> Fall | None:
    levels = [theirs for _each, theirs in earlier]
    if not batch.is_period:
        return find_version_fall(level, levels)
    days = [batch.starts_on, *(each.run.criterion.batch.starts_on for each, _level in earlier)]
    return find_period_fall(level, levels, [day.weekday() for day in days if day])


def _ask_people(report: Report, earlier: Sequence[Predecessor]) -> Estimate | None:
    """By each batch's own labels. A borrowed calibration would only repeat what the judge says."""
    labelled = [(rates.corrected, rates.labels) for each in earlier if (rates := each.report.rates).corrected]
    weights = [labels for _rate, labels in labelled]
    if not (report.rates.corrected and report.rates.labels and sum(weights)):
        return None
    return subtract_earlier(report.rates.corrected, [rate for rate, _labels in labelled if rate], weights)


def _spell_change(change: Estimate, spec: KindSpec) -> dict[str, str]:
    """In points, of a rate or of the scale."""
    decimals = 0 if spec.points > 1 else 2
    parts = {"change": change.value, "least": change.low, "most": change.high}
    return {name: f"{part * spec.points:+z.{decimals}f}".replace("-", "−") for name, part in parts.items()}
