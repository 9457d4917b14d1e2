"""What else is known about the items and can narrow the interval: length, models, and every judge's verdicts."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from calibration.reports.frames import HEAD, Frame
from calibration.reports.traits import LENGTH, read_traits
from calibration.stats.arrays import Floats
from calibration.stats.features import compare_with_median, describe_length, describe_models, standardise
from calibration.stats.regression import can_assist
from calibration.stats.sample import StratifiedSample
from judging.batches.lookups import evaluations
from judging.models import Run
from reviews.models import Sample
from reviews.sampling.seen_labels import find_seen_entries

_MOST_RUNS = 8
# A large run's predictors are read for a random part of it. At so many items a label, that adds no error to speak of.
_ITEMS_A_LABEL = 50


def read_estimator_input(frame: Frame, run: Run, sample: Sample | None) -> StratifiedSample:
    """The frame's sample with its predictors, which like the labels are the subject's."""
    if not (sample and run.criterion.spec.has_rate and can_assist(frame.sample)):
        return frame.sample
    head = frame[: max(HEAD, _ITEMS_A_LABEL * frame.sample.evidence)]
    columns = [*_describe_answers(head, run), *_describe_verdicts(head, run, sample)]
    padded = (np.pad(column, (0, len(frame) - len(head)), constant_values=np.nan) for column in columns)
    return replace(frame.sample, predictors=standardise(padded, frame.sample.strata))


def _describe_answers(frame: Frame, run: Run) -> list[Floats]:
    batch, length, size = run.criterion.batch, read_traits(frame, run)[LENGTH], int(frame.sizes[0])
    gaps = compare_with_median(length) if size == 1 else np.where(frame.mirrored, -length, length)
    if batch.subject:
        return describe_length(gaps)
    numbers = {model: number for number, model in enumerate(batch.model_names)}
    sides = frame.lineups.map(lambda lineup: [numbers.get(name, -1) for name in json.loads(lineup) or [""] * size], int)
    return describe_length(gaps) + describe_models(sides)


def _describe_verdicts(frame: Frame, run: Run, sample: Sample) -> Iterator[Floats]:
    """Only runs over the whole batch: a half-finished one has judged just the items that are also labelled first."""
    whole = evaluations(run.criterion).filter(concluded=run.criterion.batch.item_count)
    within = {"item__batch": run.criterion.batch_id, "item__key__lte": int(frame.keys[-1])}
    ids = frame.ids.tolist()
    for other in whole[:_MOST_RUNS]:
        scores = dict(other.outcomes.filter(**within).values_list("item", "score"))
        chances = _read_chances(other, within)
        seen = np.isin(frame.ids, list(find_seen_entries(sample, other).values_list("item", flat=True)))
        for known in [scores, scores | chances] if chances else [scores]:
            yield np.where(seen, np.nan, frame.orient(np.array([known.get(item_id, 0.5) for item_id in ids])))


def _read_chances(run: Run, within: dict[str, int]) -> dict[int, float]:
    """By item, side A's score as the verdicts' probabilities have it."""
    spec, by_item = run.criterion.spec, defaultdict(list)
    calls = run.calls.filter(**within, probabilities__isnull=False).values_list("item", "probabilities")
    for item_id, given in calls.iterator():
        if total := sum((chances := given or {}).values()):
            by_item[item_id].append(sum(spec.score(verdict) * chance for verdict, chance in chances.items()) / total)
    return {item_id: fmean(scores) for item_id, scores in by_item.items()}
