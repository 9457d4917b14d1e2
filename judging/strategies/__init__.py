"""Which calls a run makes for an item, and what it concludes from them."""

from judging.strategies.catalogue import STRATEGIES, can_conflict, default_strategy
from judging.strategies.choices import count_kept_in_order
from judging.strategies.referee import Referee

__all__ = ["STRATEGIES", "Referee", "can_conflict", "count_kept_in_order", "default_strategy"]
