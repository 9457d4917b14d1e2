"""Waiting for a run in a terminal, and saying how it ended."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.core.management import CommandError
from django.db.models import Count

from judging.errors import InputError
from judging.formats.faults import quote
from judging.management.base import EvalsiteCommand
from judging.models import Provider, Run
from judging.runs.control import pause_run
from judging.runs.cost_forecast import forecast_run, list_figures, write_cost
from judging.runs.descriptions import list_common_errors, write_duration, write_rate
from judging.runs.engine import work_until_done
from judging.runs.progress import Progress, read_progress
from judging.runs.starting import Draft
from judging.runs.strategies import count_kept_in_order
from judging.signals import probe_read

_SECONDS_BETWEEN_LINES = 5
INTERRUPTED = 130


def watch_run(command: EvalsiteCommand, run: Run, *, aside: bool = False) -> None:
    """Work on the run until it stops. Anything but a finished run or pilot is an error. `aside` keeps off stdout."""
    try:
        with _show_progress(command) as show:
            run = work_until_done(run, show)
    except KeyboardInterrupt:
        # Left running, it would go on spending as soon as any worker is up.
        with suppress(InputError):
            pause_run(run)
        raise CommandError(
            f"Interrupted. Run {run.pk} is paused and keeps what it has. To go on: evalsite run resume {run.pk}",
            returncode=INTERRUPTED,
        ) from None
    report_run(command, run, aside=aside)


def watch_runs(command: EvalsiteCommand, runs: Sequence[Run]) -> None:
    """`watch_run` for a run on each of several criteria."""
    try:
        stopped = [run for run in runs if not _watch_one_of_several(command, run)]
    except KeyboardInterrupt:
        # Left running, the others would go on spending as soon as any worker is up.
        for run in runs:
            with suppress(InputError):
                pause_run(run)
        raise CommandError(
            "Interrupted. The runs are paused and keep what they have. To go on, give the same command again.",
            returncode=INTERRUPTED,
        ) from None
    if stopped:
        names = ", ".join(quote(run.criterion.name, 100) for run in stopped)
        higher = ", with a higher --cap if they have reached it" * any(run.spending_cap for run in stopped)
        raise CommandError(f"Not judged to the end: {names}. The same command resumes paused runs{higher}.")


def _watch_one_of_several(command: EvalsiteCommand, run: Run) -> bool:
    """Say whether it ended well. One that did not is no reason to leave the others running with nobody at work."""
    command.say(f"{run.criterion.name}:")
    try:
        watch_run(command, run)
    except CommandError as error:
        if error.returncode == INTERRUPTED:
            raise KeyboardInterrupt from None
        command.tell(str(error))
        return False
    return True


def report_run(command: EvalsiteCommand, run: Run, *, aside: bool = False) -> None:
    progress = read_progress(run)
    (command.tell if aside else command.stdout.write)(_summarise(run))
    if kept := count_kept_in_order(run):
        command.tell(f"Questions left in order, because an option refers to the others: {kept:,}")
    if run.calls_reused:
        command.tell(f"Replies reused from identical requests, and not paid for again: {run.calls_reused:,}")
    if run.calls_lost:
        command.tell(f"Calls that left no reply, and count as paid for: {run.calls_lost:,}")
    for error, items in list_common_errors(run):
        command.tell(f"{items:,} failed: {quote(error, 300)}")
    if progress.failed and run.state == Run.State.FINISHED and run.judge.provider != Provider.RECORDED:
        command.tell(f"To ask again for the failed items: evalsite run retry {run.pk}")
    if run.state == Run.State.CANCELLED:
        raise CommandError(f"Run {run.pk} was cancelled.")
    if run.state == Run.State.PAUSED:
        if not (run.pilot and run.concluded >= run.pilot):
            raise CommandError(f"Run {run.pk} is paused. {quote(progress.pause_reason, 2000)}".strip())
        rest = list_figures(forecast_run(Draft.of(run)))
        command.tell(f"The pilot is done. The rest: {'; '.join(f'{name.lower()} {text}' for name, text in rest)}.")
        command.tell(f"To go on: evalsite run resume {run.pk}")
    elif progress.failed and progress.failed == run.total:
        raise CommandError("Every item failed.")


def _summarise(run: Run) -> str:
    judge = quote(run.judge, 220) + " (simulated)" * run.judge.simulated
    cost = f", cost {write_cost(run.spent)}" if run.spent else ""
    summary = (
        f"Run {run.pk} {run.state}: {judge}, {run.strategy}, {run.concluded:,} of {run.total:,} items, "
        f"{run.calls_made:,} calls{cost}."
    )
    if run.is_probe:
        return "\n".join([summary, *(str(said) for _receiver, said in probe_read.send(None, run=run))])
    counts = run.outcomes.values_list("value").annotate(Count("pk")).order_by("value")
    outcomes = ", ".join(f"{value} {count:,}" for value, count in counts) or "none"
    return f"{summary} Outcomes: {outcomes}."


def describe_progress(progress: Progress) -> str:
    parts = [f"{progress.concluded:,}/{progress.total:,} items"]
    if progress.failed:
        parts.append(f"{progress.failed:,} failed")
    if progress.spent:
        parts.append(f"spent {write_cost(progress.spent)}")
    if progress.rate is not None and progress.seconds_left is not None:
        parts += [write_rate(progress.rate), f"{write_duration(progress.seconds_left)} left"]
    if progress.seconds_idle is not None:
        parts.append(f"last progress {write_duration(progress.seconds_idle)} ago")
    if progress.is_held_up:
        parts += [f"retrying. {quote(fault, 900)}" for fault in progress.waiting_for]
    return ", ".join(parts)


@contextmanager
def _show_progress(command: EvalsiteCommand) -> Iterator[Callable[[Progress], None]]:
    if not command.stderr.isatty():
        yield _LineWriter(command.tell)
        return
    from rich import console, progress, table

    words = progress.TextColumn("{task.description}", markup=False, table_column=table.Column(overflow="fold"))
    with progress.Progress(
        progress.BarColumn(20), words, console=console.Console(file=sys.stderr), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("")
        yield lambda now: bar.update(task, description=describe_progress(now), completed=now.concluded, total=now.total)


class _LineWriter:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._due = 0.0

    def __call__(self, progress: Progress) -> None:
        if progress.state == Run.State.RUNNING and time.monotonic() >= self._due:
            self._write(describe_progress(progress))
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
