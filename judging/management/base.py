"""What every Evalsite command shares."""

from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from judging.answers.texts import clean_values
from judging.batches.lookups import find_batch, find_criterion, ready_batches
from judging.errors import InputError, NotFoundError
from judging.formats.faults import quote
from judging.models import Criterion

_NAMES_SHOWN = 10


def migrate_if_needed() -> None:
    with FileLock(settings.EVALSITE_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


class EvalsiteCommand(BaseCommand):
    """Brings the database up to date first, and ends on bad input with one message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--verbosity",
        "--version",
    }

    def prepare(self, options: dict[str, Any]) -> None:
        migrate_if_needed()

    def execute(self, *args: Any, **options: Any) -> str | None:
        options = clean_values(options)  # A file's name is a Path, and stays as it is.
        try:
            self.prepare(options)
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error), returncode=2) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}", returncode=2) from error

    def tell(self, message: str) -> None:
        """Print progress or a note, keeping stdout for results."""
        self.stderr.write(message, style_func=str)

    def write_file(self, pieces: Iterable[bytes]) -> None:
        """Write bytes where the stream takes them, so that the file is UTF-8 whatever the locale."""
        if buffer := getattr(self.stdout, "buffer", None):
            buffer.writelines(pieces)
        else:
            self.stdout.write(b"".join(pieces).decode(), ending="")


class BatchCommand(EvalsiteCommand):
    """A command about one criterion of one batch."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        parser.add_argument("--criterion", help="the criterion's name (default: the batch's first)")

    def criterion(self, options: dict[str, Any]) -> Criterion:
        try:
            batch = find_batch(options["batch"])
        except NotFoundError as error:
            names = ", ".join(ready_batches().order_by("-pk").values_list("name", flat=True)[:_NAMES_SHOWN])
            hint = f"The newest are: {quote(names, 500)}." if names else "Make one with `evalsite upload`."
            raise NotFoundError(f"{error} {hint}") from None
        return find_criterion(batch, options["criterion"])
