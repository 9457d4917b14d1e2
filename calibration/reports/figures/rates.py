"""The judge's rate, people's rate, and how well the one predicts the other."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from calibration.reports.frames import Frame, in_units
from calibration.stats.accuracy import confusion_table, judge_accuracy
from calibration.stats.arrays import Codes, Flags, Floats
from calibration.stats.estimates import Estimate, effective_size, mean_rate
from calibration.stats.rate_drops import Level
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean
from judging.kinds.pair import OTHER_SIDE
from judging.kinds.values import FAILED

MAX_CATEGORIES = 60


@dataclass(frozen=True)
class Rates:
    """On a scale they are mean scores, in its units, and there is no q1 or q0."""

    items: int = 0
    labels: int = 0
    judged: Estimate | None = None
    corrected: Estimate | None = None
    q1: Estimate | None = None
    q0: Estimate | None = None
    m1: float = 0.0
    m0: float = 0.0

    @property
    def skill(self) -> Estimate | None:
        """q1 + q0, which is 1 for a coin and 2 for a perfect judge."""
        if not (self.q1 and self.q0):
            return None
        total = self.q1.value + self.q0.value
        down = math.hypot(self.q1.value - self.q1.low, self.q0.value - self.q0.low)
        up = math.hypot(self.q1.high - self.q1.value, self.q0.high - self.q0.value)
        return Estimate(total, total - down, total + up)


Measure = Callable[[Frame, StratifiedSample, Flags | None], Rates]


@dataclass(frozen=True)
class Cell:
    """Of the confusion table: the labels seen, and the share of all items that they stand for."""

    outcome: str
    label: float
    labels: int
    share: float


def measure_means(frame: Frame, sample: StratifiedSample, part: Flags | None = None) -> Rates:
    """Of the frame, whose sample this is, or of a part. With no labels only the judge's figure is there."""
    scores, labelled = frame.scores, frame.labelled
    if part is not None:
        sample, scores, labelled = sample.select(part), scores[part], labelled[part]
    judged = mean_counted(scores, sample.clusters) if frame.has_verdicts else None
    return Rates(
        len(scores), int(labelled.sum()), in_units(judged, frame.spec), in_units(estimate_mean(sample), frame.spec)
    )


def mean_counted(scores: Floats, prompts: Codes | None) -> Estimate | None:
    counts = ~np.isnan(scores)
    return mean_rate(scores[counts], None if prompts is None else prompts[counts])


def measure_level(frame: Frame) -> Level | None:
    """A failed call counts as half in a rate, and so an outage would pass for a change in the answers."""
    answered = ~(np.isnan(frame.scores) | frame.outcomes.equals(FAILED))
    scores = frame.scores[answered]
    return Level(float(scores.mean()), effective_size(scores, frame.prompts[answered])) if len(scores) else None


def measure_rates(frame: Frame, sample: StratifiedSample, part: Flags | None = None) -> Rates:
    """`measure_means`, with q1 and q0."""
    means, testing = measure_means(frame, sample, part), frame.testing if part is None else frame.testing & part
    if not frame.has_verdicts:
        return means
    if frame.set_aside.any():
        sample, testing = sample.without_labels(frame.set_aside), testing & ~frame.recited
    return replace(
        means, **vars(judge_accuracy(sample if testing.all() else sample.select(testing), frame.scores[testing]))
    )


def measure_categories(frame: Frame, measure: Measure = measure_rates) -> dict[str, Rates]:
    """The largest categories, each from its own items and labels alone."""
    counts = frame.categories.count()
    if not any(counts):
        return {}
    largest = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_CATEGORIES]
    parts = ((name, frame.categories.equals(name)) for name in sorted(largest))
    return {name: measure(frame, frame.sample, part) for name, part in parts}


def orient_outcomes(frame: Frame) -> list[str]:
    """Each item's outcome, with "a" for a win of the subject."""
    as_stored = frame.outcomes.map(str, object)
    mirrored = frame.outcomes.map(lambda name: OTHER_SIDE.get(name, name), object)
    return list(np.where(frame.mirrored, mirrored, as_stored))


def tabulate_confusion(frame: Frame) -> list[Cell]:
    # Reviewers who are deadlocked stand in the column of ties.
    labels = np.where((frame.labels > 0) & (frame.labels < 1), 0.5, frame.labels)
    table = confusion_table(frame.sample.with_values(labels), orient_outcomes(frame))
    return [Cell(str(outcome), label, cell.labels, cell.share) for (outcome, label), cell in table.items()]


def find_gaps(frame: Frame, stratum_names: Mapping[int, str]) -> dict[str, float]:
    """The outcomes that no label has reached, each with its share of the items."""
    gaps: dict[str, float] = {}
    for stratum, share in frame.sample.unlabelled_strata().items():
        name = stratum_names[int(str(stratum))]
        gaps[name] = gaps.get(name, 0.0) + share
    return gaps
