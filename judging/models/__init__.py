from judging.models.batches import Batch, Criterion, Fingerprint, Item, ItemText, Receipt
from judging.models.judges import Judge, Provider
from judging.models.lanes import Heartbeat, Lane
from judging.models.rubrics import Rubric
from judging.models.runs import Call, Outcome, Reply, Run
from judging.models.series import Series
from judging.models.uploads import Upload

__all__ = [
    "Batch",
    "Call",
    "Criterion",
    "Fingerprint",
    "Heartbeat",
    "Item",
    "ItemText",
    "Judge",
    "Lane",
    "Outcome",
    "Provider",
    "Receipt",
    "Reply",
    "Rubric",
    "Run",
    "Series",
    "Upload",
]
