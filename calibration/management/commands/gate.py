import json
import os
import sys
import traceback
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import CommandError

from calibration.gate.decision import Decision, run_gate
from calibration.gate.drops import DropDecision, run_drop_gate
from calibration.gate.remote import ask_comparison_gate, ask_gate
from judging.errors import InputError
from judging.management.base import BatchCommand
from judging.remote.connection import TOKEN_VARIABLE
from reviews.management.baseline_flags import add_baseline_flags, names_baseline, read_sides

_EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}
_BAD_INPUT = 2
_CRASH = 4


class Command(BatchCommand):
    help = (
        "Decide whether people's rate or mean score is above a bar, or has not dropped from a baseline's. "
        "Run it as often as you like. "
        "Exits 0 to pass, 1 to fail, 3 without enough evidence, 2 on bad input and 4 on a crash."
    )
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        bar = parser.add_mutually_exclusive_group(required=True)
        bar.add_argument("--min-rate", type=float, metavar="X", help="the bar, from 0 to 1")
        bar.add_argument("--min-score", type=float, metavar="X", help="the bar for a criterion with a scale")
        bar.add_argument(
            "--max-drop",
            type=float,
            metavar="X",
            help="the most that it may have dropped from the baseline's: 0.05 for a rate, 0.2 for a score",
        )
        parser.add_argument("--judge", help="choose among this judge's runs only")
        add_baseline_flags(parser, "the model whose rate is tested (default: the batch's subject)")
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help="print JSON")
        output.add_argument("--markdown", action="store_true", help="with --max-drop, a summary for a pull request")
        parser.add_argument("--url", help=f"ask the server at this address, with the token in {TOKEN_VARIABLE}")

    def prepare(self, options: dict[str, Any]) -> None:
        if options["url"] is None:
            super().prepare(options)

    def execute(self, *args: Any, **options: Any) -> None:
        """Python ends on an exception with status 1, which a pipeline would take for a failed gate."""
        try:
            super().execute(*args, **options)
        except CommandError as error:
            raise CommandError(str(error), returncode=_BAD_INPUT) from error
        except BrokenPipeError:
            raise
        except Exception as error:
            self.tell(traceback.format_exc())
            raise CommandError("The gate crashed, so nothing was decided.", returncode=_CRASH) from error

    def handle(self, *args: Any, **options: Any) -> None:
        decision = self._decide(options)
        if options["json"]:
            self.stdout.write(json.dumps(asdict(decision), indent=2, allow_nan=False))
        elif options["markdown"] and isinstance(decision, DropDecision):
            self.write_file([decision.markdown.encode()])
        else:
            self.say(decision.message)
        self.stdout.flush()
        if code := _EXIT_CODES[decision.result]:
            sys.exit(code)

    def _decide(self, options: dict[str, Any]) -> Decision | DropDecision:
        if options["max_drop"] is None and (names_baseline(options) or options["markdown"]):
            raise InputError("A gate against a baseline, and its Markdown, need --max-drop in place of a bar.")
        if options["max_drop"] is not None and options["url"] is None:
            return run_drop_gate(read_sides(self, options), options["max_drop"], options["judge"])
        scope = {name: options[name] for name in ("judge", "model", "min_score")}
        if options["url"] is None:
            return run_gate(self.criterion(options), options["min_rate"], **scope)
        url, token, batch = options["url"], os.environ.get(TOKEN_VARIABLE, ""), options["batch"]
        if options["max_drop"] is not None:
            sides = {name: options[name] for name in ("baseline", "criterion", "judge", "model", "baseline_model")}
            return ask_comparison_gate(url, token, batch, options["max_drop"], **sides)
        return ask_gate(url, token, batch, options["min_rate"], criterion=options["criterion"], **scope)
