"""New minus old on the prompts that two versions share, by the judge and by people."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from calibration.reports.figures.rates import MAX_CATEGORIES
from calibration.reports.frames import BALLOT, score_ballot
from calibration.stats.arrays import Flags, Floats
from calibration.stats.differences import estimate_difference, sequential_difference
from calibration.stats.estimates import Estimate, rescale
from calibration.stats.sample import StratifiedSample, read_sample
from judging.kinds import KindSpec
from judging.models import Criterion, Run
from judging.sql import streaming
from reviews.models import Comparison, Entry, Label
from reviews.sampling.difference_strata import choose_strata
from reviews.versions.changed_prompts import is_labelled, list_counted, list_drawn
from reviews.versions.matching import Match, Matching, Row, Scores, match_items, score_matches
from reviews.versions.sides import Sides, choose_runs

# The judge's probabilities move a score a little even where it has not changed its mind.
_LEAST_JUDGED_STEP = 0.5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Figures:
    """Counts of prompts, and estimates in the criterion's units."""

    matched: int
    changed: int
    labels: int  # changed, and labelled on both sides
    judge_difference: Estimate | None
    difference: Estimate | None


class Change(NamedTuple):
    match: Match
    judged: Scores
    labelled: Scores
    move: float  # by people where they have spoken, and else by the judge; 0 where neither has

    @property
    def by_people(self) -> bool:
        return self.labelled.change is not None


@dataclass(frozen=True)
class Measurement:
    sides: Sides
    runs: tuple[Run | None, Run | None]  # new, old
    comparison: Comparison | None
    matching: Matching
    changes: list[Change]
    unseen: list[Change]  # unchanged for people, but judged otherwise by a judge that sees more columns
    sample: StratifiedSample  # of the changed prompts, with the labels that chance led to
    order: Floats  # in which they were drawn
    simulated: bool

    @property
    def spec(self) -> KindSpec:
        return self.sides.new.criterion.spec

    @property
    def has_one_judge(self) -> bool:
        """Otherwise the judges' own difference would pass for the versions'."""
        new, old = self.runs
        return bool(new and old and new.judge.name == old.judge.name)

    @cached_property
    def overall(self) -> Figures:
        return self._sum_up(np.ones(len(self.changes + self.unseen), bool), self.matching.matched.total())

    @cached_property
    def categories(self) -> dict[str, Figures]:
        if self.matching.matched.keys() <= {""}:
            return {}
        names = np.array([change.match.new.category for change in self.changes + self.unseen], object)
        largest = sorted(self.matching.matched.most_common(MAX_CATEGORIES))
        return {name: self._sum_up(names == name, matched) for name, matched in largest}

    @cached_property
    def anytime(self) -> Estimate | None:
        """People's difference, with the interval that holds for any number of looks."""
        return self._in_units(sequential_difference(self.sample, self.overall.matched, self.order))

    @property
    def counted(self) -> int:
        return len(self.sample.labelled)

    @property
    def is_exhausted(self) -> bool:
        return self.counted + int(self.sample.unsure.sum()) == len(self.changes) and not self.skipped

    @cached_property
    def skipped(self) -> int:
        """Drawn and passed over, as opposed to looked at and marked “cannot tell”."""
        drawn = list_counted(list_drawn(self.comparison)) if self.comparison else []
        return sum(not is_labelled(entry) for entry in drawn)

    @property
    def worse(self) -> list[Change]:
        """The largest fall first, and among equals those that people have confirmed."""
        return sorted((each for each in self.changes if each.move < 0), key=lambda each: (each.move, -each.by_people))

    @property
    def better(self) -> list[Change]:
        return sorted((each for each in self.changes if each.move > 0), key=lambda each: (-each.move, -each.by_people))

    @cached_property
    def _judged(self) -> StratifiedSample:
        values = _halve([change.judged for change in self.changes + self.unseen])
        return read_sample(np.isnan(values), values, [each.match.new.question for each in self.changes + self.unseen])

    def _sum_up(self, judged: Flags, matched: int) -> Figures:
        """`judged` chooses among the changes, followed by the unseen ones."""
        by_judge = estimate_difference(self._judged.select(judged), matched) if self.has_one_judge else None
        chosen = judged[: len(self.changes)]
        return Figures(
            matched=matched,
            changed=int(chosen.sum()),
            labels=sum(self.changes[at].by_people for at in np.flatnonzero(chosen).tolist()),
            judge_difference=self._in_units(by_judge),
            difference=self._in_units(estimate_difference(self.sample.select(chosen), matched)),
        )

    def _in_units(self, estimate: Estimate | None) -> Estimate | None:
        return estimate and rescale(estimate, 0, self.spec.length)


