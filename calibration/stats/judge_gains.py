"""What one judge gains over another: in agreement with people, and in labels saved."""

from dataclasses import dataclass

import numpy as np

from calibration.stats.arrays import Codes, Flags, Floats, add_up
from calibration.stats.clustering import Z
from calibration.stats.differences import bound_difference
from calibration.stats.estimates import Estimate, enclose, rescale, share_interval
from calibration.stats.sample import StratifiedSample, read_sample
from calibration.stats.sequential import mixture_z
from calibration.stats.stratified import estimate_mean, paired_difference

# Both directions count as errors here, so the one look at the end errs only 1.2 times in 100 in all.
LAST_Z = 2.5
_LEAST_LABELS = 20


@dataclass(frozen=True)
class Gains:
    """Per item that both judges have judged."""

    values: Floats  # how much more its label backs the new outcome than the old; NaN without a label that counts
    differs: Flags  # the others gain 0
    drawn: Flags  # it should have a label by now. Without one, the interval allows it any gain
    earlier: Flags  # it had a label when a judge was written
    held_out: Flags  # of those, the ones that the writer did not see
    strata: Codes  # of the items that differ and are not earlier
    prompts: Codes


def sequential_gain(gains: Gains, *, finished: bool) -> Estimate | None:
    """Agreement with people, new minus old, with an interval that holds however often it is looked at.

    It is `finished` once there is nothing more to label. The held-out items stand for all the earlier ones, which an
    audit chose unevenly: left out, they would take the old judge's conflicts with them. With none held out, the
    interval allows the earlier items any gain.
    """
    unknown = gains.earlier & ~gains.held_out.any()
    if not (matched := int((~unknown).sum())):
        return None
    usable, rows = ~gains.earlier | gains.held_out, (gains.earlier | gains.differs) & ~unknown
    values = np.where(usable, np.where(gains.differs, gains.values, 0), np.nan)
    found: Estimate | None = Estimate(0.0, 0.0, 0.0)
    if rows.any():
        columns = np.where(gains.earlier, -1, gains.strata), (values + 1) / 2, gains.prompts, gains.drawn & usable
        z = LAST_Z if finished else mixture_z(int((gains.differs & ~np.isnan(values)).sum()))
        found = bound_difference(read_sample(*(column[rows] for column in columns)), matched, z)
    elif not finished:  # They have not differed so far, but may on the items to come.
        limit = share_interval(0, len(np.unique(gains.prompts[~unknown])) * (Z / mixture_z(matched)) ** 2).high
        found = Estimate(0.0, -limit, limit)
    share = float(unknown.mean())
    return found and enclose(found.value, found.low * (1 - share) - share, found.high * (1 - share) + share)


def count_labels_saved(
    sample: StratifiedSample, new: Codes, old: Codes, half_width: float
) -> tuple[float, Estimate] | None:
    """The labels that the old judge needs for this half-width on a large batch, and how many fewer the new one does.

    `sample` has people's scores, and `new` and `old` number each item's outcomes. The need goes with how far the scores
    vary among the items that have the same outcome.
    """
    if len(sample.labelled) < _LEAST_LABELS:
        return None
    after, before = _square_errors(sample, new), _square_errors(sample, old)
    need, saved = estimate_mean(sample.with_values(before)), paired_difference(sample, before, after)
    if not (need and saved):
        return None
    factor = (Z / half_width) ** 2
    return factor * need.value, rescale(enclose(saved.value, saved.low, min(saved.high, need.value)), 0, factor)


def _square_errors(sample: StratifiedSample, outcomes: Codes) -> Floats:
    """Each label against the others of its outcome. With itself among them, more outcomes would always look better."""
    weights, scores, own = sample.weights, sample.values[sample.labelled], outcomes[sample.labelled]
    others = add_up(own, weights)[own] - weights
    sums = add_up(own, weights * scores)[own] - weights * scores
    overall = np.full(len(own), weights @ scores / weights.sum())
    errors = np.full(len(sample.values), np.nan)
    errors[sample.labelled] = np.minimum(1, (scores - np.divide(sums, others, overall, where=others > 1e-9)) ** 2)
    return errors
