"""Aim further labels at the strata where people's labels vary most."""

from collections.abc import Sequence

import numpy as np

from calibration.stats.graded import GradedTally
from calibration.stats.tally import Tally

PILOT_LABELS = 50
_PROPORTIONAL_PART = 0.3
# A stratum that looks unanimous by luck would otherwise be starved of the labels that could show it is not.
_PSEUDO_LABELS = 1.0


def adapt_spreads(
    sizes: Sequence[int],
    counts: Sequence[int],
    sums: Sequence[float],
    squares: Sequence[float],
    priors: Sequence[float],
    graded: bool = False,
) -> list[float]:
    """Spreads that give Neyman's allocation 70% of the effort and a proportional one the rest.

    Per stratum: its items, its labels, their sum, their sum of squares, and the spread to keep during the pilot.
    """
    if sum(counts) < PILOT_LABELS:
        return [float(prior) for prior in priors]
    tally = (GradedTally if graded else Tally)(
        np.array(sizes, dtype=float), np.array(counts, dtype=float), np.array(sums, float), np.array(squares, float)
    )
    deviations = np.sqrt(tally.smooth(_PSEUDO_LABELS)[1])
    relative = deviations / (tally.shares @ deviations)
    return [_PROPORTIONAL_PART + (1 - _PROPORTIONAL_PART) * float(spread) for spread in relative]
