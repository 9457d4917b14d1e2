"""Listing and acknowledging alerts."""

from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from calibration.alerts import lifecycle
from calibration.alerts.findings import read_finding
from calibration.models import Alert, Severity
from evalsite.accounts.visitors import current_user
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Paging, get_batch

router = Router(tags=["Alerts"])


class AlertOut(Schema):
    id: int
    batch_id: int = Field(validation_alias="run.criterion.batch_id")
    run_id: int
    kind: str
    severity: Severity
    state: str
    message: str
    effects: list[str] = Field(description="The messages of the other findings that it explains.")
    opened_at: datetime

    @staticmethod
    def resolve_message(alert: Alert) -> str:
        return read_finding(alert).message

    @staticmethod
    def resolve_effects(alert: Alert) -> list[str]:
        return [effect.message for effect in read_finding(alert).effects]


@router.get("/alerts", auth=VIEWERS, response=list[AlertOut])
@paginate(Paging)
def list_alerts(
    request: HttpRequest,
    state: Literal["open", "acknowledged", "resolved"] = "open",
    batch_id: int | None = None,
) -> QuerySet[Alert]:
    """The critical ones first, then the newest. Those of an archived batch are listed only by its id."""
    if batch_id is None:
        return lifecycle.list_current_alerts().filter(state=state)
    return lifecycle.list_alerts().filter(state=state, run__criterion__batch=get_batch(batch_id))


@router.post("/alerts/{alert_id}/acknowledge", auth=ADMINS, response=AlertOut)
def acknowledge_alert(request: HttpRequest, alert_id: int) -> Alert:
    """It opens again if it grows worse."""
    alert = get_object_or_404(lifecycle.list_alerts(), pk=alert_id)
    lifecycle.acknowledge_alert(alert, current_user(request))
    alert.refresh_from_db()
    return alert
