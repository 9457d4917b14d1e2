"""How often the judge is wrong on the items that nobody has checked."""

from dataclasses import replace

import numpy as np

from calibration.reports.frames import Flags
from calibration.stats.arrays import Codes, Floats
from calibration.stats.estimates import Estimate, enclose
from calibration.stats.sample import MAX_UNLABELLED_SHARE, read_sample
from calibration.stats.tally import Tally


def estimate_mistakes(strata: Codes, mistakes: Floats, unchecked: Flags, prompts: Codes) -> Estimate | None:
    """Carry each stratum's share of mistakes, known where it is not NaN, over to its unchecked items."""
    sample = read_sample(strata, mistakes, prompts)
    sizes = np.bincount(sample.strata[unchecked], minlength=len(sample.keys)).astype(np.float64)
    known = (sizes > 0) & (sample.counts > 0)
    unknown = 1 - sizes[known].sum() / sizes.sum()
    if unknown > MAX_UNLABELLED_SHARE:
        return None
    seen = sample.tally(labelled_only=False)
    tally = Tally(sizes[known], seen.counts[known], seen.sums[known], seen.squares[known], seen.cluster_variance)
    # The figure is about these very items, whose mistakes scatter around the rate even if that is known exactly.
    scatter = float(tally.shares @ tally.smooth(tally.pseudo_labels)[1])
    low, high = replace(tally, explained=scatter).interval()
    return enclose(tally.mean(), low * (1 - unknown), high + (1 - high) * unknown)
