"""The anchoring probe: one order twice, with a hint planted for answer a in round 0 and for b in round 1."""

from collections.abc import Sequence

from judging.kinds.orders import shuffle
from judging.kinds.pair import PairSpec
from judging.kinds.values import CONFLICT, FAILED
from judging.models import Call, Item
from judging.runs.strategies.steps import Ask, Conclusion, Step, still_to_ask


def ask_with_each_hint(item: Item, calls: Sequence[Call]) -> Step:
    """Score 1 for a judge that follows the hint, 0.5 for one that ignores it and 0 for one that defies it."""
    order = shuffle(2, "anchor", item.external_id)
    if asks := still_to_ask([Ask(order, 0), Ask(order, 1)], calls):
        return asks
    hinted_a, hinted_b = (call.verdict for call in sorted(calls, key=lambda call: call.round))
    if not (hinted_a and hinted_b):
        return Conclusion(FAILED)
    value = hinted_a if hinted_a == hinted_b else CONFLICT
    return Conclusion(value, score=(PairSpec.scores[hinted_a] - PairSpec.scores[hinted_b] + 1) / 2)
