"""Writing many rows at once, past the ORM, whose work would take most of the time for which an import holds a lock."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model

from judging.formats.layouts.rows import ItemRow
from judging.kinds.orders import stable_key
from judging.models import Batch, Item

_ITEM = "judging_item (id, batch_id, key, prompt_key, size, equal, external_id, category, lineup)"
_TEXT = "judging_itemtext (item_id, prompt, answers, reference, correct, claim, extra)"


class PackedRow(NamedTuple):
    """A clean row as the text of its database columns, in their order."""

    id: str
    category: str
    lineup: str
    prompt: str
    answers: str
    reference: str
    correct: str
    claim: str
    extra: str


_encode = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def pack_row(row: ItemRow) -> PackedRow:
    return PackedRow(
        row.id,
        row.category,
        _encode(row.models),
        _encode(row.prompt),
        _encode(row.answers),
        row.reference,
        row.correct,
        row.claim,
        _encode(row.extra) if row.extra else "{}",
    )


class NewItem(NamedTuple):
    size: int
    equal: bool
    row: PackedRow


def insert_items(batch: Batch, rows: Sequence[NewItem]) -> Sequence[int]:
    """Insert rows and return their primary keys. Needs a transaction."""
    keys = _reserve_keys(Item, len(rows))
    items = [
        (pk, batch.pk, batch.key_of(row.id), stable_key(row.prompt), size, equal, *row[:3])
        for pk, (size, equal, row) in zip(keys, rows, strict=True)
    ]
    insert_values(_ITEM, items)
    insert_values(_TEXT, [(pk, *new.row[3:]) for pk, new in zip(keys, rows, strict=True)])
    return keys


def _list_fields(model: type[Model]) -> list["Field[Any, Any]"]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]


def pack_models(instances: Sequence[Model]) -> list[list[object]]:
    """The values of their columns but the key, for `insert_packed`. Needs no transaction."""
    database, fields = connections[DEFAULT_DB_ALIAS], _list_fields(type(instances[0])) if instances else []
    return [[field.get_db_prep_save(field.pre_save(row, True), database) for field in fields] for row in instances]


def insert_packed(model: type[Model], rows: list[list[object]], keys: Sequence[int] = ()) -> Sequence[int]:
    """Insert rows under these primary keys or new ones, and return the keys. Needs a transaction."""
    keys = keys or _reserve_keys(model, len(rows))
    columns = ", ".join(f'"{field.column}"' for field in [model._meta.pk, *_list_fields(model)])
    insert_values(f"{model._meta.db_table} ({columns})", [(pk, *row) for pk, row in zip(keys, rows, strict=True)])
    return keys


def refresh_statistics() -> None:
    """Until autovacuum comes round, PostgreSQL would plan a large new batch's queries as if it had no items."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE (SKIP_LOCKED) judging_item")


def _reserve_keys(model: type[Model], count: int) -> Sequence[int]:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = f"(SELECT pg_get_serial_sequence('{table}', 'id')::regclass)"
            cursor.execute(f"SELECT array_agg(nextval({sequence})) FROM generate_series(1, %s)", [count])
            return cursor.fetchone()[0]
        # The transaction holds SQLite's only write lock, so nobody else can take these.
        cursor.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = %s", [table])
        first = cursor.fetchone()[0]
        return range(first, first + count)


def insert_values(table: str, rows: Sequence[Sequence[Any]]) -> None:
    if not rows:
        return
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(rows[0]))})", rows)
