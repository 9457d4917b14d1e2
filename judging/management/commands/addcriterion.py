from argparse import ArgumentParser
from typing import Any

from judging.batches.criteria import add_criterion
from judging.batches.lookups import find_batch
from judging.formats.faults import quote
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Give a batch another criterion, with runs and a review queue of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        parser.add_argument("name", help="a short name, such as “accuracy”")
        parser.add_argument("--question", default="", help="what judge and reviewers are asked")
        parser.add_argument("--guidelines", default="", help="shown to reviewers; Markdown")

    def handle(self, *args: Any, **options: Any) -> None:
        batch = find_batch(options["batch"])
        criterion = add_criterion(batch, options["name"], options["question"], options["guidelines"])
        self.stdout.write(f"{quote(batch.name, 200)} has the criterion “{quote(criterion.name, 100)}”.")
