import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from calibration.versions.json_summary import summarise_drop_goal, summarise_versions
from calibration.versions.measuring import Measurement, measure_difference
from calibration.versions.wording import write_answer, write_counts, write_difference, write_remarks
from judging.management.base import BatchCommand
from reviews.management.baseline_flags import add_baseline_flags, read_sides

_IDS_SHOWN = 20


class Command(BatchCommand):
    help = (
        "Say whether a version got better or worse, and where. Without a baseline, it is the one before in its series."
    )
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_baseline_flags(parser)
        parser.add_argument("--judge", help="choose among this judge's runs only")
        parser.add_argument("--json", action="store_true", help="print JSON, with every id")

    def handle(self, *args: Any, **options: Any) -> None:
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
