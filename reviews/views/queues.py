"""A reviewer's home, and their own labels."""

from typing import cast

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from judging.access import may_review
from judging.models import Criterion
from reviews.labels.choices import describe_choice
from reviews.models import Label
from reviews.queue.assignments import open_criteria, read_rights
from reviews.queue.status import read_status

_LABELS_PER_PAGE = 50


def account_of(request: HttpRequest) -> AbstractUser:
    return cast(AbstractUser, request.user)


def open_queue(request: HttpRequest, criterion_id: int, *, to_rule: bool = False) -> Criterion:
    """Return the criterion, if its queue is open to whoever is asking."""
    criterion = get_object_or_404(Criterion.objects.select_related("batch"), pk=criterion_id, batch__ready=True)
    rights = read_rights(account_of(request), criterion.batch)
    if not (rights.adjudicates if to_rule else rights.labels):
        raise PermissionDenied
    return criterion


@may_review
def queues(request: HttpRequest) -> HttpResponse:
    rows = [(criterion, rights, read_status(criterion)) for criterion, rights in open_criteria(account_of(request))]
    rows.sort(key=lambda row: not row[2].waiting)
    return render(request, "reviews/queues.html", {"rows": rows})


@may_review
def own_labels(request: HttpRequest, criterion_id: int) -> HttpResponse:
    criterion = open_queue(request, criterion_id)
    labels = Label.objects.filter(user_id=account_of(request).pk, entry__sample__criterion=criterion, standing=True)
    newest = labels.select_related("entry__item__text").order_by("-pk")
    page = Paginator(newest, _LABELS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(label, _last_words(label), describe_choice(criterion.spec, label.value, label.order)) for label in page]
    return render(request, "reviews/own_labels.html", {"criterion": criterion, "page": page, "rows": rows})


def _last_words(label: Label) -> str:
    prompt = label.entry.item.text.prompt
    return prompt if isinstance(prompt, str) else prompt[-1]["content"]
