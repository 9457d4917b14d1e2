"""A stream's settings and its open period, for the series' page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from judging.access import may_manage
from judging.errors import errors_on
from judging.models import Series
from judging.streams.forms import StreamForm
from judging.streams.periods import close_if_over, list_open_periods
from judging.streams.stream_settings import change_stream


@may_manage
@require_POST
def edit_stream(request: HttpRequest, series_id: int) -> HttpResponse:
    series = get_object_or_404(Series.objects.exclude(every=""), pk=series_id)
    form = StreamForm(request.POST, series)
    if "close" in request.POST:
        for period in list_open_periods().filter(series=series).order_by("starts_on"):
            close_if_over(period)
    elif form.is_valid():
        with errors_on(form):
            change_stream(series, **form.cleaned_data)
            messages.success(request, _("The stream's settings are saved."))
    for error in () if "close" in request.POST else (each for errors in form.errors.values() for each in errors):
        messages.error(request, str(error))
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "/")
