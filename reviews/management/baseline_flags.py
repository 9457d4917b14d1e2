"""The flags that name what a batch is compared with."""

from argparse import ArgumentParser
from typing import Any

from judging.batches.lookups import find_judged_criterion
from judging.management.base import BatchCommand
from reviews.versions.sides import Sides, choose_sides


def add_baseline_flags(parser: ArgumentParser, model_help: str = "compare this model's answers alone") -> None:
    parser.add_argument("--baseline", metavar="OLD", help="the batch to compare with")
    parser.add_argument("--model", help=model_help)
    parser.add_argument(
        "--baseline-model", metavar="MODEL", help="the model to compare with: in OLD, or else in the batch itself"
    )


def names_baseline(options: dict[str, Any]) -> bool:
    return options["baseline"] is not None or options["baseline_model"] is not None


def read_sides(command: BatchCommand, options: dict[str, Any]) -> Sides:
    criterion = find_judged_criterion(command.batch(options["batch"]), options["criterion"])
    baseline = None if options["baseline"] is None else command.batch(options["baseline"])
    return choose_sides(criterion, baseline, options["model"], options["baseline_model"])
