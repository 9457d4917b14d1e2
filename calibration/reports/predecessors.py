"""The runs before one in its series that its figures can be held against."""

from collections import defaultdict
from typing import NamedTuple

from calibration.reports.building import Report
from calibration.reports.cache import read_report, read_stored_reports
from calibration.stats.rate_drops import PERIODS_KEPT
from judging.batches.lookups import annotate_failures, choose_run
from judging.models import Batch, Run
from judging.series.membership import list_batches, list_earlier


class Predecessor(NamedTuple):
    run: Run
    report: Report


def list_predecessors(run: Run, *, wait: bool = False) -> list[Predecessor]:
    """Newest first, one for each recent batch where the same judge was asked the same thing about all of it."""
    criterion, batches = run.criterion, list_earlier(run.criterion.batch)
    if not (criterion.batch.is_period or criterion.batch.archived):
        batches = batches.filter(archived=False)  # A version that was set aside must not excuse the next one.
    if not (earlier := list(batches.values_list("pk", flat=True)[:PERIODS_KEPT])):
        return []
    alike = Run.objects.filter(
        criterion.same_name_in_runs(),
        criterion__batch__in=earlier,
        criterion__question=criterion.question,
        purpose=Run.Purpose.EVALUATION,
        concluded__gt=0,
        guidelines=run.guidelines,
        **run.method,
    )
    by_batch, panel = defaultdict(list), set(run.panel.all()) if run.strategy == "panel" else None
    for each in annotate_failures(alike.select_related("judge", "criterion__batch")):
        if each.is_representative and (panel is None or set(each.panel.all()) == panel):
            by_batch[each.criterion.batch_id].append(each)
    runs = [found for pk in earlier if (found := choose_run(by_batch[pk]))]
    stored = read_stored_reports(runs)
    readings = ((each, stored[each.pk] if stored[each.pk].current else read_report(each, wait=wait)) for each in runs)
    return [Predecessor(each, reading.report) for each, reading in readings if reading.report]


def list_successors(batch: Batch) -> list[int]:
    """The ids of the batches that can have this one among their predecessors, oldest first."""
    after = {"starts_on__gt": batch.starts_on} if batch.is_period else {"pk__gt": batch.pk}
    later = list_batches(batch.series_id).filter(**after) if batch.series_id else Batch.objects.none()
    return list(later.values_list("pk", flat=True)[:PERIODS_KEPT])
