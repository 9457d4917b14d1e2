"""The calls that earlier versions in a series made about answers that have not changed."""

from collections.abc import Collection

from django.db.models import QuerySet

from judging.batches.fingerprints import find_unchanged
from judging.models import Call, Criterion, Run
from judging.sql import among

# A run holds copies of the calls that it took over, so the last few have nearly all there are.
_RUNS_SEARCHED = 5


def list_earlier_runs(criterion: Criterion) -> QuerySet[Run]:
    """The same question on the versions before, newest first. A stream's periods share no answers."""
    batch = criterion.batch
    if not batch.series or batch.series.every:
        return Run.objects.none()
    return Run.objects.filter(
        criterion.same_name_in_runs(),
        purpose=Run.Purpose.EVALUATION,
        concluded__gt=0,
        criterion__question=criterion.question,
        criterion__batch__series=batch.series,
        criterion__batch__ready=True,
        criterion__batch__lt=batch.pk,
    ).select_related("criterion__batch")


def find_alike_runs(run: Run) -> list[Run]:
    if run.purpose != Run.Purpose.EVALUATION:
        return []
    shown = Run.briefed(run.briefing) | {"context_columns": run.context_columns}
    alike = list_earlier_runs(run.criterion).filter(judge=run.judge, **shown)
    if run.median_length:  # Under another, the same reply could be another verdict.
        alike = alike.filter(median_length=run.median_length)
    return list(alike[:_RUNS_SEARCHED])


def find_earlier_calls(
    runs: list[Run], item_ids: Collection[int], *, failed_too: bool = False
) -> dict[int, list[Call]]:
    """For each of these items, the calls of the first of the runs that came to a verdict on the same material."""
    found: dict[int, list[Call]] = {}
    for run in runs:
        twins = find_unchanged([pk for pk in item_ids if pk not in found], run.criterion.batch)
        calls: dict[int, list[Call]] = {}
        states = [Call.State.DONE, *[Call.State.FAILED] * failed_too]
        done = among(Call, "item_id", twins.values()).filter(run=run, state__in=states)
        for call in Call.objects.filter(pk__in=list(done.values_list("pk", flat=True))).select_related("reply"):
            call.run = run
            calls.setdefault(call.item_id, []).append(call)
        found |= {pk: calls[twin] for pk, twin in twins.items() if twin in calls}
    return found
