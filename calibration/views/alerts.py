"""The list of alerts."""

from typing import cast

from django.contrib.auth.base_user import AbstractBaseUser
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from calibration.alerts.lifecycle import acknowledge_alert, list_alerts, list_current_alerts
from calibration.models import Alert
from judging.access import may_manage, may_view
from judging.batches.scope import Scope


@may_view
def alerts(request: HttpRequest) -> HttpResponse:
    state = request.GET.get("state")
    state = state if state in Alert.State.values else Alert.State.OPEN
    page = Paginator(list_current_alerts().filter(state=state), 50).get_page(request.GET.get("page"))
    return render(request, "calibration/alerts.html", {"page": page, "state": state, "states": Alert.State.choices})


@may_manage
@require_POST
def acknowledge(request: HttpRequest, alert_id: int) -> HttpResponse:
    alert = get_object_or_404(list_alerts(), pk=alert_id)
    acknowledge_alert(alert, cast(AbstractBaseUser, request.user))
    criterion = alert.run.criterion
    back = {"batch": Scope(criterion.batch, criterion, alert.run).url("batch"), "dashboard": "dashboard"}
    if series_id := criterion.batch.series_id:
        back["series"] = f"{reverse('series', args=[series_id])}?criterion={criterion.pk}"
    return redirect(back.get(request.POST.get("back", ""), "alerts"))
