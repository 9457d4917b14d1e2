"""A reviewer's home, their own labels, and the labels that an adjudicator can overrule."""

from collections import Counter, defaultdict
from typing import Any, cast

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from judging.access import may_review
from judging.answers.material import list_passages
from judging.answers.texts import clean_text, list_turns
from judging.models import Batch, Criterion, Series
from judging.sql import select_joined
from reviews.labels.choices import describe_choice
from reviews.models import Entry, Label
from reviews.queue.assignments import Rights, open_criteria, read_rights
from reviews.queue.second_opinions import count_open_queues
from reviews.queue.shortlists import Queue, list_newest_first, read_queues, shortlist_queues
from reviews.versions.blind_queue import list_open_queues
from reviews.versions.sides import Sides

_ROWS_PER_PAGE = 50
_BATCHES_PER_PAGE = 20
_WITH_BATCH = """
    judging_criterion JOIN judging_batch ON judging_batch.id = judging_criterion.batch_id
    WHERE judging_criterion.id = %s AND judging_batch.ready
"""


def account_of(request: HttpRequest) -> AbstractUser:
    return cast(AbstractUser, request.user)


def open_queue(request: HttpRequest, criterion_id: int, source: str = "") -> tuple[Criterion, Rights]:
    """Return the criterion, if whoever is asking may give it labels from this source, or by default from any."""
    for criterion, batch in select_joined([Criterion, Batch], _WITH_BATCH, min(criterion_id, 2**63 - 1)):
        criterion.batch, rights = batch, read_rights(account_of(request), batch)
        if not (rights.allow(source) if source else rights.any):
            raise PermissionDenied
        return criterion, rights
    raise Http404


def find_own_labels(request: HttpRequest, criterion_id: int) -> QuerySet[Label]:
    """Those imported under the account's name too."""
    own = Q(user_id=account_of(request).pk) | Q(reviewer=account_of(request).get_username())
    return Label.objects.filter(own, entry__sample__criterion=criterion_id, standing=True)


def find_overrulable(criterion: Criterion) -> QuerySet[Entry]:
    return Entry.objects.filter(sample__criterion=criterion, labelled=True)


@may_review
def queues(request: HttpRequest) -> HttpResponse:
    found = open_criteria(account_of(request))
    listed, more = _choose_queues(request, found)
    by_batch = defaultdict(list)
    for criterion, rights, status in listed:
        by_batch[criterion.batch, rights].append((criterion, status))
    cards = [
        {
            "batch": batch,
            "rights": rights,
            "rows": rows,
            "is_shared": sum(bool(status.judged or status.running) for _criterion, status in rows) > 1,
            "is_open": any(status.open_items for _criterion, status in rows),
            "is_running": not batch.is_open_period and any(status.running for _criterion, status in rows),
        }
        for (batch, rights), rows in by_batch.items()
    ]
    context = {
        "comparisons": [(each, Sides.of(each.comparison)) for each in list_open_queues(account_of(request))],
        "second_opinions": count_open_queues(account_of(request)),
        "cards": sorted(cards, key=lambda card: not card["is_open"]),
    }
    return render(request, "reviews/queues.html", context | more)


def _choose_queues(request: HttpRequest, found: list[tuple[Criterion, Rights]]) -> tuple[list[Queue], dict[str, Any]]:
    """The short list with links to the rest or, with `?series=`, a page of that series' queues."""
    batches = list_newest_first(found)
    if wanted := request.GET.get("series"):
        own = [batch for batch in batches if batch.series_id and str(batch.series_id) == wanted]
        page = Paginator(own, _BATCHES_PER_PAGE).get_page(request.GET.get("page"))
        listed = read_queues([each for each in found if each[0].batch in page.object_list], account_of(request))
        return listed, {"page": page, "series": own[0].series if own else None}
    listed = shortlist_queues(found, account_of(request))
    left_out = Counter(batch.series_id for batch in {*batches} - {queue[0].batch for queue in listed})
    return listed, {"left_out": [(series, left_out[series.pk]) for series in Series.objects.filter(pk__in=left_out)]}


@may_review
def own_labels(request: HttpRequest, criterion_id: int) -> HttpResponse:
    criterion, rights = open_queue(request, criterion_id)
    newest = find_own_labels(request, criterion_id).select_related("entry__item__text").order_by("-pk")
    page = Paginator(newest, _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [
        (label, _excerpt(criterion, label.entry), describe_choice(criterion.spec, label.value, label.order))
        for label in page
    ]
    context = {"criterion": criterion, "rights": rights, "page": page, "rows": rows}
    return render(request, "reviews/own_labels.html", context)


@may_review
def gold_labels(request: HttpRequest, criterion_id: int) -> HttpResponse:
    """It shows no label, since some are held out."""
    criterion, _rights = open_queue(request, criterion_id, Label.Source.RULING)
    entries = find_overrulable(criterion).select_related("item__text").order_by("key")
    if wanted := clean_text(request.GET.get("id", "")).strip():
        entries = entries.filter(key=criterion.batch.key_of(wanted))
    page = Paginator(entries, _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "criterion": criterion,
        "wanted": wanted,
        "page": page,
        "rows": [(each, _excerpt(criterion, each)) for each in page],
    }
    return render(request, "reviews/gold_labels.html", context)


def _excerpt(criterion: Criterion, entry: Entry) -> str:
    """The last thing that the user asked and, since many items may ask the same, the start of the context."""
    text = entry.item.text
    turns, context = list_turns(text.prompt), list_passages(text.extra, criterion.batch.context_columns)
    asked = next((turn for turn in reversed(turns) if turn.role == "user"), turns[-1])
    return " · ".join([asked.words[:200], *(passage.words[:200] for passage in context[:1])])
