import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from calibration.goals.sentences import summarise_goal
from calibration.goals.settling import check_goal, find_goal, remove_goal, set_goal
from judging.management.base import BatchCommand


class Command(BatchCommand):
    help = "Have the queue serve items until a bar or a half-width is settled. With neither, say how the goal stands."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        aim = parser.add_mutually_exclusive_group()
        aim.add_argument("--min-rate", type=float, metavar="X", help="until the gate passes or fails at this bar")
        aim.add_argument("--min-score", type=float, metavar="X", help="the same, for a criterion with a scale")
        aim.add_argument(
            "--half-width", type=float, metavar="W", help="until it is known to ±W: 0.05 for a rate, 0.2 for a score"
        )
        aim.add_argument("--remove", action="store_true", help="go back to the audit")
        parser.add_argument("--model", help="the model whose rate it is about (default: the batch's subject)")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        criterion, aim = (
            self.criterion(options),
            [options[name] for name in ("min_rate", "half_width", "model", "min_score")],
        )
        if options["remove"]:
            remove_goal(criterion)
        elif aim != [None] * len(aim):
            set_goal(criterion, *aim)
        else:
            check_goal(criterion)
        summary = summarise_goal(goal) if (goal := find_goal(criterion)) else None
        if options["json"]:
            self.stdout.write(json.dumps(summary and asdict(summary), indent=2))
        else:
            self.say(summary.message if summary else "There is no goal, so the queue serves its audit and conflicts.")
