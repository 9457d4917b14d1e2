"""The review page for all of a batch's criteria at once. It is as blind as the one for a single criterion."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from judging.access import may_review
from judging.batches.lookups import ready_batches
from judging.errors import InputError
from judging.kinds.orders import name_answer
from judging.models import Batch
from reviews.labels.blinding import blind_material
from reviews.labels.choices import MAX_NOTE
from reviews.queue.assignments import read_rights
from reviews.queue.readings import Answer, Ask, Reading, save_reading, serve_reading, undo_reading
from reviews.queue.status import Status, read_statuses
from reviews.sampling.samples import list_judged_criteria
from reviews.views.queues import account_of
from reviews.views.swaps import read_lease_id, read_note, refuse, swap


@may_review
@never_cache
def reading(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = _open_batch(request, batch_id)
    if request.method == "POST":
        return _show(batch, serve_reading(batch, account_of(request)))
    if not (criteria := list_judged_criteria(batch)):
        return redirect("queues")
    statuses = read_statuses(criteria, account_of(request))
    context = {
        "criteria": criteria,
        "status": max(statuses, key=lambda status: (status.goal == "open", status.open_items)),
    }
    return render(request, "reviews/reading.html", context)


@may_review
@require_POST
def label(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = _open_batch(request, batch_id)
    try:
        save_reading(batch, account_of(request), _read_answers(request))
    except InputError as error:
        return refuse(error)
    return _show(batch, serve_reading(batch, account_of(request)))


@may_review
@require_POST
def undo(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = _open_batch(request, batch_id)
    try:
        saved_id = read_lease_id(request.POST["saved"]) if request.POST.get("saved") else None
        return _show(batch, undo_reading(batch, account_of(request), _read_answers(request), saved_id), undone=True)
    except InputError as error:
        return refuse(error)


def _open_batch(request: HttpRequest, batch_id: int) -> Batch:
    batch = get_object_or_404(ready_batches(), pk=batch_id)
    if not read_rights(account_of(request), batch).labels:
        raise PermissionDenied
    return batch


def _read_answers(request: HttpRequest) -> dict[UUID, Answer]:
    fields = request.POST
    return {
        read_lease_id(name): Answer(fields.get(f"choice-{name}", ""), read_note(fields.get(f"note-{name}", "")))
        for name in fields.getlist("lease")
    }


def _show(batch: Batch, asks: Reading, undone: bool = False) -> HttpResponse:
    addresses = {name: reverse(f"reading-{name}", args=[batch.pk]) for name in ("label", "undo")}
    if not asks:
        statuses = read_statuses(list_judged_criteria(batch)) or [Status(0)]
        status = min(statuses, key=lambda each: (each.goal == "settled", each.done))
        addresses["again"] = reverse("reading", args=[batch.pk])
        return swap({"status": status, "addresses": addresses}, "reviews/nothing_to_show.html")
    lease = asks[0].lease
    context = {
        "lease": lease,
        "undone": undone,
        "addresses": addresses | {"material": reverse("review-material", args=[lease.sample.criterion_id])},
        "material": blind_material(lease.sample.criterion, lease.entry.item, lease.order),
        "rows": list(map(_describe, asks)),
        "max_note": str(MAX_NOTE),
    }
    return swap(context, "reviews/reading_rows.html")


def _describe(ask: Ask) -> dict[str, Any]:
    lease, given = ask
    criterion, size = lease.sample.criterion, len(lease.order)
    words = {
        name_answer(lease.order, value): word for word, value in reversed(criterion.spec.read_choices(size).items())
    }
    return {
        "id": lease.pk,
        "criterion": criterion,
        "buttons": criterion.spec.buttons(size),
        "saved": words.get(given.value, given.value) if given else "",
        "note": lease.note or (given.note if given else ""),
    }
