"""What a run's way of judging costs, whether or not its replies had been paid for already."""

from dataclasses import dataclass

from django.db.models import Count, Max, Sum

from judging.models import Call, Run

_TOKENS = ("input", "output", "cache_write")


@dataclass(frozen=True)
class UnitCost:
    calls_per_item: float
    tokens_per_item: float | None  # None for verdicts that were recorded elsewhere
    cost_per_thousand: float | None  # items, at today's prices; None without prices


def measure_unit_cost(run: Run) -> UnitCost:
    judges, items = {judge.pk: judge for judge in run.judges}, max(run.concluded, 1)
    ended = run.calls.exclude(state=Call.State.PENDING)
    if run.concluded < run.total:  # Calls are ahead of outcomes, so both are counted on the same items.
        outcomes = run.outcomes.filter(pk__lte=run.outcomes.aggregate(last=Max("pk", default=0))["last"])
        ended, items = ended.filter(item__in=outcomes.values("item")), max(outcomes.count(), 1)
    rows = ended.values_list("judge").annotate(
        count=Count("pk"), **{f"{name}_sum": Sum(f"{name}_tokens", default=0) for name in _TOKENS}
    )
    calls, tokens, cost = 0, 0, 0.0
    for judge_id, count, read, written, cached in rows.order_by():
        calls, tokens = calls + count, tokens + read + written
        cost += judges[judge_id].price(read, written, cached)
    return UnitCost(calls / items, tokens / items or None, 1000 * cost / items or None)
