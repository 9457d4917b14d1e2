import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from calibration.results.overview import list_standings, summarise_standings
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "List the batches, with those that need attention first and why."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--search", default="", metavar="WORDS", help="in the names of series, batches, criteria and judges"
        )
        parser.add_argument("--archived", action="store_true", help="list the archived batches instead")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        rows = summarise_standings(list_standings(options["search"], options["archived"]))
        if options["json"]:
            self.stdout.write(json.dumps(list(map(asdict, rows)), indent=2))
            return
        for row in rows:
            self.say(
                (f"{row.series}, newest: " if row.series else "")
                + f"{row.batch} ({row.criterion}{', simulated' * row.simulated})"
                + ("" if row.urgency == "none" else f": {row.urgency}")
            )
            for line in filter(None, [row.headline, row.before, *row.reasons]):
                self.say(f"  {line}")
        if not rows:
            self.tell("No batch matches.")
