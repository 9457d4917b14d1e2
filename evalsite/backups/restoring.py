"""Restoring a backup: build the tables as they were, fill them, then migrate."""

import gzip
import json
import zlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from filelock import FileLock

from evalsite.backups.tables import APPS, END, FORMAT, Migration, applied_migrations, models_at
from judging.batches.lookups import in_pieces
from judging.errors import InputError
from judging.management.base import migrate_if_needed

# Everything worth keeping hangs from one of these. A site that has only been started has none.
_ROOTS = {"accounts_user", "judging_batch", "judging_judge"}
_CONVERTED = {"BinaryField", "DateField", "DateTimeField", "UUIDField"}


def restore_backup(path: Path) -> int:
    """Restore all of a backup or none of it, into a database that holds no data. Return how many rows it had."""
    lines = _read_lines(path)
    header = next(lines, None)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _unreadable(path)
    migrations = [(app, name) for app, name in header["migrations"]]
    models = models_at(migrations)
    with FileLock(settings.EVALSITE_HOME / "migrate.lock"):
        _rebuild_tables(migrations)
        try:
            rows = _fill_tables(models, lines)
        except (DataError, IntegrityError) as error:
            raise InputError(f"The database refused the backup, so nothing was restored: {error}") from error
    migrate_if_needed()
    return rows


def _read_lines(path: Path) -> Iterator[Any]:
    line = None
    try:
        with gzip.open(path, "rt", encoding="ascii") as texts:
            for line in map(json.loads, texts):
                if line != END:
                    yield line
    except (EOFError, ValueError, gzip.BadGzipFile, zlib.error) as error:
        raise _unreadable(path) from error
    if line != END:
        raise _unreadable(path)


def _unreadable(path: Path) -> InputError:
    return InputError(f"{path} is damaged, cut short or not an Evalsite backup. Nothing was restored.")


def _rebuild_tables(migrations: list[Migration]) -> None:
    present = models_at(applied_migrations())
    if any(present[table]._base_manager.exists() for table in _ROOTS & present.keys()):
        raise InputError(
            "This installation has accounts, batches or judges, and a restore never overwrites them. "
            "Point EVALSITE_HOME at a new folder, or DATABASE_URL at an empty database."
        )
    if present:
        # Dropping, unlike migrating backwards, works whatever later migrations do.
        with connection.schema_editor() as editor:
            for model in present.values():
                if not model._meta.auto_created:
                    editor.delete_model(model)
            MigrationRecorder(connection).migration_qs.filter(app__in=APPS).delete()
    executor = MigrationExecutor(connection)
    # Naming a migration that an earlier target has already brought in would plan its undoing.
    parents = {parent.key for key in migrations for parent in executor.loader.graph.node_map[key].parents}
    executor.migrate([key for key in migrations if key not in parents])


@transaction.atomic
def _fill_tables(models: dict[str, type[Model]], lines: Iterator[Any]) -> int:
    # Foreign keys are checked at the commit, so the tables can come in any order.
    rows = 0
    heading: dict[str, Any] = {}
    for are_rows, group in groupby(lines, key=lambda line: isinstance(line, list)):
        if are_rows:
            rows += _insert(models[heading["table"]], heading["columns"], group)
        else:
            *_empty_tables, heading = group
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    return rows


def _insert(model: type[Model], columns: list[str], rows: Iterator[list[Any]]) -> int:
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    rows, count = _convert(model, columns, rows), 0
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return cursor.rowcount
        # Given an iterator, Django's SQLite cursor would keep every row of it in memory.
        for chunk in in_pieces(rows, 500):
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", chunk)
            count += len(chunk)
    return count


def _convert(model: type[Model], columns: list[str], rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
    """Put the values that JSON has no type for into the form that this database wants."""
    converted = [
        (columns.index(field.column), field)
        for field in model._meta.concrete_fields
        if getattr(field, "target_field", field).get_internal_type() in _CONVERTED
    ]
    for row in rows:
        for place, field in converted:
            row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
        yield row
