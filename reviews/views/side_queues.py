"""The review page for the queues beside a batch's own. Neither it nor its addresses say why an item is in one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from judging.access import may_review
from judging.errors import InputError
from judging.models import Criterion
from reviews.models import Comparison, Label, Lease
from reviews.queue import second_opinions
from reviews.queue.status import Status
from reviews.versions import blind_queue
from reviews.versions.changed_prompts import list_reserved
from reviews.views.queues import account_of, open_queue
from reviews.views.review import describe_showing
from reviews.views.swaps import read_lease_id, read_note, refuse, swap


@dataclass(frozen=True)
class SideQueue:
    """One person's way into a queue."""

    criterion: Criterion
    hint: str
    serve: Callable[[], Lease | None]
    save: Callable[[UUID, str, str], Lease | None]
    undo: Callable[[UUID | None, str], Lease]
    find_lease: Callable[[UUID], Lease]
    sum_up: Callable[[], Status]  # in the terms of a batch's queue, whose page it shares


Opener = Callable[[HttpRequest, int], SideQueue]


def open_comparison(request: HttpRequest, comparison_id: int) -> SideQueue:
    comparison, user = get_object_or_404(blind_queue.list_comparisons(), pk=comparison_id), account_of(request)
    if not blind_queue.may_label(user, comparison):
        raise PermissionDenied
    twice = _("A prompt may come twice, once for each version. Label each answer on its own.")
    return SideQueue(
        comparison.criterion,
        _("Label each item as usual.") if comparison.run_id else twice,
        serve=partial(blind_queue.serve_answer, comparison, user),
        save=partial(blind_queue.save_answer, comparison, user),
        undo=partial(blind_queue.undo_answer, comparison, user),
        find_lease=partial(blind_queue.find_own_lease, comparison, user),
        sum_up=partial(_sum_up_comparison, comparison),
    )


def open_second_opinions(request: HttpRequest, criterion_id: int) -> SideQueue:
    criterion, user = open_queue(request, criterion_id, Label.Source.QUEUE)[0], account_of(request)
    return SideQueue(
        criterion,
        _("Label each item as usual."),
        serve=partial(second_opinions.serve_item, criterion, user),
        save=partial(second_opinions.save_opinion, criterion, user),
        undo=partial(second_opinions.undo_opinion, criterion, user),
        find_lease=partial(second_opinions.find_own_lease, criterion, user),
        sum_up=lambda: _sum_up(second_opinions.list_awaited(user).filter(entry__sample__criterion=criterion).count()),
    )


def _sum_up_comparison(comparison: Comparison) -> Status:
    is_judging = bool(comparison.run and comparison.run.has_work)
    awaited, reserved = blind_queue.read_backlog(comparison).awaited, len(list_reserved(comparison))
    return _sum_up(awaited, reserved, goal=comparison.goal, running=is_judging)


def _sum_up(awaited: int, reserved: int = 0, **more: Any) -> Status:
    left = awaited + reserved
    return Status(
        audit_size=0, audit_left=left, judged=1, leased=awaited, reserved=reserved, open_items=awaited, **more
    )


def list_routes(prefix: str, name: str, opener: Opener) -> list[URLPattern]:
    views = {"": (review, ""), "label/": (label, "-label"), "undo/": (undo, "-undo"), "text/": (material, "-material")}
    return [
        path(f"{prefix}/<int:queue_id>/{end}", view, {"opener": opener, "name": name}, name=name + suffix)
        for end, (view, suffix) in views.items()
    ]


@may_review
@never_cache
def review(request: HttpRequest, queue_id: int, opener: Opener, name: str) -> HttpResponse:
    queue = opener(request, queue_id)
    if request.method == "POST":
        return _show(queue, name, queue_id, queue.serve())
    context = {"criterion": queue.criterion, "hint": queue.hint, "status": queue.sum_up()}
    return render(request, "reviews/side_queue.html", context)


@may_review
@require_POST
def label(request: HttpRequest, queue_id: int, opener: Opener, name: str) -> HttpResponse:
    queue, given = opener(request, queue_id), request.POST
    try:
        said = read_lease_id(given.get("lease", "")), given.get("choice", ""), read_note(given.get("note", ""))
        return _show(queue, name, queue_id, queue.save(*said))
    except InputError as error:
        return refuse(error)


@may_review
@require_POST
def undo(request: HttpRequest, queue_id: int, opener: Opener, name: str) -> HttpResponse:
    queue, given = opener(request, queue_id), request.POST
    try:
        shown_id = read_lease_id(given.get("lease", "")) if given.get("lease") else None
        lease = queue.undo(shown_id, read_note(given.get("note", "")))
    except InputError as error:
        return refuse(error)
    return _show(queue, name, queue_id, lease, undone=True)


@may_review
@never_cache
def material(request: HttpRequest, queue_id: int, opener: Opener, name: str) -> HttpResponse:
    queue = opener(request, queue_id)
    try:
        lease = queue.find_lease(read_lease_id(request.GET.get("lease", "")))
    except InputError as error:
        return refuse(error)
    return _show(queue, name, queue_id, lease, "reviews/material.html", raw="raw" in request.GET)


def _show(
    queue: SideQueue,
    name: str,
    queue_id: int,
    lease: Lease | None,
    template: str = "reviews/showing.html",
    **context: object,
) -> HttpResponse:
    addresses = {step: reverse(f"{name}-{step}", args=[queue_id]) for step in ("label", "undo", "material")}
    addresses["again"] = reverse(name, args=[queue_id])
    shown = describe_showing(lease.sample.criterion, lease, lease.source) if lease else {"status": queue.sum_up()}
    return swap(shown | context | {"addresses": addresses}, template)
