"""Each item's part in the estimate."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from calibration.exports.evidence import Evidence
from calibration.stats.arrays import Codes
from reviews.models import Stratum

_COLUMNS = ("outcome", "ranking", "stratum", "weight", "unsure", "label_score", "judge_score", "predictors")


class Weighing:
    """Keeps only the columns that go into a file, so that the frame can be freed before the writing starts."""

    def __init__(self, evidence: Evidence) -> None:
        self._ids = np.empty(0, np.intp)
        if not (frame := evidence.frame):
            return
        order = np.argsort(frame.ids)
        self._ids = frame.ids[order]
        sample = evidence.estimated or frame.sample
        self._spec, self._order, self._predictors = frame.spec, order, sample.predictors
        self._weights = sample.item_weights()[order]
        self._strata, self._outcomes, self._rankings = frame.strata[order], frame.outcomes[order], frame.rankings[order]
        self._labels, self._unsure, self._scores = sample.values[order], sample.unsure[order], frame.scores[order]
        names = name_strata(evidence.sample.strata.all()) if evidence.sample else {}
        self._names = names | {-pk: f"{name}-labelled" for pk, name in names.items()}  # equal answers, yet no tie

    def describe(self, item_ids: Codes) -> dict[str, Sequence[Any]]:
        """The columns for these items. They hold None where the run has not concluded the item."""
        if not len(self._ids):
            return dict.fromkeys(_COLUMNS, [None] * len(item_ids))
        at = self._ids.searchsorted(item_ids).clip(max=len(self._ids) - 1)
        outcomes, rankings, scores = self._outcomes.names, self._rankings.names, self._scores[at].tolist()
        columns: list[list[Any]] = [
            list(self._spec.write_outcomes([outcomes[code] for code in self._outcomes.codes[at].tolist()], scores)),
            [list(rankings[code]) or None for code in self._rankings.codes[at].tolist()],
            list(map(self._names.get, self._strata[at].tolist())),
            self._weights[at].tolist(),
            self._unsure[at].tolist(),
            [None if math.isnan(score) else score for score in self._labels[at].tolist()],
            [None if math.isnan(score) else score for score in scores],
            [None] * len(at) if self._predictors is None else self._predictors[self._order[at]].tolist(),
        ]
        for place in np.flatnonzero(self._ids[at] != item_ids).tolist():
            for column in columns:
                column[place] = None
        return dict(zip(_COLUMNS, columns, strict=True))


def name_strata(strata: Iterable[Stratum]) -> dict[int, str]:
    """By their outcome. A later stratum with the same outcome is numbered: "conflict", then "conflict-2"."""
    seen: Counter[str] = Counter()
    names = {}
    for stratum in strata:
        seen[stratum.outcome] += 1
        number = seen[stratum.outcome]
        names[stratum.pk] = stratum.outcome if number == 1 else f"{stratum.outcome}-{number}"
    return names
