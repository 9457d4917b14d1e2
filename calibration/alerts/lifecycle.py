"""Alerts: findings that are kept, so that they can be acknowledged, go out once and resolve themselves."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from calibration.alerts.findings import AlertKind, Finding, group_findings, read_finding
from calibration.models import Alert, DriftCheck, Severity
from judging.batches.lookups import FAILURE_LIMIT, not_archived
from judging.models import Run
from judging.signals import log_change

Shown = dict[str, tuple[Run, Finding]]  # by problem


class Trial(NamedTuple):
    """What one run shows, and the kinds of alert that it could have shown."""

    run: Run
    findings: list[Finding]
    tested: set[str]
    verdicts: int  # items that did not fail


def list_alerts() -> QuerySet[Alert]:
    alerts = Alert.objects.filter(run__criterion__batch__ready=True)
    return alerts.select_related("run__judge", "run__criterion__batch", "acknowledged_by")


def list_current_alerts() -> QuerySet[Alert]:
    return list_alerts().filter(not_archived("run__criterion__"))


def list_judges_alerts(run: Run) -> QuerySet[Alert]:
    """Those of every run and version of its judge, on its criterion. A stream's periods share all but their falls."""
    where, batch = Q(run__criterion=run.criterion_id), run.criterion.batch
    if batch.is_period:
        in_stream = Run.objects.filter(run.criterion.same_name_in_runs(), criterion__batch__series=batch.series_id)
        where |= Q(run__in=in_stream) & ~Q(kind=AlertKind.RATE_DROP)
    return list_alerts().filter(where, run__judge__name=run.judge.name)


def sync_alerts(trials: Sequence[Trial]) -> None:
    """Make one judge's alerts on one criterion match what its runs show, given oldest first. Each problem has one."""
    store_alerts(list_judges_alerts(trials[0].run), list_standing(trials))


@transaction.atomic
def store_alerts(existing: QuerySet[Alert], shown: Shown) -> None:
    """Those of `existing` whose problem is not shown are resolved."""
    stored: dict[str, list[Alert]] = defaultdict(list)
    for alert in existing.order_by("-pk"):
        stored[read_finding(alert).problem].append(alert)
    for problem, (run, finding) in shown.items():
        kept, *doubles = sorted(stored.pop(problem, []), key=lambda alert: bool(alert.resolved_at)) or [Alert()]
        for double in doubles:
            double.delete()
        _store(kept, run, finding)
    explained = {effect.problem for _run, finding in shown.values() for effect in finding.effects}
    for problem, alerts in stored.items():
        if unresolved := [alert.pk for alert in alerts if alert.state != Alert.State.RESOLVED]:
            rows = Alert.objects.filter(pk__in=unresolved)
            if problem in explained:
                rows.delete()  # It goes on as part of its cause's alert.
            else:
                rows.update(state=Alert.State.RESOLVED, resolved_at=timezone.now())


def acknowledge_alert(alert: Alert, user: AbstractBaseUser) -> None:
    still_open = Alert.objects.filter(pk=alert.pk, state=Alert.State.OPEN)
    if still_open.update(state=Alert.State.ACKNOWLEDGED, acknowledged_by=user.pk):
        log_change(gettext_noop("Acknowledged an alert"), alert)


def list_standing(trials: Sequence[Trial]) -> Shown:
    """A finding stands until a later run tests the same thing, on as many items and with about as many verdicts."""
    shown: Shown = {}
    for place, (run, findings, _tested, verdicts) in enumerate(trials):
        as_large = [trial for trial in trials[place + 1 :] if trial.run.concluded >= run.concluded]
        later = [trial for trial in as_large if trial.verdicts >= (1 - FAILURE_LIMIT) * verdicts]
        retested = {kind for trial in later for kind in trial.tested}
        if later and DriftCheck.objects.filter(watch__run=run, run__gt=later[-1].run.pk).exists():
            retested.discard(AlertKind.DRIFT)
        standing = group_findings(each for each in findings if each.kind not in retested)
        shown |= {each.problem: (run, each) for each in standing}
    return shown


def _store(alert: Alert, run: Run, finding: Finding) -> None:
    """Writes nothing when the alert says this already."""
    parts = ("kind", "topic", "severity", "evidence")
    facts: dict[str, Any] = {part: getattr(finding, part) for part in parts} | {"run_id": run.pk}
    facts["effects"] = [{part: getattr(effect, part) for part in parts} for effect in finding.effects]
    if alert.pk is None:
        Alert.objects.bulk_create([Alert(**facts)], ignore_conflicts=True)
        return
    if alert.state == Alert.State.RESOLVED or (alert.severity, finding.severity) == tuple(Severity):
        # It has come back or grown worse, so an earlier acknowledgement no longer covers it.
        facts |= {"state": Alert.State.OPEN, "acknowledged_by": None, "resolved_at": None}
    if alert.state == Alert.State.RESOLVED and alert.run_id != run.pk:
        facts |= {"posted": "", "mailed": "", "opened_at": timezone.now()}
    if any(getattr(alert, name) != fact for name, fact in facts.items()):
        Alert.objects.filter(pk=alert.pk).update(**facts)
