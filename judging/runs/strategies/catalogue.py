"""Which strategies fit which kind of batch."""

from judging.kinds.values import Kind
from judging.models import Strategy

# The first of each is the default.
STRATEGIES: dict[str, tuple[Strategy, ...]] = {
    Kind.PAIR: (Strategy.SWAP, Strategy.SINGLE, Strategy.ROUNDS, Strategy.PANEL, Strategy.ANCHOR),
    Kind.SINGLE: (Strategy.SINGLE, Strategy.ROUNDS, Strategy.PANEL),
    Kind.RANKING: (Strategy.ROTATE, Strategy.SINGLE),
    Kind.CHOICE: (Strategy.ROTATE, Strategy.DERANGE, Strategy.SINGLE),
}


def default_strategy(kind: str) -> Strategy:
    return STRATEGIES[kind][0]


def can_conflict(kind: str, strategy: str) -> bool:
    """Say whether the strategy can leave a conflict that a second judge or a person could settle."""
    return kind != Kind.CHOICE and strategy not in (Strategy.SINGLE, Strategy.ANCHOR)
