from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.formats.readers.sources import Source
from judging.management.base import BatchCommand
from reviews.offline.importing import SAMPLINGS, import_labels_file


class Command(BatchCommand):
    help = "Import a file of labels, or a filled-in blind sheet. A file with a bad row stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "file",
            type=Path,
            help="with the columns id (or ticket) and label, or one for each criterion; optionally reviewer and note",
        )
        parser.add_argument(
            "--sampling",
            choices=SAMPLINGS,
            help="how the items were chosen: by `draw`, at random from the whole batch, or by someone's choice "
            "(default: drawn where they were, picked elsewhere)",
        )
        parser.add_argument("--reviewer", default="", help="who labelled the rows that name nobody")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            help="a column with one reviewer's labels, repeated for each; in another tool's file, the one to read",
        )
        parser.add_argument("--encoding", help="the file's encoding, if it is not UTF-8")
        parser.add_argument("--simulated", action="store_true", help="mark the labels as not given by people")
        parser.add_argument(
            "--replace", action="store_true", help="let rows that name nobody replace earlier such votes"
        )
        parser.add_argument(
            "--overrule", action="store_true", help="store the labels as rulings, which become the gold labels"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        criterion = self.criterion(options)
        source = Source.at(options["file"], options["encoding"])
        chosen = {name: options[name] for name in ("sampling", "reviewer", "simulated", "replace", "overrule")}
        advice = "If these are another person's labels, add --reviewer NAME. To replace the votes, add --replace."
        imported = import_labels_file(criterion, source, options["column"], **chosen, advice=advice)
        self.stdout.write(imported.describe())
        for note in imported.notes:
            self.tell(note)
