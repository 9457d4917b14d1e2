"""The pages that take files in: choosing them, the preview, and the import's progress."""

from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from judging.access import may_manage
from judging.answers.material import show_answer
from judging.answers.texts import Text, clean_text, list_turns
from judging.batches.context import describe_columns
from judging.batches.definitions import describe_criteria
from judging.errors import errors_on
from judging.formats.layouts.rows import ItemRow
from judging.kinds.values import LETTERS, Kind
from judging.models import Batch, Upload
from judging.signals import log_change
from judging.uploads import staging
from judging.uploads.deliveries import Delivered
from judging.uploads.importing import ImportOptions
from judging.uploads.previews import preview_upload
from judging.views.upload_forms import FilesForm, ReadingForm

_CHARACTERS_SHOWN = 400
_TURNS_SHOWN = 6


@may_manage
def choose_files(request: HttpRequest) -> HttpResponse:
    initial = {"series": clean_text(request.GET.get("series", ""))}
    form = FilesForm(request.POST, request.FILES) if request.method == "POST" else FilesForm(initial=initial)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            options = ImportOptions(series=given["series"], every=given["every"])
            upload = staging.receive_upload(given["file"], given["name"], options)
            log_change(gettext_noop("Uploaded files"), upload)
            return redirect("upload-preview", upload.pk)
    unfinished = Upload.objects.exclude(state=Upload.State.DONE)[:10]
    return render(request, "uploads/choose.html", {"form": form, "unfinished": unfinished})


@may_manage
def show_upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=upload_id)
    if request.headers.get("HX-Request"):
        if not upload.under_way:
            return HttpResponseClientRefresh()
        return render(request, "uploads/progress.html", {"upload": upload})
    if upload.batch and upload.batch.ready and upload.delivered:
        return _announce_delivery(request, upload.batch, Delivered(**upload.delivered))
    if upload.batch:
        return _announce(request, upload.batch, upload.options.get("rubric", ""))
    if upload.under_way:
        return render(request, "uploads/importing.html", {"upload": upload})
    return _preview(request, upload)


def _preview(request: HttpRequest, upload: Upload) -> HttpResponse:
    preview, data = preview_upload(upload), request.POST if request.method == "POST" else None
    form = ReadingForm(data, preview, ImportOptions(**upload.options), name=upload.name, encoding=upload.encoding)
    if form.is_valid():
        with errors_on(form):
            name = form.cleaned_data["name"] or upload.name
            staging.revise_upload(upload, name, form.options(), form.cleaned_data["encoding"])
            if "import" in request.POST:
                staging.start_upload(upload)
            else:
                log_change(gettext_noop("Changed how an upload is read"), upload)
            return redirect("upload-preview", upload.pk)
    context = {
        "upload": upload,
        "form": form,
        "preview": preview,
        "kind": Kind(preview.kind).label if preview.kind else "",
        "examples": [_describe(row, upload.options.get("keeps_thinking", False)) for row in preview.rows],
    }
    return render(request, "uploads/preview.html", context)


def _describe(row: ItemRow, keeps_thinking: bool) -> dict[str, Any]:
    answers = [
        {
            "letter": letter.upper(),
            "text": _shorten(show_answer(text, keeps_thinking)),
            "model": model,
            "correct": letter == row.correct,
        }
        for letter, (text, model) in zip(LETTERS, zip_longest(row.answers, row.models), strict=False)
    ]
    return {"id": row.id, "category": row.category, "prompt": _shorten(row.prompt), "answers": answers}


def _shorten(text: Text) -> list[dict[str, str]]:
    turns = [(turn.role, turn.spelled) for turn in list_turns(text)]
    length = _CHARACTERS_SHOWN // min(len(turns), 3)
    return [
        {"role": role, "words": words[:length].strip() + "…" * (len(words) > length)}
        for role, words in turns[:_TURNS_SHOWN]
    ]


def _announce(request: HttpRequest, batch: Batch, rubric: str) -> HttpResponse:
    if not batch.ready:
        messages.info(request, _("The batch has been deleted."))
        return redirect("upload")
    done = ngettext("“%(name)s” holds %(count)s item.", "“%(name)s” holds %(count)s items.", batch.item_count)
    messages.success(request, done % {"name": batch.name, "count": f"{batch.item_count:,}"})
    messages.info(request, describe_columns(batch.shown_columns, batch.metadata_columns))
    messages.info(request, describe_criteria(batch))
    for note in batch.notes:
        messages.warning(request, note)
    if rubric:
        return redirect(reverse("rubric-apply", args=[batch.pk], query={"rubric": rubric}))
    return redirect("batch", batch.pk)


def _announce_delivery(request: HttpRequest, batch: Batch, delivered: Delivered) -> HttpResponse:
    messages.success(request, delivered.summary)
    for note in delivered.notes:
        messages.warning(request, note)
    return redirect("series", batch.series_id)


@may_manage
@require_POST
def discard_upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    if (upload := Upload.objects.filter(pk=upload_id).first()) and staging.discard_upload(upload):
        log_change(gettext_noop("Discarded an upload"), upload)
    return redirect("upload")
