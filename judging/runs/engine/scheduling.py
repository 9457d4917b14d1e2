"""Writing down the calls to make, a little ahead of the lanes that make them. The caller holds the run's lock."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from django.db.models import Exists, OuterRef

from judging.models import Call, Item, Outcome, Run
from judging.runs.engine.bulk_sql import insert_rows, read_models
from judging.runs.progress import note_progress
from judging.runs.selection import selected_items
from judging.runs.strategies import StrategyRunner
from judging.sql import list_columns

_WINDOWS_AHEAD = 8
_ITEMS_AHEAD = 100
_REFILLS = 30
_CALL_COLUMNS, _OUTCOME_COLUMNS = (list_columns(model)[1:] for model in (Call, Outcome))  # all but the id


def count_plannable(run: Run, runner: StrategyRunner) -> int:
    """Say how many more items may be begun now. A panel's fastest member must not spend the cap on its own."""
    ahead = max(_ITEMS_AHEAD, _WINDOWS_AHEAD * max(judge.concurrency for judge in runner.judges))
    return max(0, min(run.total, run.pilot or run.total, run.concluded + ahead) - run.planned)


def plan_items(run: Run, runner: StrategyRunner, wanted: int) -> None:
    """Begin the next items in key order. That order is random, so a run that stops early has a fair sample."""
    for _round in range(_REFILLS):
        # It is 0 at once where another of the run's lanes got here first.
        if not (wanted := min(wanted, count_plannable(run, runner))):
            return
        before = run.concluded
        _begin_next(run, runner, wanted)
        wanted = run.concluded - before  # Those that needed no call give the lane nothing to do.


def _begin_next(run: Run, runner: StrategyRunner, wanted: int) -> None:
    rest = selected_items(runner.run).filter(key__gt=run.last_key).order_by("key")
    if run.covers_period:  # It goes through the keys again whenever rows have come.
        begun = [model.objects.filter(run=run.pk, item=OuterRef("pk")) for model in (Call, Outcome)]
        rest = rest.filter(*(~Exists(rows) for rows in begun), pk__gt=run.last_item)
    elif run.live:
        rest = rest.exclude(calls__run=run)
    items = (
        list(rest.select_related("text")[:wanted])
        if runner.needs_text
        else sorted(read_models(rest[:wanted], *list_columns(Item)), key=attrgetter("key"))
    )
    begin_items(run, runner, items)
    if items:
        run.last_key = items[-1].key
    if len(items) < wanted:
        run.total = run.planned


def begin_items(run: Run, runner: StrategyRunner, items: Sequence[Item]) -> None:
    run.planned += len(items)
    store_steps(run, (runner.advance(item, []) for item in items))


def store_steps(run: Run, steps: Iterable[list[Call] | Outcome]) -> None:
    calls, outcomes = [], []
    for step in steps:
        if isinstance(step, Outcome):
            outcomes.append({column: getattr(step, column) for column in _OUTCOME_COLUMNS})
        else:
            calls += [{column: getattr(call, column) for column in _CALL_COLUMNS} for call in step]
    insert_rows(Call, calls)
    insert_rows(Outcome, outcomes)
    if outcomes:
        note_progress(run, len(outcomes))
