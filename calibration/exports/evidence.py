"""What judge and people have said of a batch's items, read once, so that a long export agrees with itself."""

from dataclasses import dataclass

from calibration.reports.frames import Frame, load_frame
from calibration.reports.predictors import read_estimator_input
from calibration.stats.sample import StratifiedSample
from judging.models import Criterion, Run
from reviews.models import Sample
from reviews.sampling.samples import find_sample


@dataclass(frozen=True, slots=True)
class Opinion:
    """People's, on one item. `gold` is empty while they disagree."""

    gold: str
    votes: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    sample: Sample | None  # None for multiple choice
    frame: Frame | None  # None before the first run
    opinions: dict[int, Opinion]  # by item, whether or not the estimate counts them
    estimated: StratifiedSample | None = None  # the estimator's input with its predictors, where they were asked for


def read_evidence(criterion: Criterion, run: Run | None, *, predictors: bool = False) -> Evidence:
    sample = find_sample(criterion)
    frame, opinions = load_frame(run, sample) if run else None, _read_opinions(sample) if sample else {}
    estimated = read_estimator_input(frame, run, sample) if predictors and run and frame else None
    return Evidence(sample, frame, opinions, estimated)


def _read_opinions(sample: Sample) -> dict[int, Opinion]:
    distinct: dict[Opinion, Opinion] = {}
    opinions = {}
    for item_id, gold, votes in sample.entries.filter(labelled=True).values_list("item", "gold", "votes").iterator():
        opinion = Opinion(gold, tuple(votes))
        opinions[item_id] = distinct.setdefault(opinion, opinion)
    return opinions
