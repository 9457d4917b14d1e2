import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from calibration.workbench.bench import BenchSummary, find_base, find_draft, open_bench, summarise_bench
from calibration.workbench.cases import doubt_case
from calibration.workbench.trials import try_prompt
from judging.errors import InputError
from judging.formats.faults import quote
from judging.management.base import BatchCommand
from judging.management.prompt_files import read_prompt
from judging.management.run_output import watch_run


class Command(BatchCommand):
    help = "List where a judge disagrees with the labels that are not held out, and try another prompt on them."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--judge", metavar="OLD", help="the judge to improve on (default: the draft's base, or the one shown)"
        )
        parser.add_argument(
            "--name", metavar="NEW", help="a draft: to save the prompt as, or else to see its last trial"
        )
        parser.add_argument("--prompt-file", type=Path, metavar="FILE", help="try this prompt")
        parser.add_argument("--cap", type=float, metavar="AMOUNT", help="pause the trial once it has spent this much")
        parser.add_argument(
            "--second-opinion", action="append", default=[], metavar="ID", help="ask for one; repeat for more items"
        )
        shown = parser.add_mutually_exclusive_group()
        shown.add_argument("--show-prompt", action="store_true", help="print the prompt to start from")
        shown.add_argument("--json", action="store_true", help="print JSON, with the judge's replies")

    def handle(self, *args: Any, **options: Any) -> None:
        base = find_base(self.criterion(options), options["judge"], options["name"])
        if options["prompt_file"] and not options["name"]:
            raise InputError("The prompt is saved as a new judge. Name it with --name NEW.")
        for item in options["second_opinion"]:
            doubt_case(base, item, asker="")
        if options["prompt_file"]:
            run = try_prompt(base, options["name"], read_prompt(options["prompt_file"]), options["cap"])
            watch_run(self, run, aside=True)
        summary = summarise_bench(
            open_bench(base, find_draft(base, options["name"].strip()) if options["name"] else None)
        )
        if options["show_prompt"]:
            self.write_file([summary.prompt.encode(), b"\n"])
        elif options["json"]:
            self.stdout.write(json.dumps(asdict(summary), indent=2))
        else:
            self._list(summary)

    def _list(self, summary: BenchSummary) -> None:
        self.say(summary.headline + " (simulated)" * summary.simulated)
        if trial := summary.trial:
            self.say(trial.headline)
            for title, ids in (("Mended", trial.mended), ("Broken", trial.broken)):
                self.say(f"{title}: {', '.join(ids) or 'none'}")
            return
        for case in summary.disagreements + summary.doubted:
            opinions = "".join(f", second opinion {each or 'awaited'}" for each in case.second_opinions)
            notes = "".join(f" “{quote(note, 200)}”" for note in case.notes)
            self.say(f"  {case.id}: judge {case.outcome}, people {case.label}{opinions}.{notes}")
