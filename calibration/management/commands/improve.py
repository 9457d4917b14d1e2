import time
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from calibration.models import Suggestion
from calibration.suggestions.budgets import DEFAULT_CALLS
from calibration.suggestions.standing import Standing
from calibration.suggestions.steering import read_standing, start_suggestion, stop_suggestion
from calibration.suggestions.summaries import describe_status, summarise_suggestion
from calibration.suggestions.working import work_until_ended
from judging.batches.lookups import find_judge, find_run
from judging.formats.faults import quote
from judging.management.base import BatchCommand
from judging.management.run_output import INTERRUPTED
from judging.runs.cost_forecast import write_cost

_SECONDS_BETWEEN_LINES = 5


class Command(BatchCommand):
    help = "Have a writer model propose a better prompt for a judge. Running the same command again resumes it."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--judge", required=True, metavar="OLD", help="a judge that has judged the batch")
        parser.add_argument("--writer", required=True, metavar="JUDGE", help="whose server and model write the prompts")
        parser.add_argument("--name", required=True, metavar="NEW", help="a name for the new judge")
        parser.add_argument(
            "--calls", type=int, metavar="N", help=f"at most, for writing and trying (default: {DEFAULT_CALLS})"
        )
        parser.add_argument("--cap", type=float, metavar="AMOUNT", help="stop once this much is spent")

    def handle(self, *args: Any, **options: Any) -> None:
        base = find_run(self.criterion(options), find_judge(options["judge"]).name)
        assert base
        writer = find_judge(options["writer"])
        suggestion, started = start_suggestion(base, writer, options["name"], options["calls"], options["cap"])
        if not started:
            state = "goes on" if suggestion.is_running else "has done this already, so nothing is called"
            self.tell(f"Suggestion {suggestion.pk} {state}.")
        self._round, self._due = 0, 0.0
        try:
            standing = work_until_ended(suggestion.pk, self._show)
        except KeyboardInterrupt:
            # Left running, it would go on spending as soon as any worker is up.
            stop_suggestion(suggestion)
            self._report(read_standing(suggestion.pk))
            raise CommandError("Interrupted. To go on, give the same command again.", returncode=INTERRUPTED) from None
        self._report(standing)
        if standing.suggestion.state in (Suggestion.State.FAILED, Suggestion.State.STOPPED):
            raise CommandError(f"Suggestion {suggestion.pk} has stopped. To resume it, give the same command again.")
        if not standing.best:
            raise CommandError(f"There is no result. The writer's replies are at /suggestions/{suggestion.pk}/.")

    def _show(self, standing: Standing) -> None:
        if len(standing.proposals) != self._round or time.monotonic() >= self._due:
            self._round, self._due = len(standing.proposals), time.monotonic() + _SECONDS_BETWEEN_LINES
            self.tell(f"{quote(describe_status(standing), 1000)} {_describe_use(standing)}.")

    def _report(self, standing: Standing) -> None:
        summary = summarise_suggestion(standing)
        for each in summary.rounds:
            self.say(f"Round {each.number}: {each.text}")
        self.say(f"Suggestion {summary.id}: {_describe_use(standing)}. {summary.status}")
        for line in (summary.result, *summary.caveats):
            self.say(line)
        if summary.next_steps:
            self.say("To test it on fresh labels:" if summary.improved else "To test it on fresh labels all the same:")
        for step in summary.next_steps:
            self.say(f"  {step}")


def _describe_use(standing: Standing) -> str:
    cost = f", cost {write_cost(standing.spent)}" if standing.spent else ""
    return f"{standing.calls_made:,} of {standing.suggestion.calls:,} calls{cost}"
