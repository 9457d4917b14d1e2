"""What every Evalsite command shares."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from judging.answers.texts import clean_values
from judging.batches.lookups import find_batch, find_criterion, find_judged_criterion, ready_batches
from judging.errors import InputError, NotFoundError
from judging.formats.faults import quote
from judging.formats.whole_files import open_whole
from judging.models import Batch, Criterion

_NAMES_SHOWN = 10


def migrate_if_needed() -> None:
    with FileLock(settings.EVALSITE_HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def _save(pieces: Iterable[bytes], path: Path) -> None:
    try:
        with open_whole(path) as file:
            file.writelines(pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{quote(path, 300)} cannot be written: {error.strerror}.") from None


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

    def say(self, line: str) -> None:
        """Print a result in which users' names cannot steer the terminal."""
        self.stdout.write("".join(char if char.isprintable() else " " for char in line).rstrip())

    def batch(self, name: str) -> Batch:
        try:
            return find_batch(name)
        except NotFoundError as error:
            names = ", ".join(ready_batches().order_by("-pk").values_list("name", flat=True)[:_NAMES_SHOWN])
            hint = f"The newest are: {quote(names, 500)}." if names else "Make one with `evalsite upload`."
            raise NotFoundError(f"{error} {hint}") from None

    def write_file(self, pieces: Iterable[bytes], path: Path | None = None) -> None:
        """To the path, or else to stdout: as bytes where it takes them, so that it is UTF-8 whatever the locale."""
        if path:
            _save(pieces, path)
        elif buffer := getattr(self.stdout, "buffer", None):
            buffer.writelines(pieces)
        else:
            self.stdout.write(b"".join(pieces).decode(), ending="")


class BatchCommand(EvalsiteCommand):
    """A command about one criterion of one batch."""

    reads_results = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        default = "the batch's first" + " that has been judged" * self.reads_results
        parser.add_argument("--criterion", help=f"the criterion's name (default: {default})")

    def criterion(self, options: dict[str, Any]) -> Criterion:
        find = find_judged_criterion if self.reads_results else find_criterion
        return find(self.batch(options["batch"]), options["criterion"])

    def whole_batch(self, options: dict[str, Any]) -> Batch:
        """For --all-criteria."""
        if options["criterion"]:
            raise InputError("Give --criterion or --all-criteria, not both.")
        return self.batch(options["batch"])
