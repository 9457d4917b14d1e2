"""Labels that a judge's author could have seen. A judge fitted to them agrees with them more than with the rest."""

from datetime import datetime

import numpy as np
from django.db.models import F, Min

from calibration.stats.arrays import Codes, Flags
from judging.kinds.values import EQUAL
from judging.models import Provider, Run
from reviews.models import Label, Sample

POOLED = 0  # the stratum that `pool_seen_labels` makes; no stored one has this id


def find_writing_time(run: Run) -> datetime | None:
    """The latest moment at which someone may have shaped the run's verdicts; None for the built-in prompt as it is."""
    if run.judge.provider == Provider.RECORDED:
        return run.created_at
    times = []
    if run.guidelines and run.criterion.revised_at:
        times.append(min(run.criterion.revised_at, run.created_at))
    for judge in filter(None, [run.judge, run.second_judge, *run.panel.all()]):
        if judge.parameters.get("prompt"):  # A version can be edited until its first run.
            times.append(min(judge.runs.aggregate(first=Min("created_at"))["first"] or run.created_at, run.created_at))
    return max(times, default=None)


def mark_seen(run: Run, sample: Sample, ids: Codes, keys: Codes) -> Flags:
    """The items whose label was there, and not held out, when the run's judge was written."""
    if (written := find_writing_time(run)) is None:
        return np.zeros(len(ids), bool)
    earlier = sample.entries.filter(labelled=True, labels__created_at__lt=written).values_list("item", flat=True)
    return np.asarray(np.isin(ids, list(earlier)) & (keys % 100 >= sample.never_shown_percent))


def pool_seen_labels(sample: Sample, ids: Codes, strata: Codes, labelled: Flags) -> Codes:
    """The strata, without those that a judge could have fitted to a random sample which was imported before it.

    Such labels form one stratum, and take from the others their share of the unlabelled items. Labels that were drawn
    later keep their strata, because the draw was made after the verdicts.
    """
    earlier = sample.entries.filter(
        labelled=True, labels__source=Label.Source.RANDOM, labels__created_at__lt=F("stratum__run__created_at")
    )
    rows = list(earlier.values_list("item", "stratum__run", "labels__created_at"))
    runs = Run.objects.filter(pk__in={run for _item, run, _given in rows}).select_related("judge", "criterion")
    written = {run.pk: time for run in runs if (time := find_writing_time(run))}
    exposed = {item: run for item, run, given in rows if run in written and given < written[run]}
    if not exposed:
        return strata
    affected = sample.strata.filter(run__in=set(exposed.values())).exclude(outcome=EQUAL)
    inside = np.isin(strata, list(affected.values_list("pk", flat=True)))
    pooled = inside & labelled & np.isin(ids, list(exposed))
    if labelled[inside].all() or not pooled.any():
        return strata
    rests = [np.flatnonzero((strata == stratum) & ~pooled) for stratum in np.unique(strata[inside & ~pooled])]
    share = min(pooled.sum() / labelled[inside].sum(), *(1 - labelled[rest].mean() for rest in rests))
    for rest in rests:
        pooled[rest[~labelled[rest]][: round(share * len(rest))]] = True
    return np.where(pooled, POOLED, strata)
