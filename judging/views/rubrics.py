"""The Rubrics pages: listing, showing, editing, deleting, downloading and uploading."""

from collections.abc import Callable
from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from judging.access import may_manage, may_view
from judging.batches.lookups import ready_batches
from judging.errors import InputError, NotFoundError, errors_on
from judging.rubrics import library
from judging.rubrics.contents import Contents, list_definitions
from judging.rubrics.rubric_files import read_rubric, send_rubric
from judging.views.rubric_forms import RubricFileForm, RubricForm

_BATCHES_OFFERED = 8


@may_view
@require_safe
def list_rubrics(request: HttpRequest) -> HttpResponse:
    starters, others = library.list_starters()
    return render(request, "rubrics/list.html", {"saved": library.list_saved(), "starters": starters, "others": others})


@may_view
@require_safe
def show_rubric(request: HttpRequest, rubric_id: str) -> HttpResponse:
    newest = ready_batches().filter(archived=False)[:_BATCHES_OFFERED]
    batches = [batch for batch in newest if batch.spec.takes_rubric]
    return render(request, "rubrics/rubric.html", {"rubric": _get(rubric_id), "batches": batches})


@may_view
@require_safe
def download_rubric(request: HttpRequest, rubric_id: str) -> HttpResponse:
    return send_rubric(_get(rubric_id))


@may_manage
def add_rubric(request: HttpRequest) -> HttpResponse:
    """`?copy=` starts it from another rubric, and `?batch=` from a batch's criteria."""
    start = Contents("", "", ())
    if request.method != "POST" and "copy" in request.GET:
        start = replace(_get(request.GET["copy"]), name="", id="")
    elif request.method != "POST" and (number := request.GET.get("batch", "")).isdecimal():
        start = Contents("", "", tuple(list_definitions(get_object_or_404(ready_batches(), pk=number[:18]))))
    return _edit(request, start, library.save_rubric)


@may_manage
def edit_rubric(request: HttpRequest, rubric_id: str) -> HttpResponse:
    saved = _get(rubric_id)
    return _refuse_starter(request, saved) or _edit(request, saved, lambda new: library.change_rubric(saved, new))


def _edit(request: HttpRequest, start: Contents, save: Callable[[Contents], Contents]) -> HttpResponse:
    form = RubricForm(request.POST if request.method == "POST" else None, start)
    if form.is_valid():
        with errors_on(form):
            return _announce(request, save(form.rubric))
    return render(request, "rubrics/form.html", {"form": form, "rubric": start})


@may_manage
def upload_rubric(request: HttpRequest) -> HttpResponse:
    form = RubricFileForm(request.POST, request.FILES) if request.method == "POST" else RubricFileForm()
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            return _announce(request, library.save_rubric(read_rubric(given["file"], given["name"]), given["replace"]))
    return render(request, "rubrics/upload.html", {"form": form})


@may_manage
def delete_rubric(request: HttpRequest, rubric_id: str) -> HttpResponse:
    try:
        rubric = library.get_rubric(rubric_id)
    except NotFoundError:
        return redirect("rubrics")  # a second click
    if refusal := _refuse_starter(request, rubric):
        return refusal
    if request.method != "POST":
        return render(request, "rubrics/delete.html", {"rubric": rubric})
    library.delete_rubric(rubric)
    messages.success(request, _("“%(name)s” was deleted.") % {"name": rubric.name})
    return redirect("rubrics")


def _get(rubric_id: str) -> Contents:
    try:
        return library.get_rubric(rubric_id)
    except NotFoundError:
        raise Http404 from None


def _refuse_starter(request: HttpRequest, rubric: Contents) -> HttpResponse | None:
    try:
        library.check_saved(rubric)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("rubric", rubric.id)
    return None


def _announce(request: HttpRequest, rubric: Contents) -> HttpResponse:
    same = _("That is this starter, unchanged, so no copy was saved.")
    messages.success(request, same if rubric.starter else _("The rubric was saved."))
    return redirect("rubric", rubric.id)
