"""What judge and people have said of a batch's items, read once, so that a long export agrees with itself."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.frames import Frame, load_frame
from calibration.stats.arrays import Codes, Floats
from calibration.stats.stratified import weights
from judging.kinds import Kind
from judging.models import Criterion, Run
from reviews.models import Sample, Stratum
from reviews.sampling import catch_up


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
    stratum_names: dict[int, str]

    @cached_property
    def weights(self) -> Floats:
        return weights(self.frame.strata, self.frame.labels) if self.frame else np.zeros(0)

    def locate(self, item_id: int) -> int | None:
        """The item's index in the frame, if the run has concluded it."""
        if not self.frame:
            return None
        at = int(self._sorted_ids.searchsorted(item_id))
        return int(self._by_id[at]) if at < len(self._by_id) and self._sorted_ids[at] == item_id else None

    def weigh(self, index: int | None) -> dict[str, object]:
        """The stratum and weight of the item at that index."""
        if index is None or not self.frame:
            return {}
        return {"stratum": self.stratum_names.get(int(self.frame.strata[index])), "weight": float(self.weights[index])}

    @cached_property
    def _by_id(self) -> Codes:
        return np.argsort(self.frame.ids if self.frame else [])

    @cached_property
    def _sorted_ids(self) -> Codes:
        return np.sort(self.frame.ids if self.frame else [])


def read_evidence(criterion: Criterion, run: Run | None) -> Evidence:
    if criterion.batch.kind == Kind.CHOICE:
        return Evidence(None, load_frame(run, None) if run else None, {}, {})
    sample = catch_up(criterion)
    frame = load_frame(run, sample) if run else None
    return Evidence(sample, frame, _read_opinions(sample), name_strata(sample.strata.all()))


def _read_opinions(sample: Sample) -> dict[int, Opinion]:
    distinct: dict[Opinion, Opinion] = {}
    opinions = {}
    for item_id, gold, votes in sample.entries.filter(labelled=True).values_list("item", "gold", "votes").iterator():
        opinion = Opinion(gold, tuple(votes))
        opinions[item_id] = distinct.setdefault(opinion, opinion)
    return opinions


def name_strata(strata: Iterable[Stratum]) -> dict[int, str]:
    """By their outcome. A later stratum with the same outcome is numbered: "conflict", then "conflict-2"."""
    seen: Counter[str] = Counter()
    names = {}
    for stratum in strata:
        seen[stratum.outcome] += 1
        number = seen[stratum.outcome]
        names[stratum.pk] = stratum.outcome if number == 1 else f"{stratum.outcome}-{number}"
    return names
