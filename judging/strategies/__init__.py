"""Which calls a run makes for an item, and what it concludes from them."""

from judging.strategies.catalogue import STRATEGIES, can_conflict, default_strategy
from judging.strategies.referee import Referee

__all__ = ["STRATEGIES", "Referee", "can_conflict", "default_strategy"]
