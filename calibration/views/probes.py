"""From a judge's page to a probe of it."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from calibration.results.probe_offers import ProbeForm
from judging.access import may_manage
from judging.models import Judge


@may_manage
@require_safe
def choose_probe(request: HttpRequest, judge_id: int) -> HttpResponse:
    """Lead to the form for a new run, which shows the cost before anything is started."""
    judge, form = get_object_or_404(Judge, pk=judge_id), ProbeForm(request.GET)
    if not form.is_valid():
        messages.error(request, _("Choose a batch of pairs or single answers, and a probe."))
        return redirect("judge", judge.pk)
    batch_id = form.criteria[form.cleaned_data["criterion"]].batch_id
    return redirect(f"{reverse('run-new', args=[batch_id])}?{urlencode(form.cleaned_data | {'judge': judge.pk})}")
