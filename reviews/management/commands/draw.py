from argparse import ArgumentParser
from typing import Any

from judging.errors import InputError
from judging.management.base import BatchCommand
from judging.models import Criterion
from reviews.management.baseline_flags import (
    add_baseline_flags,
    add_judge_flags,
    names_baseline,
    names_judges,
    read_rivals,
    read_sides,
)
from reviews.offline.draws import explain_short_draw, find_draw, make_draw
from reviews.offline.reservations import list_open_draws, release_items
from reviews.offline.sheets import write_draw
from reviews.sampling.samples import list_judged_criteria
from reviews.versions import prompt_draws


class Command(BatchCommand):
    help = "Reserve the queue's next items for offline labelling, and print them without model names or verdicts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--count", type=int, help="how many items to draw or, with --release, to give back")
        parser.add_argument(
            "--sheet", action="store_true", help="print a CSV sheet with shuffled sides instead of JSON Lines"
        )
        parser.add_argument("--all-criteria", action="store_true", help="the same items for every judged criterion")
        parser.add_argument("--number", type=int, help="an earlier draw, to print again or to release")
        add_baseline_flags(parser)
        add_judge_flags(parser)
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--release", action="store_true", help="give reserved items back to the queue, last first")
        action.add_argument("--list", action="store_true", help="list the draws that still have items reserved")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["release"] and options["sheet"]:
            raise InputError("--release writes no sheet. Release first, then draw with --count and --sheet.")
        if not (options["list"] or options["release"]) and (options["count"] is None) == (options["number"] is None):
            raise InputError("Give --count for a new draw, or --number for an earlier one, or --release, or --list.")
        if names_judges(options):
            self._handle_changes(read_rivals(self, options), "items", options)
        elif names_baseline(options):
            self._handle_changes(read_sides(self, options), "prompts", options)
        elif options["model"] is not None:
            raise InputError("--model chooses what to compare, so it needs --baseline or --baseline-model.")
        else:
            self._handle_audit(options)

    def _handle_changes(self, sides: prompt_draws.Compared, noun: str, options: dict[str, Any]) -> None:
        if options["all_criteria"]:
            raise InputError("A comparison is on one criterion, so leave out --all-criteria.")
        count, number = options["count"], options["number"]
        if options["list"]:
            for each in prompt_draws.list_prompt_draws(sides.find_comparison()):
                self.say(f"Draw {each.number}: {each.reserved} of {each.size} {noun} are reserved.")
        elif options["release"]:
            freed = prompt_draws.release_prompts(sides, number, count)
            self.stdout.write(f"{noun.title()} given back to the queue: {freed}.")
        elif number is not None:
            comparison = prompt_draws.find_drawn(sides, number)
            self.write_file(prompt_draws.write_prompts(comparison, number, sheet=options["sheet"]))
        else:
            prompt_draws.check_way_back(sides, options["criterion"])
            comparison, number = prompt_draws.draw_offline(sides, count)
            size = comparison.entries.filter(number=number).count() if number else 0
            if number:
                self.write_file(prompt_draws.write_prompts(comparison, number, sheet=options["sheet"]))
                rows = " It has a row for each of their answers that lacks a label." * (not comparison.run_id)
                self.tell(f"This is draw number {number}.{rows}")
            self.tell(f"{noun.title()} reserved until their labels are imported, or until `draw --release`: {size}.")
            if size < count:
                self.tell(prompt_draws.explain_few_prompts(comparison))

    def _handle_audit(self, options: dict[str, Any]) -> None:
        judged = list_judged_criteria(self.whole_batch(options)) if options["all_criteria"] else []
        criteria, count, number = judged or [self.criterion(options)], options["count"], options["number"]
        criterion = criteria[0]
        if options["list"]:
            for listed in criteria:
                name = f" of {listed.name}" if judged else ""
                for each in list_open_draws(listed):
                    self.say(f"Draw {each.number}{name}: {each.reserved} of {each.size} items are reserved.")
        elif options["release"]:
            releasing = criteria if number is None and count is None else [criterion]
            freed = sum(release_items(each, number, count) for each in releasing)
            self.stdout.write(f"Items given back to the queue: {freed}.")
        elif number is not None:
            self.write_file(write_draw(criterion, find_draw(criterion, number), sheet=options["sheet"]))
        else:
            self._draw(criterion, count, options["sheet"], options["all_criteria"])

    def _draw(self, criterion: Criterion, count: int, sheet: bool, all_criteria: bool) -> None:
        if draw := make_draw(criterion, count, all_criteria=all_criteria):
            self.write_file(write_draw(criterion, draw, sheet=sheet))
        size = len(draw.entry_ids) if draw else 0
        self.tell(f"Items reserved until their labels are imported, or until `draw --release`: {size}.")
        if draw:
            self.tell(f"This is draw number {draw.number}.")
        if size < count:
            self.tell(explain_short_draw(criterion))
