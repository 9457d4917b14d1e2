from argparse import ArgumentParser
from typing import Any

from judging.batches.saving import archive_batch
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Take a batch off the lists of current work. It keeps everything, and commands still reach it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        parser.add_argument("--restore", action="store_true", help="put it back")

    def handle(self, *args: Any, **options: Any) -> None:
        batch = self.batch(options["batch"])
        archive_batch(batch, not options["restore"])
        self.say(f"{batch.name}: {'archived' if batch.archived else 'current'}")
