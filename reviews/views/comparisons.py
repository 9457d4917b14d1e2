"""The review page for a comparison's changed prompts. Neither it nor its addresses tell the versions apart."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from judging.access import may_review
from judging.errors import InputError
from reviews.models import Comparison, Lease
from reviews.queue.status import Status
from reviews.versions import blind_queue
from reviews.versions.changed_prompts import list_reserved
from reviews.views.queues import account_of
from reviews.views.review import describe_showing
from reviews.views.swaps import read_lease_id, read_note, refuse, swap


@may_review
@never_cache
def review(request: HttpRequest, comparison_id: int) -> HttpResponse:
    comparison = _open(request, comparison_id)
    if request.method == "POST":
        return _show(comparison, blind_queue.serve_answer(comparison, account_of(request)))
    return render(
        request, "reviews/comparison.html", {"criterion": comparison.criterion, "status": _sum_up(comparison)}
    )


@may_review
@require_POST
def label(request: HttpRequest, comparison_id: int) -> HttpResponse:
    comparison, given = _open(request, comparison_id), request.POST
    try:
        said = read_lease_id(given.get("lease", "")), given.get("choice", ""), read_note(given.get("note", ""))
        return _show(comparison, blind_queue.save_answer(comparison, account_of(request), *said))
    except InputError as error:
        return refuse(error)


@may_review
@require_POST
def undo(request: HttpRequest, comparison_id: int) -> HttpResponse:
    comparison, given = _open(request, comparison_id), request.POST
    try:
        shown_id = read_lease_id(given.get("lease", "")) if given.get("lease") else None
        lease = blind_queue.undo_answer(comparison, account_of(request), shown_id, read_note(given.get("note", "")))
    except InputError as error:
        return refuse(error)
    return _show(comparison, lease, undone=True)


@may_review
@never_cache
def material(request: HttpRequest, comparison_id: int) -> HttpResponse:
    comparison = _open(request, comparison_id)
    try:
        lease = blind_queue.find_own_lease(comparison, account_of(request), read_lease_id(request.GET.get("lease", "")))
    except InputError as error:
        return refuse(error)
    return _show(comparison, lease, "reviews/material.html", raw="raw" in request.GET)


def _open(request: HttpRequest, comparison_id: int) -> Comparison:
    comparison = get_object_or_404(blind_queue.list_comparisons(), pk=comparison_id)
    if not blind_queue.may_label(account_of(request), comparison):
        raise PermissionDenied
    return comparison


def _sum_up(comparison: Comparison) -> Status:
    """In the terms of a batch's queue, whose page it shares."""
    backlog, reserved = blind_queue.read_backlog(comparison), len(list_reserved(comparison))
    return Status(
        audit_size=0,
        audit_left=backlog.awaited + reserved,
        judged=1,
        leased=backlog.awaited,
        reserved=reserved,
        open_items=backlog.awaited,
        goal=comparison.goal,
    )


def _show(
    comparison: Comparison, lease: Lease | None, template: str = "reviews/showing.html", **context: object
) -> HttpResponse:
    addresses = {
        name: reverse(f"review-changes-{name}", args=[comparison.pk]) for name in ("label", "undo", "material")
    }
    addresses["again"] = reverse("review-changes", args=[comparison.pk])
    shown = describe_showing(lease.sample.criterion, lease, lease.source) if lease else {"status": _sum_up(comparison)}
    return swap(shown | context | {"addresses": addresses}, template)
