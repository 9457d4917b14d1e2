"""Repeated calls, won by a majority.

Each order carries half of the vote, however many calls it gets. That is a plain majority except in one case: when an
odd number of calls all follow the position, the spare call wins nothing and the split is even.

A majority is counted against all the planned calls, failed and unmade ones included. Later calls can only add to it,
so stopping as soon as there is one changes no result.
"""

from collections import Counter
from collections.abc import Sequence
from math import lcm

from judging.kinds.orders import shuffle
from judging.kinds.values import CONFLICT, FAILED
from judging.models import Call, Item
from judging.runs.strategies.steps import Ask, Conclusion, Step, still_to_ask


def plan_rounds(item: Item, count: int) -> list[Ask]:
    """Lay out the calls. A pair's come two by two, one in each order, and a lot decides which goes first."""
    if item.size == 1:
        return [Ask("a", repeat) for repeat in range(count)]
    firsts = (shuffle(2, "rounds", item.external_id, repeat) for repeat in range((count + 1) // 2))
    return [Ask(order, repeat) for repeat, first in enumerate(firsts) for order in (first, first[::-1])][:count]


def ask_until_majority(item: Item, calls: Sequence[Call], count: int) -> Step:
    plan = plan_rounds(item, count)
    per_order = Counter(ask.order for ask in plan)
    weights = {order: lcm(*per_order.values()) // planned for order, planned in per_order.items()}
    half = sum(weights[ask.order] for ask in plan) / 2

    tally: Counter[str] = Counter()
    for call in calls:
        if call.verdict:
            tally[call.verdict] += weights[call.order]
    leader, lead = tally.most_common(1)[0] if tally else ("", 0)
    if lead > half:
        return Conclusion(leader)

    # Ask for the fewest calls that could give the leader a majority.
    asks = []
    for ask in still_to_ask(plan, calls):
        asks.append(ask)
        lead += weights[ask.order]
        if lead > half:
            break
    return asks or _conclude_split(calls)


def _conclude_split(calls: Sequence[Call]) -> Conclusion:
    if not all(call.verdict for call in calls):
        return Conclusion(FAILED)
    favourites = {_favourites(calls, order) for order in {call.order for call in calls}}
    return Conclusion(CONFLICT, flipped=len(favourites) > 1)


def _favourites(calls: Sequence[Call], order: str) -> frozenset[str]:
    tally = Counter(call.verdict for call in calls if call.order == order)
    return frozenset(verdict for verdict, votes in tally.items() if votes == max(tally.values()))
