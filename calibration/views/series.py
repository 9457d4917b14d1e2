"""A series' page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from judging.access import may_view
from judging.models import Series
from judging.series.membership import list_batches


@may_view
def show_series(request: HttpRequest, series_id: int) -> HttpResponse:
    series = get_object_or_404(Series, pk=series_id)
    return render(request, "series/series.html", {"series": series, "batches": list_batches(series)})
