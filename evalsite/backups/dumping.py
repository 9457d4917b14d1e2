"""Writing a backup while the site runs."""

import base64
import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import JSONField, Model, TextField
from django.db.models.functions import Cast

from evalsite.backups.tables import END, FORMAT, applied_migrations, models_at
from judging.errors import InputError
from judging.formats.whole_files import open_whole


def write_backup(path: Path) -> int:
    """Write the database as it stood at one moment, and return how many rows that was."""
    if path.exists():
        raise InputError(f"{path} exists. Choose another name, or remove it first.")
    rows = 0
    with (
        open_whole(path, 0o600) as file,
        gzip.open(file, "wt", compresslevel=1, encoding="ascii") as lines,
        _snapshot(),
    ):
        for line in _read_database():
            lines.write(_encode(line) + "\n")
            rows += isinstance(line, tuple)
    return rows


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # On SQLite, atomic() would take the write lock and keep reviewers waiting.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _read_database() -> Iterator[Any]:
    migrations = applied_migrations()
    if not migrations:
        raise InputError("There is nothing to back up here. Check EVALSITE_HOME and DATABASE_URL.")
    yield {"format": FORMAT, "migrations": migrations}
    for table, model in models_at(migrations).items():
        yield {"table": table, "columns": [field.column for field in model._meta.concrete_fields]}
        yield from _read_rows(model)
    yield END


def _read_rows(model: type[Model]) -> Iterator[tuple[Any, ...]]:
    # JSON travels as its text, which keeps JSON's null apart from SQL's.
    columns = [
        Cast(field.attname, TextField()) if isinstance(field, JSONField) else field.attname
        for field in model._meta.concrete_fields
    ]
    return model._base_manager.order_by("pk").values_list(*columns).iterator(chunk_size=500)


def _as_text(value: object) -> str:
    """The text that a field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


_encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
