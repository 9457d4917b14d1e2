"""Applying a rubric to a batch, and starting a run for each of its criteria."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from judging.access import may_manage
from judging.batches.definitions import describe_criteria
from judging.batches.scope import read_scope
from judging.errors import errors_on
from judging.rubrics.applying import apply_rubric
from judging.rubrics.joint_runs import start_rubric
from judging.runs.cost_forecast import explain_basis, list_figures
from judging.views.rubric_forms import ApplyForm


@may_manage
@require_http_methods(["GET", "HEAD", "POST"])
def apply(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    batch = scope.batch
    form = ApplyForm(batch, request.POST if request.method == "POST" else request.GET)
    if request.method == "POST" and form.is_valid():
        with errors_on(form):
            start = start_rubric(form.joint) if form.joint else None
            application = start.application if start else apply_rubric(form.chosen, batch)
            messages.success(request, describe_criteria(batch))
            if start:
                said = _("Runs started: %(new)s.") if start.started else _("The runs exist, and paused ones go on.")
                messages.info(request, said % {"new": start.started})
            for note in application.notes:
                messages.warning(request, note)
            return redirect("criteria", batch.pk)
    return render(request, "rubrics/apply.html", {"scope": scope} | _preview(form))


@may_manage
@require_safe
def show_forecast(request: HttpRequest, batch_id: int) -> HttpResponse:
    return render(
        request, "rubrics/forecast.html", _preview(ApplyForm(read_scope(request, batch_id).batch, request.GET))
    )


def _preview(form: ApplyForm) -> dict[str, object]:
    if not (form.is_valid() and form.joint):
        return {"form": form}
    forecast = form.joint.forecast
    return {"form": form, "figures": list_figures(forecast), "basis": explain_basis(forecast)}
