"""The review page. Nothing here may put a model's name, a verdict, an item's id or its stratum into a response."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from judging.access import MANAGE, may_manage, may_review
from judging.answers.texts import clean_text
from judging.errors import InputError
from judging.kinds.orders import arrange
from judging.kinds.values import WITHDRAWN
from judging.models import Criterion
from reviews.labels.choices import MAX_NOTE, describe_choice
from reviews.models import Label, Lease
from reviews.queue.leases import pick_item, reopen_label, save_label, serve_next, undo_label
from reviews.queue.status import read_status
from reviews.views.queues import account_of, open_queue

# review.js replaces the item on screen only with a response that carries this header.
_ACCEPTED = {"Review-Accepted": "true"}
_RULING = Label.Source.RULING


@may_review
@never_cache
def review(request: HttpRequest, criterion_id: int, source: str = Label.Source.QUEUE) -> HttpResponse:
    criterion = open_queue(request, criterion_id, to_rule=source == _RULING)
    # Serving an item draws it and keeps others off it, so the page asks for its first one with a POST.
    if request.method == "POST":
        return _swap(_describe(criterion, serve_next(criterion, account_of(request), source), source))
    context = {"criterion": criterion, "ruling": source == _RULING, "status": read_status(criterion)}
    return render(request, "reviews/review.html", context)


@may_manage
@never_cache
def review_item(request: HttpRequest, criterion_id: int, item_id: int) -> HttpResponse:
    criterion = open_queue(request, criterion_id)
    item = get_object_or_404(criterion.batch.items.all(), pk=item_id)
    source = _RULING if request.GET.get("ruling") else Label.Source.PICKED
    lease = pick_item(criterion, account_of(request), item, source)
    return render(request, "reviews/review.html", _describe(criterion, lease, source))


@may_review
@never_cache
def revise(request: HttpRequest, criterion_id: int, label_id: int) -> HttpResponse:
    own = Label.objects.filter(user_id=account_of(request).pk, entry__sample__criterion=criterion_id, standing=True)
    label = get_object_or_404(own, pk=label_id)
    criterion = open_queue(request, criterion_id, to_rule=label.source == _RULING)
    lease = reopen_label(label, account_of(request))
    earlier = {"earlier": describe_choice(criterion.spec, label.value, lease.order), "note": label.note}
    return render(request, "reviews/review.html", _describe(criterion, lease, label.source) | earlier)


@may_review
@require_POST
def label(request: HttpRequest, criterion_id: int) -> HttpResponse:
    criterion = open_queue(request, criterion_id)
    choice, note = request.POST.get("choice", ""), clean_text(request.POST.get("note", ""))
    try:
        saved, following = save_label(criterion, account_of(request), _read_lease_id(request), choice, note)
    except InputError as error:
        return _refuse(error)
    if saved.queued:
        return _swap(_describe(criterion, following, saved.source))
    messages.success(request, _("Your label is saved."))
    return HttpResponseClientRedirect(_way_back(request, criterion, saved), headers=_ACCEPTED)


@may_review
@require_POST
def undo(request: HttpRequest, criterion_id: int) -> HttpResponse:
    source = _RULING if request.POST.get("ruling") else Label.Source.QUEUE
    criterion = open_queue(request, criterion_id, to_rule=source == _RULING)
    try:
        shown_id = _read_lease_id(request) if request.POST.get("lease") else None
        lease = undo_label(criterion, account_of(request), source, shown_id)
    except InputError as error:
        return _refuse(error)
    given = lease.entry.labels.filter(user_id=account_of(request).pk).exclude(value=WITHDRAWN).latest("pk")
    return _swap(_describe(criterion, lease, source) | {"undone": True, "note": given.note})


def _read_lease_id(request: HttpRequest) -> UUID:
    try:
        return UUID(request.POST.get("lease", ""))
    except ValueError:
        raise InputError(_("The request names no item, so nothing was saved. Reload the page.")) from None


def _describe(criterion: Criterion, lease: Lease | None, source: str) -> dict[str, Any]:
    """The context of showing.html."""
    context: dict[str, Any] = {
        "criterion": criterion,
        "ruling": source == _RULING,
    }
    if lease is None:
        return context | {"status": read_status(criterion)}
    text = lease.entry.item.text
    if source == _RULING:
        votes = lease.entry.labels.filter(standing=True).exclude(source=_RULING)
        context["votes"] = [
            (describe_choice(criterion.spec, vote.value, lease.order), vote.note, vote.order != lease.order)
            for vote in votes
        ]
    return context | {
        "lease": lease,
        "prompt": text.prompt,
        "reference": text.reference,
        "answers": arrange(text.answers, lease.order),
        "buttons": criterion.spec.buttons(len(lease.order)),
        "max_note": MAX_NOTE,
    }


def _swap(context: dict[str, Any]) -> HttpResponse:
    return HttpResponse(render_to_string("reviews/showing.html", context), headers=_ACCEPTED)


def _refuse(error: InputError) -> HttpResponse:
    return HttpResponse(str(error), status=422, content_type="text/plain; charset=utf-8")


def _way_back(request: HttpRequest, criterion: Criterion, lease: Lease) -> str:
    if account_of(request).has_perm(MANAGE) and lease.source != Label.Source.QUEUE:
        return f"{reverse('item', args=[criterion.batch_id, lease.entry.item_id])}?criterion={criterion.pk}"
    return reverse("own-labels", args=[criterion.pk])
