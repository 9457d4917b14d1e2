"""Alerts: findings that are kept, so that they can be acknowledged, go out once and resolve themselves."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from calibration.alerts.findings import AlertKind, Finding
from calibration.models import Alert, DriftCheck, Severity
from judging.batches.lookups import evaluations
from judging.models import Run
from judging.signals import log_change


def list_alerts() -> QuerySet[Alert]:
    alerts = Alert.objects.filter(run__criterion__batch__ready=True)
    return alerts.select_related("run__judge", "run__criterion__batch", "acknowledged_by")


def sync_alerts(run: Run, findings: list[Finding]) -> None:
    """Make the run's alerts match what is found now. Writes nothing when they already do."""
    stored = {(alert.kind, alert.topic): alert for alert in run.alerts.all()}
    for finding in _keep_news(run, findings):
        alert = stored.pop((finding.kind, finding.topic), None)
        facts = {"severity": finding.severity, "evidence": finding.evidence}
        if alert is None:
            Alert.objects.get_or_create(run=run, kind=finding.kind, topic=finding.topic, defaults=facts)
        elif alert.state == Alert.State.RESOLVED or (alert.severity, finding.severity) == tuple(Severity):
            # It has come back or grown worse, so an earlier acknowledgement no longer covers it.
            reopened = {"state": Alert.State.OPEN, "acknowledged_by": None, "resolved_at": None}
            Alert.objects.filter(pk=alert.pk).update(**facts, **reopened)
        elif (alert.severity, alert.evidence) != (finding.severity, finding.evidence):
            Alert.objects.filter(pk=alert.pk).update(**facts)
    if gone := [alert.pk for alert in stored.values() if alert.state != Alert.State.RESOLVED]:
        Alert.objects.filter(pk__in=gone).update(state=Alert.State.RESOLVED, resolved_at=timezone.now())


def acknowledge_alert(alert: Alert, user: AbstractBaseUser) -> None:
    still_open = Alert.objects.filter(pk=alert.pk, state=Alert.State.OPEN)
    if still_open.update(state=Alert.State.ACKNOWLEDGED, acknowledged_by=user.pk):
        log_change(gettext_noop("Acknowledged an alert"), alert)


def _keep_news(run: Run, findings: list[Finding]) -> list[Finding]:
    """Once a judge has been tried again on the same question, only a still later drift check of this run is news."""
    later = evaluations(run.criterion).filter(judge__name=run.judge.name, pk__gt=run.pk, concluded__gte=run.concluded)
    newest = later.first()
    if newest is None:
        return findings
    checked = DriftCheck.objects.filter(watch__run=run, run__gt=newest.pk).exists()
    return [finding for finding in findings if checked and finding.kind == AlertKind.DRIFT]
