"""What a rule can answer: more calls to make, or a conclusion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judging.models import Call


class Ask(NamedTuple):
    order: str
    round: int = 0


@dataclass(frozen=True)
class Conclusion:
    value: str
    flipped: bool = False
    score: float | None = None  # only where it does not follow from the value
    ranking: str = ""


Step = list[Ask] | Conclusion


def still_to_ask(plan: Iterable[Ask], calls: Sequence[Call]) -> list[Ask]:
    made = {(call.order, call.round) for call in calls}
    return [ask for ask in plan if ask not in made]
