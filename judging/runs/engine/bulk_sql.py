"""Reading and writing many rows at the least cost.

The ORM's way would cost more than the HTTP request that a row is about. And Python's SQLite driver gives up the
interpreter's lock at every row, to wait for it behind the busy event loop, so rows cross as one JSON list.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import JSONField, Model, QuerySet
from pydantic_core import from_json, to_json

from judging.sql import make_instance

_M = TypeVar("_M", bound=Model)

Rows = Sequence[Mapping[str, object]]  # each with the same columns


def read_rows(rows: QuerySet[Any], *columns: str) -> list[Sequence[Any]]:
    """Like `values_list` for numbers and text, in no set order. A JSON column comes as its text."""
    statement, parameters = rows.values_list(*columns).query.sql_with_params()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(statement, parameters)
            return cursor.fetchall()
        names = ", ".join(f"c{number}" for number in range(len(columns)))
        packed = f"WITH found ({names}) AS ({statement}) SELECT json_group_array(json_array({names})) FROM found"
        cursor.execute(packed, parameters)
        return from_json(cursor.fetchone()[0])


def read_ids(rows: QuerySet[Any]) -> list[int]:
    return [row[0] for row in read_rows(rows, "pk")]


def read_models(rows: QuerySet[_M], *columns: str) -> list[_M]:
    """Like `only`, at a fraction of its cost for each row."""
    model, instances = rows.model, []
    encoded = [column for column in columns if isinstance(model._meta.get_field(column), JSONField)]
    for row in read_rows(rows, *columns):
        values = vars(instance := make_instance(model, zip(columns, row, strict=True)))
        for column in encoded:
            values[column] = values[column] and json.loads(values[column])
        instances.append(instance)
    return instances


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
        cursor.execute(statement, [to_json(rows, inf_nan_mode="null").decode()])
