"""Each item's part in the estimate."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from calibration.exports.evidence import Evidence
from reviews.models import Stratum


class Weighing:
    """Keeps only the columns that go into a file, so that the frame can be freed before the writing starts."""

    def __init__(self, evidence: Evidence) -> None:
        self._ids = np.empty(0, np.intp)
        if not (frame := evidence.frame):
            return
        order = np.argsort(frame.ids)
        self._ids = frame.ids[order]
        sample = evidence.estimated or frame.sample
        self._order, self._predictors = order, sample.predictors
        self._weights = sample.item_weights()[order]
        self._strata, self._outcomes, self._rankings = frame.strata[order], frame.outcomes[order], frame.rankings[order]
        self._labels, self._unsure, self._scores = sample.values[order], sample.unsure[order], frame.scores[order]
        names = name_strata(evidence.sample.strata.all()) if evidence.sample else {}
        self._names = names | {-pk: f"{name}-labelled" for pk, name in names.items()}  # equal answers, yet no tie

    def describe(self, item_id: int) -> dict[str, Any]:
        """Empty if the run has not concluded the item."""
        at = int(self._ids.searchsorted(item_id))
        if at == len(self._ids) or self._ids.item(at) != item_id:
            return {}
        label_score = self._labels.item(at)
        return {
            "outcome": self._outcomes.names[self._outcomes.codes.item(at)],
            "ranking": list(self._rankings.names[self._rankings.codes.item(at)]) or None,
            "stratum": self._names.get(self._strata.item(at)),
            "weight": self._weights.item(at),
            "unsure": self._unsure.item(at),
            "label_score": None if math.isnan(label_score) else label_score,
            "judge_score": self._scores.item(at),
            "predictors": None if self._predictors is None else self._predictors[self._order.item(at)].tolist(),
        }


def name_strata(strata: Iterable[Stratum]) -> dict[int, str]:
    """By their outcome. A later stratum with the same outcome is numbered: "conflict", then "conflict-2"."""
    seen: Counter[str] = Counter()
    names = {}
    for stratum in strata:
        seen[stratum.outcome] += 1
        number = seen[stratum.outcome]
        names[stratum.pk] = stratum.outcome if number == 1 else f"{stratum.outcome}-{number}"
    return names
