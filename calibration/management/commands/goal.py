import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from calibration.goals.sentences import GoalSummary, summarise_goal
from calibration.goals.settling import check_goal, find_goal, remove_goal, set_goal
from calibration.proofs.explanations import summarise_proof
from calibration.proofs.gains import measure_gain
from calibration.versions.comparison_goals import remove_comparison_goal, set_drop_goal, set_proof_goal
from calibration.versions.json_summary import DropGoal, summarise_drop_goal
from calibration.versions.measuring import measure_difference
from judging.errors import InputError
from judging.management.base import BatchCommand
from reviews.management.baseline_flags import (
    add_baseline_flags,
    add_judge_flags,
    names_baseline,
    names_judges,
    read_rivals,
    read_sides,
)


class Command(BatchCommand):
    help = "Have the queue serve items until a bar, a half-width, a drop or the better judge is settled."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        aim = parser.add_mutually_exclusive_group()
        aim.add_argument("--min-rate", type=float, metavar="X", help="until the gate passes or fails at this bar")
        aim.add_argument("--min-score", type=float, metavar="X", help="the same, for a criterion with a scale")
        aim.add_argument(
            "--half-width", type=float, metavar="W", help="until it is known to ±W: 0.05 for a rate, 0.2 for a score"
        )
        aim.add_argument(
            "--max-drop", type=float, metavar="X", help="changed prompts, until the gate against the baseline decides"
        )
        aim.add_argument("--remove", action="store_true", help="go back to the audit")
        add_baseline_flags(parser, "the model whose rate it is about (default: the batch's subject)")
        add_judge_flags(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if names_judges(options):
            self._settle_proof(options)
        elif names_baseline(options) or options["max_drop"] is not None:
            self._print(self._settle_drop(options), options, "There is no goal, so nobody is asked about the changes.")
        else:
            self._print(
                self._settle(options), options, "There is no goal, so the queue serves its audit and conflicts."
            )

    def _settle_proof(self, options: dict[str, Any]) -> None:
        if any(options[name] is not None for name in ("min_rate", "min_score", "half_width", "max_drop")):
            raise InputError("Between two judges the goal is to know which is better, so it takes no number.")
        rivals = read_rivals(self, options)
        (remove_comparison_goal if options["remove"] else set_proof_goal)(rivals)
        summary = summarise_proof(measure_gain(rivals))
        if options["json"]:
            self.stdout.write(json.dumps(asdict(summary), indent=2, allow_nan=False))
        else:
            is_open = summary.queue == "open" and not summary.exhausted
            self.say(
                f"{summary.headline} The queue of items on which they differ is {'open' if is_open else 'closed'}."
            )

    def _settle_drop(self, options: dict[str, Any]) -> DropGoal | None:
        if any(options[name] is not None for name in ("min_rate", "min_score", "half_width")):
            raise InputError("A goal against a baseline is --max-drop, not a bar or a half-width.")
        sides = read_sides(self, options)
        if options["remove"]:
            remove_comparison_goal(sides)
        elif options["max_drop"] is not None:
            set_drop_goal(sides, options["max_drop"])
        return summarise_drop_goal(measure_difference(sides))

    def _settle(self, options: dict[str, Any]) -> GoalSummary | None:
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
        return summarise_goal(goal) if (goal := find_goal(criterion)) else None

    def _print(self, summary: GoalSummary | DropGoal | None, options: dict[str, Any], without: str) -> None:
        if options["json"]:
            self.stdout.write(json.dumps(summary and asdict(summary), indent=2))
        else:
            self.say(summary.message if summary else without)
