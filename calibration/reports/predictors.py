"""What else is known about every item, and can narrow the interval: answer length and other judges' verdicts."""

from dataclasses import replace

import numpy as np
from django.utils.translation import gettext_noop

from calibration.models import Adjustment
from calibration.reports.frames import Frame
from calibration.reports.traits import LENGTH, read_traits
from calibration.stats.sample import StratifiedSample
from judging.batches.lookups import evaluations
from judging.models import Criterion, Run
from judging.signals import log_change

_MOST_OTHER_RUNS = 8


def is_adjusted(criterion: Criterion) -> bool:
    return Adjustment.objects.filter(criterion=criterion).exists()


def set_adjusted(criterion: Criterion, on: bool) -> None:
    if on == is_adjusted(criterion):
        return
    if on:
        Adjustment.objects.get_or_create(criterion=criterion)
    else:
        Adjustment.objects.filter(criterion=criterion).delete()
    log_change(gettext_noop("Changed how the rate is estimated"), criterion)


def read_estimator_input(frame: Frame, run: Run) -> StratifiedSample:
    """The frame's sample, with predictors where the criterion has opted in. Like labels, they are the subject's."""
    if not (run.criterion.spec.has_rate and is_adjusted(run.criterion)):
        return frame.sample
    length = read_traits(frame, run)[LENGTH]
    if frame.sizes[0] == 1:
        length = (length - np.median(length)) / np.maximum(length + np.median(length), 1)
    length = np.where(frame.mirrored, -length, length)
    columns = [length, np.sign(length)]
    # Only runs over the whole batch: a half-finished one has judged just the items that are also labelled first.
    others = evaluations(run.criterion).filter(concluded=run.criterion.batch.item_count).exclude(pk=run.pk)
    for other in others[:_MOST_OTHER_RUNS]:
        scores = dict(other.outcomes.values_list("item", "score").iterator())
        columns.append(frame.orient(np.array([scores.get(item_id, 0.5) for item_id in frame.ids.tolist()])))
    return replace(frame.sample, predictors=np.column_stack(columns))
