"""The list of series, and changing one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from judging.access import may_manage, may_view
from judging.errors import InputError, errors_on
from judging.models import Series
from judging.series.editing import change_series, create_series, dissolve_series, list_series
from judging.series.membership import NAME_CHARACTERS
from judging.streams.forms import StreamForm
from judging.streams.stream_settings import change_stream
from judging.views.run_forms import offer_judges

_ROWS_A_PAGE = 50


class SeriesForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=NAME_CHARACTERS)
    judge: Any = forms.ModelChoiceField(
        None,
        label=gettext_lazy("Judge"),
        required=False,
        empty_label=gettext_lazy("The last batch's"),
        help_text=gettext_lazy("It judges the batches to come. Those that are there keep their runs."),
    )

    def __init__(self, data: Any, series: Series | None = None) -> None:
        super().__init__(data, initial={"name": series.name, "judge": series.judge_id} if series else None)
        field: Any = self.fields["judge"]
        field.queryset = offer_judges([str(series.judge_id)] if series else [])


class NewStreamForm(SeriesForm):
    every = forms.ChoiceField(label=gettext_lazy("One batch for each"), choices=Series.Every)
    field_order = ["name", "every"]

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        settings = StreamForm(None, Series())
        self.fields.update(settings.fields)
        self.initial = settings.initial

    def clean_name(self) -> str:
        if Series.objects.filter(name=(name := self.cleaned_data["name"])).exists():
            raise forms.ValidationError(
                _("Another series is called “%(name)s”. Choose another name."), params={"name": name}
            )
        return str(name)


@may_view
def list_all(request: HttpRequest) -> HttpResponse:
    page = Paginator(list_series(), _ROWS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "series/list.html", {"page": page})


@may_manage
def add_stream(request: HttpRequest) -> HttpResponse:
    form = NewStreamForm(request.POST or None)
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            series = create_series(form.cleaned_data["name"], form.cleaned_data["every"])
            change_series(series, judge=form.cleaned_data["judge"])
            change_stream(series, **{name: form.cleaned_data[name] for name in StreamForm.base_fields})
            return redirect("series", series.pk)
    return render(request, "series/new_stream.html", {"form": form})


@may_manage
def edit_settings(request: HttpRequest, series_id: int) -> HttpResponse:
    series = get_object_or_404(list_series(), pk=series_id)
    form = SeriesForm(request.POST or None, series)
    if form.is_valid():
        with errors_on(form):
            change_series(series, name=form.cleaned_data["name"], judge=form.cleaned_data["judge"] or "")
            messages.success(request, _("The changes were saved."))
            return redirect("series", series.pk)
    return render(request, "series/settings.html", {"series": list_series().get(pk=series_id), "form": form})


@may_manage
@require_POST
def archive(request: HttpRequest, series_id: int) -> HttpResponse:
    series, archived = get_object_or_404(Series, pk=series_id), "restore" not in request.POST
    change_series(series, archived=archived)
    said = _("“%(name)s” is archived.") if archived else _("“%(name)s” is back among the current batches.")
    messages.success(request, said % {"name": series.name})
    return redirect("dashboard")


@may_manage
@require_POST
def dissolve(request: HttpRequest, series_id: int) -> HttpResponse:
    if series := Series.objects.filter(pk=series_id).first():  # or else it is a second click
        try:
            dissolve_series(series)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("series-settings", series.pk)
        messages.success(request, _("The series “%(name)s” was dissolved. Its batches stay.") % {"name": series.name})
    return redirect("dashboard")
