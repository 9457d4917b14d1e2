from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evalsite.backups.restoring import restore_backup
from judging.errors import InputError
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Fill an empty installation from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `evalsite backup` wrote")

    def prepare(self, options: dict[str, Any]) -> None:
        """The restore migrates, once the rows are in."""

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            rows = restore_backup(options["file"])
        except OSError as error:
            raise InputError(f"Cannot read {options['file']}: {error.strerror}.") from error
        self.stdout.write(f"Restored {rows:,} rows.")
