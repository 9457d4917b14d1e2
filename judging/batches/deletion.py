"""Deleting batches a piece at a time, and clearing up after imports and deletions that were cut short."""

from datetime import timedelta
from uuid import uuid4

from django.db import transaction
from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext_noop

from judging.models import Batch, Call, Item, Outcome, Run
from judging.signals import log_change

_ITEMS_AT_ONCE = 500
_ITEMS_IN_A_REQUEST = 2_000
_ABANDONED_AFTER = timedelta(minutes=10)


def hidden_name() -> str:
    """A name for a batch that is not ready, so that it never stands in the way of a real one."""
    return f"hidden-{uuid4().hex}"


def count_labels(batch: Batch) -> int:
    return batch.criteria.aggregate(count=Count("sample__entries__labels"))["count"]


def delete_batch(batch: Batch) -> None:
    """The batch is gone from view at once. A large one's rows are left to a worker, which calls purge_abandoned."""
    _hide_batch(batch)
    log_change(gettext_noop("Deleted a batch"), batch)
    if batch.item_count <= _ITEMS_IN_A_REQUEST:
        purge_batch(batch.pk)


def _hide_batch(batch: Batch) -> None:
    """Take the batch off every page, free its name and stop its runs. What remains is abandoned."""
    with transaction.atomic():
        Batch.objects.filter(pk=batch.pk).update(ready=False, name=hidden_name(), touched_at=None)
        unfinished = [Run.State.RUNNING, Run.State.PAUSED]
        Run.objects.filter(criterion__batch=batch, state__in=unfinished).update(state=Run.State.CANCELLED)


def purge_batch(batch_id: int) -> None:
    """Delete a hidden batch. Items go first, since nearly every other row hangs on one."""
    batch = Batch.objects.filter(pk=batch_id, ready=False)
    items = Item.objects.filter(batch_id=batch_id).order_by("key").values_list("pk", "key")
    after = -1
    while batch.update(touched_at=timezone.now()) and (piece := list(items.filter(key__gt=after)[:_ITEMS_AT_ONCE])):
        Item.objects.filter(pk__in=[pk for pk, _key in piece]).only("pk").delete()
        after = piece[-1][1]
    for model in (Call, Outcome):  # those of an import of verdicts, which are about another batch's items
        rows = model.objects.filter(run__in=Run.objects.filter(criterion__batch__in=batch)).values_list("pk", flat=True)
        while batch.update(touched_at=timezone.now()) and (ids := list(rows[:_ITEMS_AT_ONCE])):
            model.objects.filter(pk__in=ids).only("pk").delete()
    batch.delete()


def purge_abandoned() -> None:
    """Delete the hidden batches that nobody is working on."""
    abandoned = Batch.objects.filter(ready=False).exclude(touched_at__gt=timezone.now() - _ABANDONED_AFTER)
    for batch_id in list(abandoned.values_list("pk", flat=True)):
        # The new name tells an import that was only stalled that its batch is gone.
        if abandoned.filter(pk=batch_id).update(name=hidden_name(), touched_at=timezone.now()):
            purge_batch(batch_id)
