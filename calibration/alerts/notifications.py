"""Sending each alert out once, and once more if it turns critical; and each result of a goal once."""

import logging
from collections.abc import Callable, Iterator
from html import escape

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F, Model
from django.utils.translation import gettext as _

from calibration.alerts.findings import read_finding
from calibration.alerts.lifecycle import list_current_alerts
from calibration.goals.sentences import describe_goal
from calibration.models import Alert, Goal, Severity
from judging.batches.lookups import not_archived
from judging.batches.scope import Scope

logger = logging.getLogger(__name__)
_TIMEOUT = 10

_Message = tuple[str, list[str]]  # a subject and lines


class _RefusedError(OSError):
    """The webhook answered, but did not take the message."""


def send_notifications() -> None:
    for column, send, is_on in (("posted", _post, settings.ALERT_WEBHOOK), ("mailed", _mail, settings.ALERT_EMAILS)):
        if is_on:
            _send_all(column, send)


def _send_all(column: str, send: Callable[[str, str], None]) -> None:
    for row, news, (subject, lines) in _list_due(column):
        before, rows = getattr(row, column), type(row)._default_manager.filter(pk=row.pk)
        if not rows.filter(**{column: before}).update(**{column: news}):
            continue  # another worker has it
        try:
            send(" ".join(subject.split()), "\n".join(filter(None, lines)))
        except (OSError, ValueError) as error:
            rows.update(**{column: before})
            # The error's own text may hold the webhook's address, which is a secret.
            cause = error if isinstance(error, _RefusedError) else type(error).__name__
            logger.warning("A message could not be %s (%s); it will be tried again.", column, cause)
            return


def _list_due(column: str) -> Iterator[tuple[Model, str, _Message]]:
    """Each row with news for this channel, what the column is to say once that is out, and the message."""
    alerts = list_current_alerts().filter(state=Alert.State.OPEN).exclude(**{column: F("severity")})
    for alert in alerts.exclude(**{column: Severity.CRITICAL}):
        yield alert, alert.severity, _compose_alert(alert)
    goals = Goal.objects.filter(not_archived("criterion__"), criterion__batch__ready=True)
    for goal in goals.exclude(result=Goal.Result.OPEN).exclude(**{column: F("result")}):
        yield goal, goal.result, _compose_goal(goal)


def _compose_alert(alert: Alert) -> _Message:
    criterion, finding = alert.run.criterion, read_finding(alert)
    subject = _("%(severity)s: %(title)s in “%(batch)s”, judged by %(judge)s") % {
        "severity": alert.get_severity_display(),
        "title": finding.title,
        "batch": criterion.title,
        "judge": alert.run.judge,
    }
    lines = [each.message for each in (finding, *finding.effects)]
    simulated = _("This judge is simulated.") if alert.run.judge.simulated else ""
    return subject, [*lines, simulated, _link(Scope(criterion.batch, criterion, alert.run))]


def _compose_goal(goal: Goal) -> _Message:
    criterion = goal.criterion
    if goal.is_settled:
        subject = _("The goal of “%(batch)s” on “%(criterion)s” is settled")
    else:
        subject = _("The goal of “%(batch)s” on “%(criterion)s” cannot be settled")
    names = {"batch": criterion.batch.name, "criterion": criterion}
    return subject % names, [describe_goal(goal), _link(Scope(criterion.batch, criterion))]


def _link(scope: Scope) -> str:
    return settings.EVALSITE_URL + scope.url("batch") if settings.EVALSITE_URL else ""


def _post(subject: str, body: str) -> None:
    # Imported late because they are slow to load, and most commands send nothing.
    from requests import Session

    from judging.http_sessions import secure_session

    # Slack reads <...> as a link or a mention.
    payload: dict[str, str | bool] = {"text": escape(f"{subject}\n{body}", quote=False), "mrkdwn": False}
    with secure_session(Session()) as session:
        # A redirect would be followed without the message, to a page that answers 200.
        reply = session.post(settings.ALERT_WEBHOOK, json=payload, timeout=_TIMEOUT, allow_redirects=False)
    if not 200 <= reply.status_code < 300:
        raise _RefusedError(f"the webhook answered {reply.status_code}")


def _mail(subject: str, body: str) -> None:
    send_mail(f"[Evalsite] {subject}", body, None, settings.ALERT_EMAILS)
