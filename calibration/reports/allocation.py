"""Steering the queue toward the strata where people's labels vary most."""

import math

import numpy as np
from django.utils.translation import gettext_noop

from calibration.reports.frames import BALLOT, is_mirrored, score_ballot
from calibration.stats.allocation import adapt_spreads
from calibration.stats.graded import is_graded
from judging.kinds.values import EQUAL
from judging.models import Criterion
from judging.signals import log_change
from reviews.models import Sample, Stratum
from reviews.sampling.allocation import default_spread, next_stratum
from reviews.sampling.samples import catch_up, set_audit_size


def choose_spreads(sample: Sample) -> dict[int, float]:
    """Each stratum's spread, given the labels so far."""
    strata = list(sample.strata.filter(size__gt=0).exclude(outcome=EQUAL))
    spreads = [default_spread(stratum.outcome) for stratum in strata]
    if strata and sample.adaptive and sample.criterion.spec.scores:
        by_stratum = _read_scores(sample)
        scores = [by_stratum.get(stratum.pk, []) for stratum in strata]
        spreads = adapt_spreads(
            [stratum.size for stratum in strata],
            [len(own) for own in scores],
            [sum(own) for own in scores],
            [sum(score**2 for score in own) for own in scores],
            spreads,
            is_graded(np.array([score for own in scores for score in own])),
        )
    return {stratum.pk: spread for stratum, spread in zip(strata, spreads, strict=True)}


def adapt_allocation(sample: Sample) -> None:
    # A statement each and no transaction, so that this can never deadlock with a reviewer's draw.
    for stratum_id, spread in choose_spreads(sample).items():
        Stratum.objects.filter(pk=stratum_id).exclude(spread=spread).update(spread=spread)


def _read_scores(sample: Sample) -> dict[int, list[float]]:
    spec, subject = sample.criterion.spec, sample.criterion.batch.subject
    entries = sample.entries.filter(labelled=True, drawn=True)
    scores: dict[int, list[float]] = {}
    for stratum, lineup, *ballot in entries.values_list("stratum", "item__lineup", *BALLOT).iterator():
        score = score_ballot(spec, spec.write_ballot(*ballot))
        if not math.isnan(score):
            scores.setdefault(stratum, []).append(1 - score if is_mirrored(lineup, subject) else score)
    return scores


def size_audit(criterion: Criterion, more: int) -> int:
    """Set the audit so that the queue's next `more` items, conflicts included, are all within it."""
    strata = list(catch_up(criterion).strata.all())
    sizes, spreads = [stratum.size for stratum in strata], [stratum.spread for stratum in strata]
    drawn = [stratum.drawn for stratum in strata]
    for _draw in range(more):
        if (index := next_stratum(sizes, drawn, spreads)) is None:
            break
        drawn[index] += 1
    size = sum(count for stratum, count in zip(strata, drawn, strict=True) if stratum.audited)
    set_audit_size(
        criterion, size, sum(count for each, count in zip(strata, drawn, strict=True) if each.outcome != EQUAL)
    )
    log_change(gettext_noop("Resized the audit"), criterion)
    return size
