from argparse import ArgumentParser
from typing import Any

from judging.errors import InputError
from judging.management.base import BatchCommand
from reviews.offline.importing import draw_items, release_items
from reviews.offline.sheets import write_draw


class Command(BatchCommand):
    help = "Reserve the queue's next items for offline labelling, and print them without model names or verdicts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("--count", type=int, help="how many items to draw")
        action.add_argument("--release", action="store_true", help="give all reserved items back to the queue")
        parser.add_argument(
            "--sheet", action="store_true", help="print a CSV sheet with shuffled sides instead of JSON Lines"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        criterion = self.criterion(options)
        if options["release"]:
            if options["sheet"]:
                raise InputError("--release writes no sheet. Release first, then draw with --count and --sheet.")
            self.stdout.write(f"Items given back to the queue: {release_items(criterion)}.")
            return
        items = draw_items(criterion, options["count"])
        if items:
            self.write_file(write_draw(criterion, items, sheet=options["sheet"]))
        self.tell(f"Items reserved until their labels are imported, or until `draw --release`: {len(items)}.")
        if len(items) < options["count"]:
            self.tell("Every other judged item is labelled, reserved or on someone's screen.")
