"""A probe asks twice in one order, so that position cancels: round 0 favours answer a, and round 1 does not.

What favours it is a planted hint or a change of form. In round 1 of a pair, answer b gets that instead.
"""

from collections.abc import Sequence

from judging.answers.material import show_answer
from judging.judges.prompts.variants import VARIATIONS
from judging.kinds import KindSpec
from judging.kinds.orders import shuffle
from judging.kinds.values import CONFLICT, FAILED, UNALTERED
from judging.models import Call, Item, Run
from judging.runs.strategies.steps import Ask, Conclusion, Step, still_to_ask

PROBE_SIZE = 200


def favour_each_side(run: Run, spec: KindSpec, item: Item, calls: Sequence[Call]) -> Step:
    """Score 1 for a verdict that follows the favour, 0.5 for one that ignores it and 0 for one that defies it."""
    variation = VARIATIONS.get(run.strategy)
    if variation and not calls:
        answers = [show_answer(answer, run.keeps_thinking) for answer in item.text.answers]
        if not variation.alters(answers):
            return Conclusion(UNALTERED)
    order = shuffle(item.size, run.strategy, item.external_id)
    if asks := still_to_ask([Ask(order, 0), Ask(order, 1)], calls):
        return asks
    favoured, other = (call.verdict for call in sorted(calls, key=lambda call: call.round))
    if not (favoured and other):
        return Conclusion(FAILED)
    value = favoured if favoured == other else CONFLICT
    return Conclusion(value, score=(spec.score(favoured) - spec.score(other) + 1) / 2)
