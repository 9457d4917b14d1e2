"""Carrying on after a "pick the best" request has failed. Nobody watches a live run, so the next request does it."""

from django.db import transaction

from judging.formats.layouts.rows import ItemRow
from judging.kinds.values import FAILED
from judging.models import Batch, Call, Item, Reply, Run
from judging.runs.engine.scheduling import store_steps
from judging.runs.engine.states import CAP_REACHED, lock_run, update_state
from judging.runs.strategies import StrategyRunner


def is_paused_by_failure(run: Run) -> bool:
    """A person's pause has no reason."""
    return run.state == Run.State.PAUSED and run.pause_reason not in ("", CAP_REACHED)


@transaction.atomic
def resume_after_failure(run: Run) -> None:
    """Fail the items that were waiting: their callers have had an error, and one of them may be the cause."""
    current = lock_run(run.pk)
    if current is None or not is_paused_by_failure(current):
        return
    pending = current.calls.filter(state=Call.State.PENDING)
    items = list(Item.objects.filter(pk__in=pending.values("item")))
    Reply.objects.bulk_create(Reply(call=call, error=current.pause_reason) for call in pending)
    pending.update(state=Call.State.FAILED)
    runner = StrategyRunner(current)
    store_steps(current, [runner.advance(item, list(current.calls.filter(item=item).order_by("pk"))) for item in items])
    current.state, current.pause_reason = Run.State.RUNNING, ""
    update_state(current)
    current.save()


def find_unanswered(batch: Batch, row: ItemRow) -> Item | None:
    """The item that an earlier request for the very same row left without a verdict."""
    item = batch.items.filter(key=batch.key_of(row.id)).select_related("text").first()
    if item is None or item.outcomes.exclude(value=FAILED).exists():
        return None
    text = item.text
    stored = (text.prompt, text.answers, item.model_names, item.category, text.reference, text.extra)
    sent = (row.prompt, list(row.answers), list(row.models), row.category, row.reference, row.extra)
    return item if stored == sent else None
