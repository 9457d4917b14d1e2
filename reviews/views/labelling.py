"""A batch's Labelling tab, and what an admin does from it."""

import shutil
import tempfile
from pathlib import Path

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import F
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST

from judging.access import MANAGE, may_manage, may_view
from judging.batches.scope import Scope, read_scope
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.verdicts_and_labels import LabelRow, read_labels
from judging.formats.readers.sources import Source
from judging.signals import log_change
from reviews.models import Label, Sample
from reviews.offline.importing import draw_items, import_labels, release_items
from reviews.offline.sheets import write_draw
from reviews.queue.assignments import assign_reviewers
from reviews.queue.status import read_status
from reviews.sampling.samples import catch_up, set_overlap
from reviews.views.forms import AssignmentsForm, DrawForm, ImportForm, SettingsForm
from reviews.views.queues import account_of


def _show(request: HttpRequest, scope: Scope, **refused: forms.BaseForm) -> HttpResponse:
    """Render the tab, with any form that was refused in place of its empty one."""
    sample = catch_up(scope.criterion)
    simulated = Label.objects.filter(entry__sample=sample, entry__labelled=True, standing=True, simulated=True)
    context = {"scope": scope, "status": read_status(scope.criterion), "simulated": simulated.count()}
    if account_of(request).has_perm(MANAGE):
        context |= {
            "settings_form": SettingsForm(instance=sample),
            "draw_form": DrawForm(),
            "import_form": ImportForm(),
            "assignments_form": AssignmentsForm(scope.batch),
        }
    return render(request, "reviews/labelling.html", context | refused, status=400 if refused else 200)


@may_view
def labelling(request: HttpRequest, batch_id: int) -> HttpResponse:
    return _show(request, read_scope(request, batch_id, "labelling"))


@may_manage
@require_POST
def change_settings(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = SettingsForm(request.POST)
    if not form.is_valid():
        return _show(request, scope, settings_form=form)
    chosen = form.cleaned_data
    set_overlap(scope.criterion, chosen.pop("overlap_percent"), chosen.pop("overlap_reviewers"))
    Sample.objects.filter(criterion=scope.criterion).update(**chosen, revision=F("revision") + 1)
    log_change(gettext_noop("Changed a queue’s settings"), scope.criterion)
    messages.success(request, _("The queue's settings are saved."))
    return redirect(scope.url("labelling"))


@may_manage
@require_POST
def draw(request: HttpRequest, batch_id: int) -> HttpResponseBase:
    scope = read_scope(request, batch_id, "labelling")
    form = DrawForm(request.POST)
    if not form.is_valid():
        return _show(request, scope, draw_form=form)
    try:
        items = draw_items(scope.criterion, form.cleaned_data["count"])
        if not items:
            raise InputError(_("Every judged item is labelled, reserved or on someone's screen."))
    except InputError as error:
        form.add_error(None, str(error))
        return _show(request, scope, draw_form=form)
    sheet = form.cleaned_data["format"] == "sheet"
    name = f"{slugify(scope.batch.name, allow_unicode=True)}-draw.{'csv' if sheet else 'jsonl'}"
    return StreamingHttpResponse(
        write_draw(scope.criterion, items, sheet=sheet),
        content_type="text/csv; charset=utf-8" if sheet else "application/jsonl",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@may_manage
@require_POST
def release(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    release_items(scope.criterion)
    messages.success(request, _("The reserved items are back in the queue."))
    return redirect(scope.url("labelling"))


@may_manage
@require_POST
def import_file(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = ImportForm(request.POST, request.FILES)
    if not form.is_valid():
        return _show(request, scope, import_form=form)
    chosen = form.cleaned_data
    try:
        rows = _read_upload(chosen["file"])
        imported = import_labels(scope.criterion, rows, chosen["sampling"], chosen["reviewer"], chosen["simulated"])
    except InputError as error:
        form.add_error(None, str(error))
        return _show(request, scope, import_form=form)
    counts = {"added": imported.added, "unchanged": imported.unchanged}
    messages.success(request, _("Labels added: %(added)s. Already there: %(unchanged)s.") % counts)
    for note in imported.notes:
        messages.warning(request, note)
    return redirect(scope.url("labelling"))


def _read_upload(upload: UploadedFile) -> list[LabelRow]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels"
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        return read_labels(Source(path, quote(upload.name, 200)))


@may_manage
@require_POST
def assign(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = AssignmentsForm(scope.batch, request.POST)
    if not form.is_valid():
        return _show(request, scope, assignments_form=form)
    assign_reviewers(scope.batch, form.chosen())
    messages.success(request, _("The assignments are saved."))
    return redirect(scope.url("labelling"))
