"""The flags that name what a batch is compared with."""

from argparse import ArgumentParser
from typing import Any

from judging.batches.lookups import find_judged_criterion
from judging.errors import InputError
from judging.management.base import BatchCommand
from reviews.versions.rivals import Rivals, choose_rivals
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


def add_judge_flags(parser: ArgumentParser, judge_help: str = "with --baseline-judge: the new judge") -> None:
    parser.add_argument("--judge", metavar="NEW", help=judge_help)
    parser.add_argument(
        "--baseline-judge", metavar="OLD", help='compare two judges on this batch; "NAME v2" names a version'
    )


def read_rivals(command: BatchCommand, options: dict[str, Any]) -> Rivals:
    if names_baseline(options) or options["model"] is not None:
        raise InputError("--baseline-judge compares two judges on one batch, so leave out --baseline and the models.")
    if options["baseline_judge"] is None:
        raise InputError("--judge names the new one of two judges here. Name the old one with --baseline-judge.")
    criterion = find_judged_criterion(command.batch(options["batch"]), options["criterion"])
    return choose_rivals(criterion, options["judge"], options["baseline_judge"])


def names_judges(options: dict[str, Any]) -> bool:
    return options["judge"] is not None or options["baseline_judge"] is not None