def measure_difference(sides: Sides, judge: str | None = None) -> Measurement:
    """It stores nothing but fingerprints, which are a cache."""
    runs, matching, comparison = choose_runs(sides, judge), match_items(sides), sides.find_comparison()
    spec, matches = sides.new.criterion.spec, matching.changed
    # The draw is read before the labels, so a label that it counts on is there.
    places = (
        {(each.new_id, each.old_id): each.place for each in list_counted(list_drawn(comparison))} if comparison else {}
    )
    new, old = map(_read_labels, sides.criteria)
    judged = score_matches(matches, runs)
    labelled = [Scores(_orient(match.old, old), _orient(match.new, new)) for match in matches]
    changes = [Change(*each, _choose_move(spec, *each[1:])) for each in zip(matches, judged, labelled, strict=True)]

    pairs = [(match.new.pk, match.old.pk) for match in matches]
    strata = np.array(_read_strata(comparison, pairs) if comparison else choose_strata(judged), str)
    order = np.array([places.get(pair, np.inf) for pair in pairs], float)
    answered = np.array([ours in new and theirs in old for ours, theirs in pairs], bool)
    # A label counts if chance led to its prompt, or if its whole stratum is labelled and so nothing was chosen.
    counts = np.isfinite(order) | ~np.isin(strata, strata[~answered])
    values = np.where(counts, _halve(labelled), np.nan)
    sample = read_sample(strata, values, [match.new.question for match in matches], counts)
    simulated = Label.objects.filter(entry__sample__criterion__in=sides.criteria, standing=True, simulated=True)
    is_simulated = simulated.exists() or any(run and run.judge.simulated for run in runs)
    return Measurement(
        sides, runs, comparison, matching, changes, _find_unseen(matching, runs), sample, order, is_simulated
    )


def _find_unseen(matching: Matching, runs: tuple[Run | None, Run | None]) -> list[Change]:
    if not any(run and run.context_columns for run in runs):
        return []
    judged = zip(matching.unchanged, score_matches(matching.unchanged, runs), strict=True)
    return [Change(match, scores, Scores(None, None), 0.0) for match, scores in judged if scores.change]


def _read_labels(criterion: Criterion) -> dict[int, float]:
    """By item, people's score for answer A; NaN where they could not tell."""
    entries, spec = Entry.objects.filter(sample__criterion=criterion, labelled=True), criterion.spec
    return {
        item: score_ballot(spec, spec.write_ballot(*ballot)) for item, *ballot in entries.values_list("item", *BALLOT)
    }


def _orient(row: Row, labels: dict[int, float]) -> float | None:
    score = labels.get(row.pk, np.nan)
    return None if np.isnan(score) else row.orient(score)


def _read_strata(comparison: Comparison, pairs: list[tuple[int, int]]) -> list[str]:
    """A prompt that has come since the last draw is in a stratum without labels."""
    with streaming(comparison.entries.values_list("new", "old", "stratum")) as entries:
        known = {(new, old): stratum for new, old, stratum in entries}
    return [known.get(pair, "") for pair in pairs]


def _halve(scores: list[Scores]) -> Floats:
    """The statistics take a change from -1 to 1 as a value from 0 to 1."""
    return (np.array([each.change for each in scores], float) + 1) / 2


def _choose_move(spec: KindSpec, judged: Scores, labelled: Scores) -> float:
    """One side's label can stand beside the other's verdict, but not on a scale, where a judge has its own level."""
    if labelled.change is not None:
        return labelled.change if abs(labelled.change) > _ROUNDING else 0.0
    if spec.scale:
        return judged.change if judged.change and abs(judged.change) * spec.length >= _LEAST_JUDGED_STEP else 0.0
    known = (verdict if label is None else label for label, verdict in zip(labelled, judged, strict=True))
    return Scores(*known).change or 0.0
