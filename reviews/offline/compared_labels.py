"""Labels that come back from a comparison's draw. Its rows are about two batches, which may share their ids."""

from collections.abc import Iterable

from django.db.models import Q
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow
from judging.models import Criterion
from reviews.models import Comparison, ComparisonEntry, Lease, Sample


def split_by_batch(criterion: Criterion, rows: FileRows[LabelRow]) -> dict[Criterion, Iterable[LabelRow]]:
    """Send each row to the batch that its `batch` or its ticket names, if the two batches are being compared."""
    batch = criterion.batch
    compared = Sample.objects.filter(compared=True, criterion__batch__ready=True)
    if not (known := set(compared.values_list("criterion__batch__name", flat=True))):
        return {criterion: rows}
    own = Comparison.objects.filter(Q(criterion=criterion) | Q(baseline=criterion)).exclude(draw_keys=[])
    sides = Criterion.objects.filter(Q(comparisons__in=own) | Q(comparisons_as_baseline__in=own), batch__ready=True)
    by_id = {side.pk: side for side in sides.select_related("batch")}
    by_name = {side.batch.name: side for side in by_id.values()}
    if batch.name not in known or compared.filter(criterion=criterion).exists():
        by_name[batch.name] = criterion
    tickets = Lease.objects.filter(sample__criterion__in=by_id, comparison__in=own, user=None)
    by_ticket = {str(pk): by_id[side] for pk, side in tickets.values_list("pk", "sample__criterion")}

    def route(row: LabelRow) -> Criterion:
        if row.ticket:
            return by_ticket.get(row.ticket.lower(), criterion)
        if row.batch in by_name:
            return by_name[row.batch]
        if not row.batch or known.isdisjoint((row.batch, batch.name)):  # The column means something else.
            return criterion
        cause = _(
            "The row is for the batch “%(name)s”, which no draw on this batch and criterion has rows for. "
            "Name the draw's batch and criterion, or take out such rows."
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
