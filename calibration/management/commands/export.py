import gc
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from calibration.exports.files import FORMATS, open_export
from calibration.exports.quality import measure_quality
from judging.batches.lookups import find_run
from judging.errors import InputError
from judging.management.base import BatchCommand

_SUFFIXES = sorted({format for formats in FORMATS.values() for format in formats})
_ALLOCATIONS_PER_COLLECTION = 50_000


class Command(BatchCommand):
    help = "Write a batch's results, labels, calls, preference set, leaderboard or report."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--content", choices=list(FORMATS), default="results", help="default: results")
        parser.add_argument("--format", choices=_SUFFIXES, help="default: as --output ends, or else jsonl")
        parser.add_argument("--judge", help="choose among this judge's runs only")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # At Python's own 700, collecting took a tenth of the time.
        criterion, path = self.criterion(options), options["output"]
        suffix = path and path.suffix.lower().removeprefix(".")
        format = options["format"] or (suffix if suffix in _SUFFIXES else None)
        export = open_export(criterion, find_run(criterion, options["judge"]), options["content"], format)
        if export.format == "parquet" and not path and sys.stdout.isatty():
            raise InputError("Parquet is not text. Name a file with --output.")
        self.write_file(export.pieces, path)
        if export.preferences:
            for note in measure_quality(export.preferences).notes:
                self.tell(note)
