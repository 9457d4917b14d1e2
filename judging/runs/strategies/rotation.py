"""One call in each of a fixed set of orders. Swapping a pair is rotating two answers."""

from collections.abc import Sequence
from statistics import fmean

from judging.kinds.orders import stable_key, uploaded_order
from judging.kinds.values import CONFLICT, FAILED
from judging.models import Call, Item
from judging.runs.strategies.steps import Ask, Conclusion, Step, still_to_ask


def ask_each_order(orders: Sequence[str], calls: Sequence[Call]) -> Step:
    if asks := still_to_ask(map(Ask, orders), calls):
        return asks
    verdicts = {call.verdict for call in calls}
    if "" in verdicts:
        return Conclusion(FAILED)
    return Conclusion(verdicts.pop()) if len(verdicts) == 1 else Conclusion(CONFLICT, flipped=True)


def mean_scores(calls: Sequence[Call]) -> list[float] | None:
    """Average each answer's scores, in uploaded order. With a rotation missing, the mean would favour a position."""
    scores = [call.scores for call in calls if call.scores]
    if not scores or len(scores) < len(calls):
        return None
    return [fmean(column) for column in zip(*scores, strict=True)]


def rank(item: Item, calls: Sequence[Call]) -> str:
    """List the answers best first: an undisputed winner, then by mean score, then by wins, then by lot."""
    letters = uploaded_order(item.size)
    scores = dict(zip(letters, mean_scores(calls) or [0.0] * item.size, strict=True))

    def merit(letter: str) -> tuple[bool, float, int, int]:
        wins = sum(call.verdict == letter for call in calls)
        return wins == len(calls), scores[letter], wins, stable_key("rank", item.external_id, letter)

    return "".join(sorted(letters, key=merit, reverse=True))
