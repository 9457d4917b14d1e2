import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from calibration.proofs import explanations
from calibration.proofs.adoption import adopt_winner
from calibration.proofs.gains import measure_gain
from calibration.versions.json_summary import summarise_drop_goal, summarise_versions
from calibration.versions.measuring import Measurement, measure_difference
from calibration.versions.wording import write_answer, write_counts, write_difference, write_remarks
from judging.errors import InputError
from judging.formats.faults import quote
from judging.management.base import BatchCommand
from reviews.management.baseline_flags import add_baseline_flags, add_judge_flags, read_rivals, read_sides

_IDS_SHOWN = 20


class Command(BatchCommand):
    help = (
        "Say whether a version got better or worse, and where. Without a baseline, it is the one before in its series. "
        "With --baseline-judge, say whether a judge agrees with people more than another."
    )
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_baseline_flags(parser)
        add_judge_flags(parser, "choose among this judge's runs only; with --baseline-judge, the new judge")
        parser.add_argument("--adopt", action="store_true", help="make the better of the two judges the series' judge")
        parser.add_argument("--json", action="store_true", help="print JSON, with every id")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["baseline_judge"] is not None:
            self._compare_judges(options)
        elif options["adopt"]:
            raise InputError("--adopt chooses between two judges. Name them with --judge and --baseline-judge.")
        else:
            self._compare_versions(options)

    def _compare_judges(self, options: dict[str, Any]) -> None:
        proof = measure_gain(read_rivals(self, options))
        summary = explanations.summarise_proof(proof)
        if options["json"]:
            self.stdout.write(json.dumps(asdict(summary), indent=2, allow_nan=False))
        else:
            for line in explanations.list_lines(proof, summary):
                self.say(line)
        if options["adopt"]:
            series = adopt_winner(proof)
            self.tell(quote(f"The judge of {series} is now {series.judge}.", 500))

    def _compare_versions(self, options: dict[str, Any]) -> None:
        found = measure_difference(read_sides(self, options), options["judge"])
        if options["json"]:
            self.stdout.write(json.dumps(asdict(summarise_versions(found)), indent=2, allow_nan=False))
            return
        goal = summarise_drop_goal(found)
        for line in filter(None, [write_answer(found), write_counts(found), f"Goal · {goal.message}" if goal else ""]):
            self.say(line)
        self._list_categories(found)
        summary = summarise_versions(found)
        lists = {
            "Worse": summary.worse,
            "Better": summary.better,
            f"Only in {found.sides.new.name}": summary.only_in_batch,
            f"Only in {found.sides.old.name}": summary.only_in_baseline,
        }
        for title, ids in lists.items():
            if ids:
                self.say(f"{title} ({len(ids):,}): {', '.join(ids[:_IDS_SHOWN])}{', …' * (len(ids) > _IDS_SHOWN)}")
        for remark in write_remarks(found):
            self.say(f"Note: {remark}")

    def _list_categories(self, found: Measurement) -> None:
        for name, figures in found.categories.items():
            people, judge = (
                write_difference(each, found.spec) if each else "not known"
                for each in (figures.difference, figures.judge_difference)
            )
            counts = f"{figures.changed:,} of {figures.matched:,} changed"
            self.say(f"  {name or '(none)'}: {counts}; people {people}; judge {judge}")
