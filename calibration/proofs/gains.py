"""Whether a new judge agrees with people more than the old one, on labels that neither was written from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Literal

import numpy as np

from calibration.reports.frames import BALLOT, make_column, score_ballot, share_of
from calibration.stats.estimates import Estimate
from calibration.stats.judge_gains import Gains, count_labels_saved, sequential_gain
from calibration.stats.sample import read_sample
from judging.kinds import KindSpec
from judging.models import Run
from reviews.models import Comparison, Entry, Label
from reviews.versions.changed_prompts import list_counted, list_drawn
from reviews.versions.rivals import Evidence, Rivals, Verdicts, sort_evidence

Verdict = Literal["better", "worse", "undecided"]


@dataclass(frozen=True)
class Saving:
    """For the corrected figure to ± `half_width` on a large batch."""

    half_width: float
    baseline_labels: float
    labels: Estimate  # how many fewer the new judge needs


@dataclass(frozen=True)
class Proof:
    rivals: Rivals
    comparison: Comparison | None
    evidence: Evidence
    strata: dict[int, str]  # of the items that have a place in the comparison
    ballots: dict[int, str]  # of every labelled item
    reached: set[int]  # the items that count: the draw came to them, or nothing was left to choose
    audited: set[int]  # labelled because the batch's own draw came to them
    simulated: bool

    @property
    def spec(self) -> KindSpec:
        return self.rivals.criterion.spec

    @property
    def matched(self) -> int:
        return sum(map(len, vars(self.evidence).values()))

    @cached_property
    def differing(self) -> list[Verdicts]:
        """Those that can be evidence."""
        return [each for each in self.evidence.fresh + self.evidence.held_out if each.differ]

    @cached_property
    def gains(self) -> dict[int, float]:
        """By item that differs and counts, how much more its label backs the new outcome. NaN: nobody could tell."""
        counted = ((each, self.ballots.get(each.pk, "")) for each in self.differing if each.pk in self.reached)
        return {
            each.pk: share_of(self.spec, ballot, each.new) - share_of(self.spec, ballot, each.old)
            for each, ballot in counted
        }

    @property
    def labels(self) -> int:
        return sum(pk in self.ballots for pk in self.gains)

    @property
    def uncounted(self) -> int:
        """Labels that the draw has yet to reach."""
        return sum(each.pk in self.ballots for each in self.differing) - self.labels

    @property
    def is_judging(self) -> bool:
        return any(run.state == Run.State.RUNNING or run.live for run in (self.rivals.new, self.rivals.old))

    @property
    def may_grow(self) -> bool:
        return self.is_judging or Run.State.PAUSED in (self.rivals.new.state, self.rivals.old.state)

    @property
    def is_exhausted(self) -> bool:
        return self.labels == len(self.differing) and not self.may_grow

    @property
    def unknown(self) -> int:
        """The items that were seen, if nothing was held out to stand for them."""
        return 0 if self.evidence.held_out else len(self.evidence.seen)

    @cached_property
    def difference(self) -> Estimate | None:
        found = self.evidence
        rows = found.fresh + found.held_out + found.seen
        earlier = np.arange(len(rows)) - len(found.fresh)
        gains = Gains(
            values=np.array([self.gains.get(each.pk, np.nan) for each in rows], float),
            differs=np.array([each.differ for each in rows], bool),
            drawn=np.array([each.pk in self.reached for each in rows], bool),
            earlier=earlier >= 0,
            held_out=(earlier >= 0) & (earlier < len(found.held_out)),
            strata=make_column(self.strata.get(each.pk, "") for each in rows).codes,
            prompts=np.array([each.prompt_key for each in rows], np.intp),
        )
        return sequential_gain(gains, finished=self.is_exhausted)

    @property
    def result(self) -> Verdict:
        if self.difference and self.difference.low > 0:
            return "better"
        return "worse" if self.difference and self.difference.high < 0 else "undecided"

    @property
    def winner(self) -> Run | None:
        return {"better": self.rivals.new, "worse": self.rivals.old}.get(self.result)

    @cached_property
    def saving(self) -> Saving | None:
        """It takes labels where the judges agree too: held-out ones, and fresh ones from the batch's own audit."""
        found, half_width = self.evidence, self.spec.targets[0]
        if not (self.spec.has_rate and (usable := found.fresh + found.held_out)):
            return None
        # A seen item's new outcome may be learnt by heart, so it takes a held-out item's outcomes, without a label.
        seen = [
            twin._replace(pk=0, prompt_key=each.prompt_key) for each, twin in zip(found.seen, cycle(found.held_out))
        ]
        rows, counted = usable + seen, self.reached | self.audited
        scores = [score_ballot(self.spec, self.ballots.get(each.pk, "") * (each.pk in counted)) for each in rows]
        sample = read_sample([f"{each.old} {each.differ}" for each in rows], scores, [each.prompt_key for each in rows])
        new, old = make_column(each.new for each in rows).codes, make_column(each.old for each in rows).codes
        counts = count_labels_saved(sample, new, old, half_width / self.spec.length)
        return counts and Saving(half_width, *counts)


def measure_gain(rivals: Rivals) -> Proof:
    """It stores nothing but fingerprints, which are a cache."""
    evidence, comparison, spec = sort_evidence(rivals), rivals.find_comparison(), rivals.criterion.spec
    # The draw is read before the labels, so a label that it counts on is there.
    reached = {each.new_id for each in list_counted(list_drawn(comparison))} if comparison else set()
    strata = dict(comparison.entries.values_list("new", "stratum")) if comparison else {}
    entries = Entry.objects.filter(sample__criterion=rivals.criterion, labelled=True)
    rows = list(entries.values_list("item", "drawn", *BALLOT))
    ballots = {item: spec.write_ballot(*ballot) for item, _drawn, *ballot in rows}
    fresh = [each.pk for each in evidence.fresh if each.differ]
    unfinished = {strata.get(pk) for pk in fresh if pk not in ballots}
    reached |= {pk for pk in fresh if strata.get(pk) not in unfinished}
    reached |= {each.pk for each in evidence.held_out}
    simulated = Label.objects.filter(entry__in=entries, standing=True, simulated=True).exists()
    simulated = simulated or rivals.new.judge.simulated or rivals.old.judge.simulated
    audited = {item for item, drawn, *_ballot in rows if drawn}
    return Proof(rivals, comparison, evidence, strata, ballots, reached, audited, simulated)
