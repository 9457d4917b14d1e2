"""Writing many rows with one statement and one parameter, a JSON list.

The ORM's bulk methods would cost more than the rest of a call, and `executemany` hands over the interpreter's lock at
every row while it holds SQLite's.
"""

import json
from collections.abc import Mapping, Sequence

from django.db import connection
from django.db.models import Model

Rows = Sequence[Mapping[str, object]]  # each with the same columns


def insert_rows(model: type[Model], rows: Rows) -> None:
    if rows:
        columns = ", ".join(f'"{column}"' for column in rows[0])
        _execute(f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {columns} FROM {_source(model, rows)}", rows)


def update_rows(model: type[Model], rows: Rows) -> None:
    """Find each row by its `id` and set its other columns."""
    if rows:
        table = model._meta.db_table
        changes = ", ".join(f'"{column}" = given."{column}"' for column in rows[0] if column != "id")
        _execute(f"UPDATE {table} SET {changes} FROM {_source(model, rows)} WHERE {table}.id = given.id", rows)


def _source(model: type[Model], rows: Rows) -> str:
    if connection.vendor == "postgresql":
        return f"json_populate_recordset(NULL::{model._meta.db_table}, %s) AS given"
    cells = ", ".join(f"json_extract(value, '$.{column}') AS \"{column}\"" for column in rows[0])
    return f"(SELECT {cells} FROM json_each(%s)) AS given"


def _execute(statement: str, rows: Rows) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, [json.dumps(rows, allow_nan=False)])
