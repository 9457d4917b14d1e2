from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evalsite.backups.dumping import write_backup
from judging.errors import InputError
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Write the whole database to a file, while the site keeps running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as evalsite.backup.gz")

    def prepare(self, options: dict[str, Any]) -> None:
        """Migrate nothing: the backup that matters most is the one taken before an upgrade."""

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            rows = write_backup(options["file"])
        except OSError as error:
            raise InputError(f"Cannot write {options['file']}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {rows:,} rows to {options['file']}.")
