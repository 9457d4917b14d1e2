"""A batch's Export tab, and its downloads."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET

from calibration.exports.files import open_export
from calibration.exports.preferences import choose_preferences
from calibration.exports.quality import measure_quality
from calibration.reports.cache import INLINE_ITEMS
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.errors import InputError


@may_view
@require_GET
def show_exports(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    context: dict[str, object] = {"scope": scope}
    # Measuring reads every item, so on a large batch it waits to be asked for.
    if scope.criterion.spec.has_sides and (scope.batch.item_count <= INLINE_ITEMS or "measure" in request.GET):
        context["quality"] = measure_quality(choose_preferences(scope.criterion, scope.run))
    return render(request, "calibration/exports/page.html", context)


@may_view
@require_GET
def download(request: HttpRequest, batch_id: int) -> HttpResponseBase:
    scope = read_scope(request, batch_id)
    content, format = request.GET.get("content", "results"), request.GET.get("format")
    try:
        return open_export(scope.criterion, scope.run, content, format).send()
    except InputError as error:
        messages.error(request, str(error))
        return redirect(scope.url("exports"))


urlpatterns = [
    path("batches/<int:batch_id>/exports/", show_exports, name="exports"),
    path("batches/<int:batch_id>/exports/download/", download, name="download"),
]
