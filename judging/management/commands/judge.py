from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.batches.tool_marks import read_verdict_file
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.readers.sources import Source
from judging.management.base import BatchCommand
from judging.management.run_output import report_run, watch_run, watch_runs
from judging.models import Criterion
from judging.runs.cost_forecast import explain_basis, forecast_run, list_figures, write_cost
from judging.runs.recorded import record_verdicts
from judging.runs.starting import (
    DEFAULT_ROUNDS,
    PILOT_SIZE,
    Draft,
    carry_on,
    find_same_run,
    list_warnings,
    start_or_find,
)
from judging.runs.strategies import STRATEGIES
from judging.runs.strategies.probes import PROBE_SIZE
from judging.series.inheritance import draft_named_or_inherited, start_inherited_runs
from judging.streams.periods import close_if_over


class Command(BatchCommand):
    help = "Judge a batch and wait for the end. Running the same command again resumes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--judge", metavar="NAME", help="the judge; its newest version is used (default: the series' judge)"
        )
        parser.add_argument(
            "--all-criteria", action="store_true", help="in a series: judge each criterion as the last version was"
        )

        recorded = parser.add_argument_group("verdicts recorded elsewhere")
        recorded.add_argument(
            "--verdicts", type=Path, metavar="FILE", help="import these, and create the judge; nothing is called"
        )
        recorded.add_argument(
            "--column", default="", metavar="NAME", help="in another tool's file, the scorer, metric or assertion"
        )
        recorded.add_argument("--encoding", help="the file's encoding (default: UTF-8)")

        how = parser.add_argument_group("strategy")
        which = parser.add_argument_group("items")
        money = parser.add_argument_group("money")
        self._calling = [
            how.add_argument(
                "--strategy",
                choices=STRATEGIES,
                help="default: swap for pairs, single for pass or fail, rotate for rankings and multiple choice. "
                "anchor, pad and format are probes, which test the judge",
            ),
            how.add_argument("--rounds", type=int, metavar="N", help=f"calls at most (default: {DEFAULT_ROUNDS})"),
            how.add_argument("--panel", action="append", metavar="NAME", help="another member; repeat for more"),
            how.add_argument(
                "--sit-out", dest="recuse", action="store_true", help="members skip their own family's answers"
            ),
            how.add_argument("--second-judge", metavar="NAME", help="hears the conflicts before people do"),
            how.add_argument("--conflicts-as-ties", action="store_true", help="count a pair's conflict as a tie"),
            how.add_argument(
                "--context",
                dest="context_columns",
                action="append",
                metavar="COLUMN",
                help="show an extra column to the judge alone; `upload --context` shows it to reviewers too",
            ),
            which.add_argument("--category", help="only this category"),
            which.add_argument("--where", action="append", metavar="COLUMN=VALUE", help="only these; repeat for more"),
            which.add_argument(
                "--sample", type=int, metavar="N", help=f"only a random sample of this size (pad, format: {PROBE_SIZE})"
            ),
            which.add_argument("--seed", type=int, metavar="N", help="picks the sample (default: 0)"),
            money.add_argument("--estimate", action="store_true", help="print calls, tokens and cost; call nothing"),
            money.add_argument(
                "--pilot",
                type=int,
                nargs="?",
                const=PILOT_SIZE,
                metavar="N",
                help=f"pause after N items (default: {PILOT_SIZE})",
            ),
            money.add_argument(
                "--cap",
                dest="spending_cap",
                type=float,
                metavar="AMOUNT",
                help="pause once the run has spent this much",
            ),
        ]

    def criterion(self, options: dict[str, Any]) -> Criterion:
        """With no worker, nothing else would close a stream's period."""
        found = super().criterion(options)
        if not options["estimate"]:
            close_if_over(found.batch)
        return found

    def handle(self, *args: Any, **options: Any) -> None:
        criterion = self.criterion(options)
        given = {flag.dest: flag.option_strings[0] for flag in self._calling if options[flag.dest] is not flag.default}
        if options["all_criteria"]:
            self._judge_all(options, given)
            return
        if options["verdicts"] is not None:
            self._record(criterion, options, given)
            return
        if options["column"]:
            raise InputError("--column chooses within a file of verdicts. Give the file with --verdicts FILE.")
        if options["strategy"] == "panel" and not options["panel"]:
            raise InputError("A panel needs more judges. Name each of the others with --panel NAME.")
        chosen = {name: options[name] for name in given if name != "estimate"}
        draft = draft_named_or_inherited(criterion, options["judge"], **chosen)
        for warning in list_warnings(draft):
            self.tell(f"Warning: {quote(warning, 1000)}")
        if options["estimate"]:
            self._estimate(draft)
            return
        run, started = start_or_find(draft)
        if started:
            figures = list_figures(forecast_run(draft))
            self.tell(f"Run {run.pk}, estimated: {'; '.join(f'{name.lower()} {text}' for name, text in figures)}.")
        elif carry_on(run, draft):
            cap = f", with a spending cap of {write_cost(run.spending_cap)}" if run.spending_cap else ""
            self.tell(f"Resuming run {run.pk}{cap}.")
        else:
            self.tell(f"Run {run.pk} has done this already, so nothing is called.")
            report_run(self, run)
            return
        watch_run(self, run)

    def _judge_all(self, options: dict[str, Any], given: dict[str, str]) -> None:
        if options["judge"] or options["verdicts"] or given.keys() - {"spending_cap"}:
            raise InputError("--all-criteria judges as the series does, so it takes only --cap, for each run.")
        watch_runs(self, start_inherited_runs(self.whole_batch(options), options["spending_cap"]))

    def _record(self, criterion: Criterion, options: dict[str, Any], given: dict[str, str]) -> None:
        if given:
            raise InputError(f"--verdicts imports a finished run, so leave out {next(iter(given.values()))}.")
        if options["judge"] is None:
            raise InputError("Name the judge that gave these verdicts, with --judge NAME.")
        source = Source.at(options["verdicts"], options["encoding"])
        rows = read_verdict_file(criterion, source, options["column"])
        run = record_verdicts(criterion, options["judge"], rows, rows.skips)
        for note in rows.notes:
            self.tell(note)
        report_run(self, run)

    def _estimate(self, draft: Draft) -> None:
        if same := find_same_run(draft):
            self.tell(f"Run {same.pk} has judged {same.concluded:,} of these items. This is for the rest.")
        forecast = forecast_run(Draft.of(same) if same else draft)
        for name, text in list_figures(forecast):
            self.stdout.write(f"{name}: {text}")
        self.tell(explain_basis(forecast))
