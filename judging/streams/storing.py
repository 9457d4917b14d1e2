"""Adding rows to a period, each of them once. The caller holds the stream's lock."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from judging.batches.bulk_insert import insert_values
from judging.batches.context import find_usual_context
from judging.batches.lookups import find_items
from judging.batches.saving import append_rows, subject_choices
from judging.errors import InputError
from judging.models import Batch, Receipt, Series
from judging.series.inheritance import inherit_subject
from judging.series.membership import list_batches
from judging.streams.arrivals import Arrival
from judging.streams.periods import QUIET

_RECEIPT = "judging_receipt (item_id, series_id, key)"


def drop_repeats(series: Series, rows: Sequence[Arrival]) -> list[Arrival]:
    """The rows of a period that was deleted can be sent again."""
    by_key = {row.key: row for row in rows}
    receipts = Receipt.objects.filter(series=series, key__in=by_key)
    known = dict(receipts.values_list("key", "item__batch__ready"))
    if deleted := [key for key, is_kept in known.items() if not is_kept]:
        receipts.filter(key__in=deleted).delete()
    return [row for key, row in by_key.items() if not known.get(key)]


def store_rows(batch: Batch, rows: Sequence[Arrival], subject: str) -> tuple[list[int], int]:
    """Return the items' keys, and how many had the id of another row of the period. The caller saves the batch."""
    taken, named = set(find_items(batch, [row.id for row in rows])), []
    for row in rows:
        named.append(replace(row, id=f"{row.id[:480]}~{row.key:016x}") if row.id in taken else row)
        taken.add(row.id)
    is_new, columns = not batch.item_count, set(batch.extra_columns)
    item_ids = append_rows(batch, named)
    insert_values(_RECEIPT, [(pk, batch.series_id, row.key) for pk, row in zip(item_ids, rows, strict=True)])
    usual = find_usual_context(column for column in batch.extra_columns if column not in columns)
    batch.context_columns = list(dict.fromkeys([*batch.context_columns, *usual]))
    if is_new:
        batch.subject = _choose_subject(batch, subject)
    elif any(list(row.models).count(batch.subject) != 1 for row in rows) or not _is_contest(batch):
        batch.subject = ""  # As in an upload, a rate is one model's only if that model is in every item.
    assert batch.ends_at
    batch.closes_at = max(batch.ends_at, timezone.now()) + QUIET
    return item_ids, sum(row.id != stored.id for row, stored in zip(rows, named, strict=True))


def _is_contest(batch: Batch) -> bool:
    return len(batch.model_names) in batch.spec.sizes


def _choose_subject(batch: Batch, wanted: str) -> str:
    assert batch.series_id
    choices, last = subject_choices(batch), list_batches(batch.series_id).exclude(subject="").last()
    if wanted in choices:
        return wanted
    batch.subject = next(iter(choices), "")
    try:
        return inherit_subject(batch, last) if last else batch.subject
    except InputError:  # Nobody is there to be asked, and the rows must not be lost.
        return ""
