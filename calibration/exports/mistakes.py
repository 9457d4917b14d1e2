"""How often the judge is wrong on the items that nobody has checked."""

from dataclasses import replace

import numpy as np

from calibration.stats.arrays import Flags
from calibration.stats.estimates import Estimate, allow_for_unknown
from calibration.stats.sample import MAX_UNLABELLED_SHARE, StratifiedSample


def estimate_mistakes(sample: StratifiedSample, unchecked: Flags) -> Estimate | None:
    """Carry each stratum's share of mistakes, which are the sample's values, over to its unchecked items."""
    sizes = np.bincount(sample.strata[unchecked], minlength=len(sample.keys)).astype(np.float64)
    known = (sizes > 0) & (sample.counts > 0)
    unknown = 1 - sizes[known].sum() / sizes.sum()
    if unknown > MAX_UNLABELLED_SHARE:
        return None
    tally = replace(sample.tally(known), sizes=sizes[known])
    # The figure is about these very items, whose mistakes scatter around the rate even if that is known exactly.
    scatter = float(tally.shares @ tally.smooth(tally.pseudo_labels)[1])
    return allow_for_unknown(Estimate(tally.mean(), *replace(tally, explained=scatter).interval()), unknown)
