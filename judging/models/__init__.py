from judging.models.batches import Batch, Criterion, Item, ItemText
from judging.models.judges import Judge, Provider
from judging.models.lanes import Heartbeat, Lane
from judging.models.rubrics import Rubric
from judging.models.runs import Call, Outcome, Reply, Run
from judging.models.uploads import Upload

__all__ = [
    "Batch",
    "Call",
    "Criterion",
    "Heartbeat",
    "Item",
    "ItemText",
    "Judge",
    "Lane",
    "Outcome",
    "Provider",
    "Reply",
    "Rubric",
    "Run",
    "Upload",
]
