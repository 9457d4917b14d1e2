"""Running queries where the ORM's own way costs too much.

For a reviewer's key press the SQL is written by hand: the ORM takes longer to build it than the database to run it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from itertools import chain, pairwise
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import BooleanField, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL
from pydantic_core import to_json

_M = TypeVar("_M", bound=Model)
_waiting: ContextVar[list[tuple[str, Sequence[Any]]] | None] = ContextVar("waiting", default=None)


def slots(values: Sized) -> str:
    return f"({', '.join(['%s'] * len(values))})"


def fetch(statement: str, *values: Any) -> list[Any]:
    return _send(statement, values, True)


def execute(statement: str, *values: Any) -> None:
    """Run a statement that changes rows."""
    if (waiting := _waiting.get()) is None:
        _send(statement, values, False)
    else:
        waiting.append((statement, values))


@contextmanager
def saving_round_trips() -> Iterator[None]:
    """Inside a transaction on PostgreSQL, hold back what `execute` is given and send it ahead of the next query."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql":
        yield
        return

    def before_other_queries(run: Callable[..., Any], *arguments: Any) -> Any:
        _flush()
        return run(*arguments)

    token = _waiting.set([])
    try:
        with connection.execute_wrapper(before_other_queries):
            yield
            _flush()
    finally:
        _waiting.reset(token)


def _flush() -> None:
    if waiting := _waiting.get():
        _send(*waiting.pop(), False)


def _send(statement: str, values: Sequence[Any], has_rows: bool) -> list[Any]:
    connection, waiting = connections[DEFAULT_DB_ALIAS], _waiting.get() or []
    ahead = len(waiting)
    if connection.vendor == "sqlite":
        values = [_spell_for_sqlite(value) for value in values]
    while waiting:
        earlier, its_values = waiting.pop()
        statement, values = f"{earlier}; {statement}", [*its_values, *values]
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        for _result in range(ahead):
            cursor.nextset()
        return cursor.fetchall() if has_rows else []


@contextmanager
def streaming(rows: QuerySet[Any, Any], at_once: int = 2_000) -> Iterator[Iterator[Any]]:
    """Go through any number of rows in bounded memory. PostgreSQL needs a transaction for that, so be quick."""
    connection = connections[DEFAULT_DB_ALIAS]
    # On SQLite, a transaction would take the write lock.
    with transaction.atomic() if connection.vendor == "postgresql" and connection.get_autocommit() else nullcontext():
        found: Any = rows.iterator(at_once)
        with closing(found):
            yield found


def among(model: type[_M], column: str, values: Iterable[int | str]) -> QuerySet[_M]:
    """Like an `in` filter, which would have the ORM check and the driver bind each value."""
    connection = connections[DEFAULT_DB_ALIAS]
    given, test = to_json(list(values)).decode(), "IN (SELECT value FROM json_each(%s))"
    if connection.vendor == "postgresql":
        given, test = f"{{{given[1:-1]}}}", "= ANY(%s)"
    return model._default_manager.filter(RawSQL(f'"{column}" {test}', [given], BooleanField()))


def fetch_ahead(statements: Iterable[str]) -> Iterator[list[Any]]:
    """The rows of each in turn. PostgreSQL works on the next statement while the caller goes through these."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql":
        yield from map(fetch, statements)
        return
    connection.ensure_connection()
    shared = connection.connection  # Unlike Django's wrapper, psycopg's connection may be used from any thread.
    with ThreadPoolExecutor(1) as helper, connection.wrap_database_errors:
        sent = (helper.submit(shared.execute, statement) for statement in statements)
        for current, _next in pairwise(chain(sent, [None])):
            yield current.result().fetchall()  # type: ignore[union-attr]


def select(model: type[_M], rest: str, *values: object) -> list[_M]:
    """Read whole rows. `rest` follows the table's name."""
    return [row[0] for row in select_joined([model], f"{model._meta.db_table} {rest}", *values)]


def select_joined(models: Sequence[type[Model]], rest: str, *values: object) -> list[list[Any]]:
    """Read an instance of each model from each row. `rest` follows FROM, and gives the tables no other names."""
    connection = connections[DEFAULT_DB_ALIAS]
    columns, converters = _describe(tuple(models), connection.vendor)
    found = []
    for row in map(list, fetch(f"SELECT {columns} FROM {rest}", *values)):
        for place, convert, column in converters:
            row[place] = convert(row[place], column, connection)
        cells = iter(row)
        found.append([make_instance(model, zip(list_columns(model), cells, strict=False)) for model in models])
    return found


def insert(rows: Sequence[Model]) -> None:
    """Like `bulk_create`, but an automatic id is not read back."""
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    cells = [field.get_db_prep_save(field.pre_save(row, True), connection) for row in rows for field in fields]
    execute(f"INSERT INTO {meta.db_table} ({columns}) VALUES {', '.join([slots(fields)] * len(rows))}", *cells)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _spell_for_sqlite(value: object) -> object:
    if isinstance(value, datetime):
        return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value


def make_instance(model: type[_M], cells: Iterable[tuple[str, Any]]) -> _M:
    """Fill in a stored row as unpickling does it, without `__init__`."""
    instance, state = model.__new__(model), ModelState()
    state.db, state.adding, state.fields_cache = DEFAULT_DB_ALIAS, False, {}
    vars(instance).update(cells, _state=state)
    return instance


def copy_instance(blank: _M, **cells: Any) -> _M:
    """An unsaved row like `blank`, without the cost of `__init__`."""
    instance, state = type(blank).__new__(type(blank)), ModelState()
    state.fields_cache = blank._state.fields_cache.copy()
    vars(instance).update(vars(blank), _state=state, **cells)
    return instance


@cache
def list_columns(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields)


@cache
def _describe(models: tuple[type[Model], ...], _vendor: str) -> tuple[str, list[tuple[int, Any, Any]]]:
    """The list of columns, and the functions with which the ORM would convert their values."""
    connection = connections[DEFAULT_DB_ALIAS]
    columns: list[Any] = [field.cached_col for model in models for field in model._meta.concrete_fields]
    converters = [
        (place, convert, column)
        for place, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    return ", ".join(f'{column.alias}."{column.target.column}"' for column in columns), converters
