"""Sending each alert out once, and once more if it turns critical."""

import json
import logging
from collections.abc import Callable
from html import escape
from http.client import HTTPException
from urllib.request import Request, urlopen

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F
from django.utils.translation import gettext as _

from calibration.alerts.findings import read_finding
from calibration.alerts.lifecycle import list_alerts
from calibration.models import Alert, Severity
from judging.batches.scope import Scope

logger = logging.getLogger(__name__)
_TIMEOUT = 10


def send_alerts() -> None:
    if settings.ALERT_WEBHOOK:
        _send_all("posted", _post)
    if settings.ALERT_EMAILS:
        _send_all("mailed", _mail)


def _send_all(column: str, send: Callable[[str, str], None]) -> None:
    due = list_alerts().filter(state=Alert.State.OPEN).exclude(**{column: F("severity")})
    for alert in due.exclude(**{column: Severity.CRITICAL}):
        before, row = getattr(alert, column), Alert.objects.filter(pk=alert.pk)
        if not row.filter(**{column: before}).update(**{column: alert.severity}):
            continue  # another worker has it
        try:
            send(*_compose(alert))
        except (OSError, HTTPException, ValueError) as error:
            row.update(**{column: before})
            # The error's own text may hold the webhook's address, which is a secret.
            logger.warning("An alert could not be %s (%s); it will be tried again.", column, type(error).__name__)
            return


def _compose(alert: Alert) -> tuple[str, str]:
    criterion, finding = alert.run.criterion, read_finding(alert)
    subject = _("%(severity)s: %(title)s in “%(batch)s”, judged by %(judge)s") % {
        "severity": alert.get_severity_display(),
        "title": finding.title,
        "batch": criterion.batch.name,
        "judge": alert.run.judge,
    }
    lines = [finding.message]
    if alert.run.judge.simulated:
        lines.append(_("This judge is simulated."))
    if settings.EVALSITE_URL:
        lines.append(settings.EVALSITE_URL + Scope(criterion.batch, criterion, alert.run).url("batch"))
    return " ".join(subject.split()), "\n".join(lines)


def _post(subject: str, body: str) -> None:
    # Slack reads <...> as a link or a mention.
    payload = {"text": escape(f"{subject}\n{body}", quote=False), "mrkdwn": False}
    request = Request(settings.ALERT_WEBHOOK, json.dumps(payload).encode(), {"Content-Type": "application/json"})
    urlopen(request, timeout=_TIMEOUT).close()


def _mail(subject: str, body: str) -> None:
    send_mail(f"[Evalsite] {subject}", body, None, settings.ALERT_EMAILS)
