"""Labels that come back from a comparison's draw. Its rows are about two batches, which may share their ids."""

from collections.abc import Iterable

from django.db.models import Q
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow
from judging.models import Batch, Criterion
from reviews.models import Comparison, ComparisonEntry, Lease


def split_by_batch(criterion: Criterion, rows: FileRows[LabelRow]) -> dict[Criterion, Iterable[LabelRow]]:
    """Send each row to the batch that its `batch` or its ticket names, if the two batches are being compared."""
    drawn = Comparison.objects.exclude(draw_keys=[]).filter(criterion__batch__ready=True, baseline__batch__ready=True)
    if not drawn.exists():
        return {criterion: rows}
    own = drawn.filter(Q(criterion=criterion) | Q(baseline=criterion)).select_related("criterion", "baseline")
    by_name = {side.batch.name: side for each in own for side in (each.criterion, each.baseline)}
    by_id = {side.pk: side for side in by_name.values()}
    tickets = Lease.objects.filter(sample__criterion__in=by_id, comparison__in=own, user=None)
    by_ticket = {str(pk): by_id[side] for pk, side in tickets.values_list("pk", "sample__criterion")}
    in_any = Q(criteria__comparisons__in=drawn) | Q(criteria__comparisons_as_baseline__in=drawn)
    compared = set(Batch.objects.filter(in_any).values_list("name", flat=True))

    def route(row: LabelRow) -> Criterion:
        if row.ticket:
            return by_ticket.get(row.ticket.lower(), criterion)
        if row.batch in ("", criterion.batch.name) or not (by_name or row.batch in compared):
            return criterion
        if row.batch in by_name:
            return by_name[row.batch]
        cause = _(
            "The row is for the batch “%(name)s”, and no draw has compared that with this batch on this criterion. "
            "Import the file there, or correct its column “batch”."
        )
        raise InputError(cause % {"name": quote(row.batch, 200)})

    targets = dict.fromkeys(
        route(row) for row in rows.only(lambda row: bool(route(row))) if row.label or not row.ticket
    )
    if targets.keys() <= {criterion}:
        return {criterion: rows}
    return {target: rows.only(lambda row, target=target: route(row) == target) for target in targets}  # type: ignore[misc]


def find_compared_items(criterion: Criterion) -> set[int]:
    """The items that a comparison has asked people about."""
    asked = ComparisonEntry.objects.filter(place__gt=0, asked=True)
    new, old = asked.filter(comparison__criterion=criterion), asked.filter(comparison__baseline=criterion)
    return {*new.values_list("new", flat=True), *old.values_list("old", flat=True)}
