from judging.models import lanes, uploads  # noqa: F401
from judging.models.batches import Batch, Criterion, Item, ItemText
from judging.models.judges import Judge, Provider
from judging.models.runs import Call, Outcome, Reply, Run, Strategy

__all__ = ["Batch", "Call", "Criterion", "Item", "ItemText", "Judge", "Outcome", "Provider", "Reply", "Run", "Strategy"]
