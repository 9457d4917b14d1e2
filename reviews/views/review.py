"""The review page. Nothing here may put a model's name, a verdict, an item's id or its stratum into a response."""

from functools import lru_cache, partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from judging.access import MANAGE, may_manage, may_review
from judging.errors import InputError
from judging.models import Criterion
from reviews.labels.blinding import blind_material
from reviews.labels.choices import MAX_NOTE, describe_choice
from reviews.models import Entry, Label, Lease, Sample
from reviews.queue.leases import find_lease, pick_item, reopen_label, save_label, serve_next, undo_label
from reviews.queue.status import read_status
from reviews.sampling.samples import catch_up, list_judged_criteria
from reviews.views.queues import account_of, find_overrulable, find_own_labels, open_queue
from reviews.views.swaps import ACCEPTED, read_lease_id, read_note, refuse, swap

_RULING = Label.Source.RULING


@may_review
@never_cache
def review(request: HttpRequest, criterion_id: int, source: str = Label.Source.QUEUE) -> HttpResponse:
    criterion, _rights = open_queue(request, criterion_id, source)
    # Serving an item draws it and keeps others off it, so the page asks for its first one with a POST.
    if request.method == "POST":
        return swap(describe_showing(criterion, serve_next(criterion, account_of(request), source), source))
    together = list_judged_criteria(criterion.batch) if source != _RULING else []
    is_shared = criterion in together and len(together) > 1
    if is_shared and "alone" not in request.GET:
        return redirect("reading", criterion.batch_id)
    context = {
        "criterion": criterion,
        "is_shared": is_shared,
        "ruling": source == _RULING,
        "status": read_status(criterion, account_of(request)),
    }
    return render(request, "reviews/review.html", context)


@may_manage
@never_cache
def review_item(request: HttpRequest, criterion_id: int, item_id: int) -> HttpResponse:
    criterion, _rights = open_queue(request, criterion_id)
    lease = pick_item(criterion, account_of(request), get_object_or_404(criterion.batch.items.all(), pk=item_id))
    return render(request, "reviews/review.html", describe_showing(criterion, lease, lease.source))


@may_review
@never_cache
def overrule(request: HttpRequest, criterion_id: int, entry_id: int) -> HttpResponse:
    criterion, _rights = open_queue(request, criterion_id, _RULING)
    entry = get_object_or_404(find_overrulable(criterion), pk=entry_id)
    lease = pick_item(criterion, account_of(request), entry.item, _RULING)
    return render(request, "reviews/review.html", describe_showing(criterion, lease, _RULING))


@may_review
@never_cache
def material(request: HttpRequest, criterion_id: int) -> HttpResponse:
    """The item on screen once more, raw or typeset."""
    criterion, _rights = open_queue(request, criterion_id)
    try:
        lease = find_lease(catch_up(criterion), account_of(request), read_lease_id(request.GET.get("lease", "")))
    except InputError as error:
        return refuse(error)
    return swap(describe_showing(criterion, lease, "") | {"raw": "raw" in request.GET}, "reviews/material.html")


@may_review
@never_cache
def revise(request: HttpRequest, criterion_id: int, label_id: int) -> HttpResponse:
    label = get_object_or_404(find_own_labels(request, criterion_id), pk=label_id)
    criterion, _rights = open_queue(request, criterion_id, label.source)
    lease = reopen_label(label, account_of(request))
    earlier = {"earlier": describe_choice(criterion.spec, label.value, lease.order)}
    return render(request, "reviews/review.html", describe_showing(criterion, lease, label.source) | earlier)


@may_review
@require_POST
def label(request: HttpRequest, criterion_id: int) -> HttpResponse:
    criterion, rights = open_queue(request, criterion_id)
    choice, note = request.POST.get("choice", ""), read_note(request.POST.get("note", ""))
    try:
        saved, following = save_label(
            criterion, account_of(request), read_lease_id(request.POST.get("lease", "")), choice, note, rights
        )
    except InputError as error:
        return refuse(error)
    if saved.queued:
        return swap(describe_showing(criterion, following, saved.source))
    messages.success(request, _("Your label is saved."))
    return HttpResponseClientRedirect(_way_back(request, criterion, saved), headers=ACCEPTED)


@may_review
@require_POST
def undo(request: HttpRequest, criterion_id: int) -> HttpResponse:
    source = _RULING if request.POST.get("ruling") else Label.Source.QUEUE
    criterion, _rights = open_queue(request, criterion_id, source)
    try:
        shown_id = read_lease_id(request.POST.get("lease", "")) if request.POST.get("lease") else None
        lease = undo_label(criterion, account_of(request), source, shown_id, read_note(request.POST.get("note", "")))
    except InputError as error:
        return refuse(error)
    return swap(describe_showing(criterion, lease, source) | {"undone": True})


def describe_showing(criterion: Criterion, lease: Lease | None, source: str) -> dict[str, Any]:
    """The context of showing.html."""
    context: dict[str, Any] = {
        "criterion": criterion,
        "ruling": source == _RULING,
    }
    if lease is None:
        again = reverse("adjudicate" if source == _RULING else "review", args=[criterion.pk])
        return context | {
            "status": read_status(criterion),
            "addresses": _find_addresses(criterion.pk) | {"again": again},
        }
    entry = lease.entry
    if source == _RULING and (lease.queued or _may_see_votes(lease.sample, entry)):
        context["votes"] = [
            (
                describe_choice(criterion.spec, vote.value, lease.order),
                vote.note,
                vote.order != lease.order,
                vote.source == _RULING,
            )
            for vote in entry.labels.filter(standing=True)
        ]
    return context | {
        "lease": lease,
        "addresses": _find_addresses(criterion.pk),
        "material": blind_material(criterion, entry.item, lease.order, compared=bool(lease.comparison_id)),
        "buttons": partial(criterion.spec.buttons, len(lease.order)),
        "max_note": str(MAX_NOTE),
    }


def _may_see_votes(sample: Sample, entry: Entry) -> bool:
    """Not if they give away a held-out label, or if the queue may yet ask the adjudicator for a blind vote."""
    may_be_asked = entry.is_awaited or (sample.overlap_percent and not (entry.drawn or entry.ruled))
    return not (may_be_asked or (entry.gold and sample.holds_out(entry.item_id, entry.key)))


@lru_cache
def _find_addresses(criterion_id: int) -> dict[str, str]:
    return {name: reverse(f"review-{name}", args=[criterion_id]) for name in ("label", "undo", "material")}


def _way_back(request: HttpRequest, criterion: Criterion, lease: Lease) -> str:
    if account_of(request).has_perm(MANAGE) and lease.source != Label.Source.QUEUE:
        return f"{reverse('item', args=[criterion.batch_id, lease.entry.item_id])}?criterion={criterion.pk}"
    return reverse("gold-labels" if lease.source == _RULING else "own-labels", args=[criterion.pk])
