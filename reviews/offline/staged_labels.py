"""A file's labels in temporary tables, which take no lock to write, and the few statements that apply them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from judging.batches.bulk_insert import insert_values
from judging.sql import execute, fetch, slots
from reviews.labels.gold import Changes
from reviews.models import Label, Sample, Stratum
from reviews.sampling.drawing import spell_drawn

_ITEMS, _LABELS = "staged_item_#", "staged_label_#"  # each sample has its own, by its id
_RESULT = ["votes", "given", "gold", "labelled", "ruled"]
_CREATE = [
    f"""CREATE TEMPORARY TABLE {_ITEMS} AS
        SELECT item_id, id AS position, key, drawn AS changed, {", ".join(_RESULT)} FROM reviews_entry LIMIT 0""",
    f"CREATE UNIQUE INDEX {_ITEMS}_once ON {_ITEMS} (item_id)",
    f"""CREATE TEMPORARY TABLE {_LABELS} AS
        SELECT id AS item_id, id AS position, id AS replaces, reviewer, value, "order", source, note, gold
        FROM reviews_label LIMIT 0""",
    f"CREATE INDEX {_LABELS}_by_item ON {_LABELS} (item_id)",
]
# A subquery makes each row a look-up. Given a join, PostgreSQL takes a new sample for empty and scans it for each row.
_OF_ENTRY = "(SELECT e.{} FROM reviews_entry e WHERE e.item_id = s.item_id AND e.sample_id = %s)"
_ENTRIES = f"sample_id = %s AND item_id IN (SELECT item_id FROM {_ITEMS})"
_SET_RESULTS = f"""
    INSERT INTO reviews_entry (sample_id, item_id, key, drawn, wanted, reserved, {", ".join(_RESULT)})
    SELECT %s, item_id, key, FALSE, 0, FALSE, {", ".join(_RESULT)} FROM {_ITEMS} WHERE changed ORDER BY position
    ON CONFLICT (item_id, sample_id) DO UPDATE
    SET reserved = FALSE, {", ".join(f"{column} = excluded.{column}" for column in _RESULT)}
"""
_ADD_LABELS = f"""
    INSERT INTO reviews_label (entry_id, source, simulated, created_at, standing, reviewer, value, "order", note, gold)
    SELECT {_OF_ENTRY.format("id")},
        CASE WHEN source <> '' THEN source WHEN {_OF_ENTRY.format("drawn")} THEN %s ELSE %s END,
        %s, %s, TRUE, reviewer, value, "order", note, gold
    FROM {_LABELS} s ORDER BY position
"""


class ItemPlan(NamedTuple):
    """What a file does to one item."""

    key: int
    added: Sequence[tuple[Label, Label | None]]  # each with the label that it replaces; no source means as drawn
    votes: Sequence[str]
    gold: str
    ruled: bool


class Stage:
    def __init__(self, sample: Sample) -> None:
        self._sample_id, self._position = sample.pk, 0

    def _name(self, sql: str) -> str:
        return sql.replace("#", str(self._sample_id))

    def _execute(self, statement: str, *values: object) -> None:
        execute(self._name(statement), *values)

    def _fetch(self, statement: str, *values: object) -> list[Any]:
        return fetch(self._name(statement), *values)

    def create(self) -> None:
        for statement in _CREATE:
            self._execute(statement)

    def drop(self) -> None:
        for table in (_ITEMS, _LABELS):
            self._execute(f"DROP TABLE IF EXISTS {table}")

    def put(self, plans: Mapping[int, ItemPlan]) -> None:
        items: list[Sequence[object]] = []
        labels: list[Sequence[object]] = []
        for item_id, (key, added, votes, gold, ruled) in plans.items():
            result = json.dumps(votes), len(votes), gold, True, ruled
            items.append((item_id, self._position + len(items), key, bool(added), *result))
            for label, earlier in added:
                said = label.reviewer, label.value, label.order, label.source, label.note, label.gold
                labels.append((item_id, self._position + len(labels), earlier and earlier.pk, *said))
        self._position += max(len(items), len(labels))
        insert_values(self._name(_ITEMS), items)
        insert_values(self._name(_LABELS), labels)

    def remove(self, item_ids: Sequence[int]) -> None:
        for table in (_ITEMS, _LABELS):
            self._execute(f"DELETE FROM {table} WHERE item_id IN {slots(item_ids)}", *item_ids)

    def find_lacking(self, flag: str, limit: int) -> list[int]:
        """The first items whose entries are not “drawn”, or not “labelled”."""
        lacking = (
            f"SELECT item_id FROM {_ITEMS} s WHERE {_OF_ENTRY.format(flag)} IS NOT TRUE ORDER BY position LIMIT %s"
        )
        return [item_id for (item_id,) in self._fetch(lacking, self._sample_id, limit)]

    def count_undrawn(self) -> dict[int | None, int]:
        """By stratum, once the labels have been applied."""
        statement = f"SELECT stratum_id, count(*) FROM reviews_entry WHERE {_ENTRIES} AND NOT drawn GROUP BY 1"
        return dict(self._fetch(statement, self._sample_id))

    def apply(self, simulated: bool) -> Changes:
        """The caller holds the sample's lock."""
        self._execute(f"UPDATE reviews_label SET standing = FALSE WHERE id IN (SELECT replaces FROM {_LABELS})")
        self._execute(_SET_RESULTS, self._sample_id)
        sources = Label.Source.DRAWN.value, Label.Source.PICKED.value
        self._execute(_ADD_LABELS, self._sample_id, self._sample_id, *sources, simulated, timezone.now())
        [(saved, changed)] = self._fetch(f"SELECT count(*), count(replaces) FROM {_LABELS}")
        return Changes(saved - changed, changed)

    def count_as_drawn(self, sample: Sample, undrawn: Mapping[int | None, int]) -> None:
        changes = spell_drawn(sample, sum(sample.strata.values_list("drawn", flat=True)))
        self._execute(f"UPDATE reviews_entry SET {changes} WHERE {_ENTRIES} AND NOT drawn", sample.pk)
        for stratum_id, count in undrawn.items():
            if stratum_id:
                Stratum.objects.filter(pk=stratum_id).update(drawn=F("drawn") + count)


@contextmanager
def open_stage(sample: Sample) -> Iterator[Stage]:
    """On PostgreSQL it is one transaction, since a pooler may give the next another connection and so other tables."""
    stage, in_transaction = Stage(sample), connection.vendor == "postgresql"
    try:
        with transaction.atomic() if in_transaction else nullcontext():
            stage.create()
            yield stage
            if in_transaction:
                stage.drop()
    finally:
        if not in_transaction:
            stage.drop()
