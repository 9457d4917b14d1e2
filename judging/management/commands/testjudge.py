from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from judging.batches.lookups import find_judge
from judging.judges.connection_check import try_judge
from judging.judges.providers.server_errors import make_printable
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Try a judge on one easy pair, in both orders, and explain what goes wrong."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the judge's name")

    def handle(self, *args: Any, **options: Any) -> None:
        judge = find_judge(options["name"])
        trial = try_judge(judge)
        if trial.problem:
            reply = trial.tries[-1].response.text if trial.tries else ""
            raise CommandError(f"{trial.problem}\n{make_printable(reply)}".strip())
        self.stdout.write(f"{judge} works.")
        for each in trial.tries:
            self.stdout.write(f"{each.summary}\n  {make_printable(each.response.text)}")
        for note in trial.notes:
            self.stdout.write(make_printable(note))
