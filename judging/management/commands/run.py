from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from judging.batches.lookups import find_batch
from judging.errors import InputError, NotFoundError
from judging.formats.faults import quote
from judging.management.base import EvalsiteCommand
from judging.management.run_output import watch_run
from judging.models import Run
from judging.runs.control import cancel_run, pause_run, resume_run, retry_failed, set_cap
from judging.runs.cost_forecast import write_cost
from judging.runs.descriptions import count_failures
from judging.runs.starting import visible_runs


class Command(EvalsiteCommand):
    help = "List the runs, or pause, resume, cancel or retry one, or change its spending cap."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = ["list", "pause", "resume", "cancel", "retry", "cap"]
        parser.add_argument(
            "action", nargs="?", choices=actions, default="list", help="retry: ask for the failed again"
        )
        parser.add_argument("run", nargs="?", type=int, help="the run's number")
        parser.add_argument("--batch", help="list: only this batch's runs")
        cap = parser.add_mutually_exclusive_group()
        cap.add_argument("--cap", type=float, metavar="AMOUNT", help="cap, resume, retry: a new spending cap")
        cap.add_argument("--no-cap", action="store_true", help="cap, resume, retry: remove the spending cap")
        parser.add_argument("--no-wait", action="store_true", help="resume, retry: leave the work to the workers")

    def handle(self, *args: Any, **options: Any) -> None:
        action = options["action"]
        new_cap = options["cap"] is not None or options["no_cap"]
        if new_cap and action not in ("cap", "resume", "retry"):
            raise InputError("--cap goes with resume, retry or cap: evalsite run resume RUN --cap AMOUNT")
        if action == "cap" and not new_cap:
            raise InputError("Give --cap AMOUNT or --no-cap.")
        if action == "list":
            self._list(options["batch"])
            return
        run = self._find(action, options["run"])
        with transaction.atomic():
            if new_cap:
                set_cap(run, options["cap"])
            if action == "retry":
                self.tell(f"Failed items to ask for again: {retry_failed(run):,}")
            elif action != "cap":
                {"resume": resume_run, "pause": pause_run, "cancel": cancel_run}[action](run)
        if new_cap or (run.spending_cap and action in ("resume", "retry")):
            self.tell(f"Spending cap: {write_cost(run.spending_cap) if run.spending_cap else 'none'}.")
        if action in ("resume", "retry") and not options["no_wait"]:
            watch_run(self, run)
        else:
            self.stdout.write(f"Run {run.pk} is {run.state}.")

    def _find(self, action: str, number: int | None) -> Run:
        if number is None:
            raise InputError(f"Give the run's number: evalsite run {action} RUN. `evalsite run` lists them.")
        if run := visible_runs().filter(pk=number).first():
            return run
        raise NotFoundError(f"There is no run {number}. `evalsite run` lists them.")

    def _list(self, batch_name: str | None) -> None:
        runs = visible_runs().filter(criterion__batch=find_batch(batch_name)) if batch_name else visible_runs()
        if not runs:
            self.tell("There are no runs. Start one with: evalsite judge BATCH --judge NAME")
            return
        failures = count_failures(runs)
        rows = [["RUN", "BATCH", "CRITERION", "JUDGE", "STRATEGY", "STATE", "ITEMS", "FAILED", "CALLS", "COST"]]
        for run in runs:
            judge = quote(run.judge) + " (simulated)" * run.judge.simulated
            names = [quote(run.criterion.batch.name), quote(run.criterion.name), judge, run.strategy, run.state]
            counts = [f"{run.concluded}/{run.total}", str(failures.get(run.pk, 0)), str(run.calls_made)]
            rows.append([str(run.pk), *names, *counts, write_cost(run.spent)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())
