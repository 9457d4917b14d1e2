"""Which calls a run makes for an item, and what it concludes from them."""

from judging.runs.strategies.catalogue import STRATEGIES, can_conflict, list_strategies
from judging.runs.strategies.exact_match import count_kept_in_order
from judging.runs.strategies.runner import StrategyRunner

__all__ = ["STRATEGIES", "StrategyRunner", "can_conflict", "count_kept_in_order", "list_strategies"]
