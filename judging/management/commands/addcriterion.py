from argparse import ArgumentParser
from typing import Any

from judging.batches.criteria import add_criterion
from judging.formats.faults import quote
from judging.kinds.scales import read_levels, read_scale
from judging.management.base import EvalsiteCommand
from judging.management.criterion_flags import add_criterion_flags


class Command(EvalsiteCommand):
    help = "Give a batch another criterion, with runs and a review queue of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        parser.add_argument("name", help="a short name, such as “accuracy”")
        add_criterion_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        batch = self.batch(options["batch"])
        scale = read_scale(options["scale"], read_levels(options["level"]))
        criterion = add_criterion(batch, options["name"], options["question"], options["guidelines"], scale)
        scaled = f", on a scale of {scale}" * bool(scale)
        self.stdout.write(f"{quote(batch.name, 200)} has the criterion “{quote(criterion.name, 100)}”{scaled}.")
