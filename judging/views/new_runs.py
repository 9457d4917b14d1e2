"""Starting a run, or importing one that was made elsewhere."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from judging.access import may_manage
from judging.batches.scope import read_scope
from judging.batches.tool_marks import read_verdict_file
from judging.errors import InputError, errors_on
from judging.formats.readers.sources import receive
from judging.runs.cost_forecast import explain_basis, forecast_run, list_figures
from judging.runs.recorded import record_verdicts
from judging.runs.starting import PILOT_SIZE, find_same_run, list_warnings, start_or_find
from judging.series.inheritance import start_inherited_runs
from judging.views.run_forms import RunForm, VerdictsForm


@may_manage
@require_http_methods(["GET", "HEAD", "POST"])
def new_run(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    form = RunForm(scope.criterion, request.POST if request.method == "POST" else request.GET)
    if request.method == "POST" and form.is_valid():
        run, started = start_or_find(form.draft)
        if not started:
            messages.info(request, _("This run exists already, so no second one was started."))
            if form.draft.run.spending_cap:
                messages.info(request, _("It now has the spending cap that you gave."))
        return redirect("run", run.pk)
    context = {"scope": scope, "pilot_size": PILOT_SIZE if scope.batch.item_count > PILOT_SIZE else None}
    return render(request, "runs/new.html", context | _preview(form))


@may_manage
@require_POST
def judge_as_before(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    try:
        start_inherited_runs(scope.batch)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(scope.url("batch"))


@may_manage
@require_safe
def show_forecast(request: HttpRequest, batch_id: int) -> HttpResponse:
    form = RunForm(read_scope(request, batch_id).criterion, request.GET)
    return render(request, "runs/forecast.html", _preview(form))


def _preview(form: RunForm) -> dict[str, object]:
    if not form.is_valid():
        return {"form": form}
    forecast = forecast_run(form.draft)
    return {
        "form": form,
        "figures": list_figures(forecast),
        "basis": explain_basis(forecast),
        "warnings": list_warnings(form.draft),
        "same": find_same_run(form.draft),
    }


@may_manage
@require_http_methods(["GET", "HEAD", "POST"])
def import_verdicts(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    form = VerdictsForm(request.POST, request.FILES) if request.method == "POST" else VerdictsForm()
    if form.is_valid():
        with errors_on(form):
            with receive(form.cleaned_data["file"], form.cleaned_data["encoding"]) as source:
                rows = read_verdict_file(scope.criterion, source, form.cleaned_data["column"])
                run = record_verdicts(scope.criterion, form.cleaned_data["name"], rows, rows.skips)
            for note in rows.notes:
                messages.warning(request, note)
            return redirect("run", run.pk)
    return render(request, "runs/import.html", {"scope": scope, "form": form})
