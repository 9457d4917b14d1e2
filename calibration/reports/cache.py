"""Keeping each run's report current without making a page wait for a large one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass, replace
from itertools import groupby
from operator import itemgetter

from django.db import IntegrityError
from django.db.models import QuerySet
from pydantic import TypeAdapter

from calibration.models import Loan, Snapshot
from calibration.reports.building import Report, build_report
from calibration.reports.figures.probes import measure_probe
from calibration.reports.probe_runs import find_probes
from judging.models import Run
from reviews.sampling.samples import find_sample

# Up to this many items, a page works the report out itself.
INLINE_ITEMS = 5_000
# Raise it whenever a figure's meaning or the fields of a report change.
_FORMAT = "7"
_REPORTS = TypeAdapter(Report)
# Enough for a headline and the next step.
_OUTLINED = ("judged", "skipped", "outcomes", "labels", "rates", "agreement", "grading", "gaps", "borrowed", "models")
_OUTLINES: TypeAdapter[object] = TypeAdapter(
    make_dataclass("Outline", [(name, Report.__annotations__[name]) for name in _OUTLINED])
)


@dataclass(frozen=True)
class Reading:
    report: Report | None  # None until a large run's first report is ready
    current: bool


def read_report(run: Run, *, wait: bool = False) -> Reading:
    """The run's report. Unless told to wait, return a large run's last one and leave the next to a worker."""
    stored = Snapshot.objects.filter(run=run).first()
    if stored and stored.stamp == _read_stamp(run):
        return Reading(open_snapshot(stored), True)
    if wait or run.concluded <= INLINE_ITEMS:
        return Reading(refresh_report(run), True)
    return Reading(open_snapshot(stored) if stored else None, False)


def read_stored_reports(runs: Sequence[Run], *, outline: bool = False) -> dict[int, Reading]:
    """By run, in two queries. It works nothing out. An `outline` has only the fields of `_OUTLINED`, and is quicker."""
    stamps = read_stamps(Run.objects.filter(criterion__in={run.criterion_id for run in runs}))
    readings = {run.pk: Reading(None, False) for run in runs}
    for pk, stamp, text in Snapshot.objects.filter(pk__in=[*readings]).values_list("pk", "stamp", "report"):
        readings[pk] = Reading(_open(stamp, text, outline), stamp == stamps.get(pk))
    return readings


def open_snapshot(stored: Snapshot) -> Report | None:
    return _open(stored.stamp, stored.report, outline=False)


def _open(stamp: str, text: str, outline: bool) -> Report | None:
    if not stamp.startswith(f"{_FORMAT} "):
        return None
    return Report(**vars(_OUTLINES.validate_json(text))) if outline else _REPORTS.validate_json(text)


def refresh_report(run: Run) -> Report:
    # The stamp is read before the data that it stands for, so a change meanwhile outdates the report.
    # Joining outcomes is such a change, so the bulk of it comes first.
    find_sample(run.criterion)
    stamp = _read_stamp(run)
    run = Run.objects.select_related("judge", "criterion__batch").get(pk=run.pk)
    report = build_report(run, find_sample(run.criterion), Loan.objects.filter(run=run).first())
    report = replace(report, probes={name: measure_probe(probe) for name, probe in find_probes(run).items()})
    fields = {"stamp": stamp, "report": _REPORTS.dump_json(report).decode(), "calibrated": report.calibrated}
    try:
        Snapshot.objects.bulk_create(
            [Snapshot(run=run, **fields)], update_conflicts=True, unique_fields=["run"], update_fields=[*fields]
        )
    except IntegrityError:
        raise Run.DoesNotExist from None
    return report


def read_stamps(runs: QuerySet[Run]) -> dict[int, str]:
    """Name the state of all that each report is made from, in one query. Give all the runs of a criterion or none."""
    shared = ("sample__revision", "revised_at", "batch__subject", "batch__item_count")
    columns = ("criterion", "pk", "revision", "judge", "purpose", "concluded", "loan", "judge__name")
    rows = runs.order_by("criterion", "pk").values_list(*columns, *(f"criterion__{name}" for name in shared))
    stamps = {}
    for _criterion, group in groupby(rows, itemgetter(0)):
        probes, predictors, siblings = defaultdict(list), [], list(group)
        for _id, pk, revision, judge, purpose, concluded, *_others, size in siblings:
            if purpose in Run.PROBING:
                probes[judge].append((pk, revision))
            elif purpose == Run.Purpose.EVALUATION and concluded == size:
                predictors.append((pk, revision))
        for _id, pk, revision, judge, _purpose, _concluded, *rest in siblings:
            stamps[pk] = f"{_FORMAT} {[revision, *rest, probes[judge], predictors]}"
    return stamps


def _read_stamp(run: Run) -> str:
    return read_stamps(Run.objects.filter(criterion=run.criterion_id)).get(run.pk, "")
