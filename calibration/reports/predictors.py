"""What else is known about every item, and can narrow the interval: answer length and other judges' verdicts."""

import numpy as np
from django.db.models import QuerySet

from calibration.models import Adjustment
from calibration.reports.frames import Frame
from calibration.reports.traits import LENGTH, read_traits
from calibration.stats.arrays import Floats
from judging.batches.lookups import evaluations
from judging.models import Criterion, Run

_MOST_OTHER_RUNS = 8


def is_adjusted(criterion: Criterion) -> bool:
    return Adjustment.objects.filter(criterion=criterion).exists()


def set_adjusted(criterion: Criterion, on: bool) -> None:
    if on:
        Adjustment.objects.get_or_create(criterion=criterion)
    else:
        Adjustment.objects.filter(criterion=criterion).delete()


def list_other_runs(run: Run) -> QuerySet[Run]:
    """Only runs over the whole batch: a half-finished one has judged just the items that are also labelled first."""
    others = evaluations(run.criterion).filter(concluded=run.criterion.batch.item_count).exclude(pk=run.pk)
    return others[:_MOST_OTHER_RUNS]


def read_predictors(frame: Frame, run: Run) -> Floats | None:
    """A row per item, turned toward the subject as the labels are. None unless the criterion has opted in."""
    if not is_adjusted(run.criterion):
        return None
    length = read_traits(frame, run)[LENGTH]
    if frame.sizes[0] == 1:
        length = (length - np.median(length)) / np.maximum(length + np.median(length), 1)
    length = np.where(frame.mirrored, -length, length)
    columns = [length, np.sign(length)]
    for other in list_other_runs(run):
        scores = dict(other.outcomes.values_list("item", "score").iterator())
        columns.append(frame.orient(np.array([scores.get(item_id, 0.5) for item_id in frame.ids.tolist()])))
    return np.column_stack(columns)
