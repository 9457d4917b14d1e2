from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.batches.definitions import describe_criteria
from judging.errors import InputError
from judging.formats.faults import quote
from judging.management.base import EvalsiteCommand
from judging.management.criterion_flags import list_criterion
from judging.management.run_output import watch_runs
from judging.rubrics import library
from judging.rubrics.applying import apply_rubric
from judging.rubrics.contents import Contents, copy_criteria
from judging.rubrics.joint_runs import JointDraft, draft_rubric, start_rubric
from judging.rubrics.rubric_files import open_rubric, write_rubric
from judging.runs.cost_forecast import explain_basis, list_figures
from judging.runs.starting import PILOT_SIZE
from judging.runs.strategies import STRATEGIES


class Command(EvalsiteCommand):
    help = "Keep sets of criteria, and judge a batch on all of one at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", metavar="ACTION")

        def add(action: str, help: str, named: bool = True) -> ArgumentParser:
            own = actions.add_parser(action, help=help, description=help)
            if named:
                own.add_argument("name", help="the rubric's name")
            return own

        add("list", "list the saved rubrics and the starters (the default)", named=False)
        add("show", "print a rubric's criteria")
        self._add_run_flags(add("apply", "give a batch the rubric's criteria, and with --judge judge them all"))
        saving = add("save", "save a batch's current criteria as a rubric")
        saving.add_argument("batch", help="the batch's name")
        saving.add_argument("--description", default="", help="what the rubric is for")
        importing = add("import", "save the rubric that a TOML file holds", named=False)
        importing.add_argument("file", type=Path, metavar="FILE")
        importing.add_argument("--name", default="", help="save it under this name (default: the one in the file)")
        for own in (saving, importing):
            own.add_argument("--replace", action="store_true", help="overwrite a rubric of the same name")
        exporting = add("export", "write a rubric as a TOML file")
        exporting.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        add("delete", "delete a saved rubric; batches keep its criteria")

    def _add_run_flags(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        parser.add_argument("--judge", metavar="NAME", help="start a run for each criterion and wait; again resumes")
        runs = parser.add_argument_group("with --judge, for every run")
        self._calling = [
            runs.add_argument("--strategy", choices=STRATEGIES, help="default: as for `evalsite judge`"),
            runs.add_argument("--rounds", type=int, metavar="N", help="calls at most, for the strategy rounds"),
            runs.add_argument("--panel", action="append", metavar="NAME", help="another member; repeat for more"),
            runs.add_argument("--category", help="only this category"),
            runs.add_argument("--where", action="append", metavar="COLUMN=VALUE", help="only these; repeat for more"),
            runs.add_argument("--sample", type=int, metavar="N", help="only a random sample, the same in every run"),
            runs.add_argument("--seed", type=int, metavar="N", help="picks the sample (default: 0)"),
            runs.add_argument(
                "--pilot",
                type=int,
                nargs="?",
                const=PILOT_SIZE,
                metavar="N",
                help=f"pause each run after N items (default: {PILOT_SIZE})",
            ),
            runs.add_argument(
                "--cap", dest="spending_cap", type=float, metavar="AMOUNT", help="what all runs may spend together"
            ),
            runs.add_argument("--estimate", action="store_true", help="print the total calls and cost; change nothing"),
        ]

    def handle(self, *args: Any, **options: Any) -> None:
        match options["action"]:
            case "show":
                self._show(library.find_rubric(options["name"]))
            case "apply":
                self._apply(library.find_rubric(options["name"]), options)
            case "save":
                rubric = copy_criteria(self.batch(options["batch"]), options["name"], options["description"])
                self._list(library.save_rubric(rubric, options["replace"]))
            case "import":
                self._list(library.save_rubric(open_rubric(options["file"], options["name"]), options["replace"]))
            case "export":
                self.write_file([write_rubric(library.find_rubric(options["name"]))], options["output"])
            case "delete":
                library.delete_rubric(library.find_rubric(options["name"]))
                self.say(f"{options['name']}: deleted")
            case _:
                self._list(*library.list_rubrics())

    def _list(self, *rubrics: Contents) -> None:
        for rubric in rubrics:
            names = ", ".join(f"{each.name}{f' ({each.scale})' * bool(each.scale)}" for each in rubric.criteria)
            self.say(f"{rubric.name}{' (starter)' * rubric.starter}: {names}")

    def _show(self, rubric: Contents) -> None:
        self.say(f"{rubric.name}: {rubric.description}".rstrip(": "))
        for criterion in rubric.criteria:
            for line in ["", *list_criterion(criterion), *(f"  {line}" for line in criterion.guidelines.splitlines())]:
                self.say(line)

    def _apply(self, rubric: Contents, options: dict[str, Any]) -> None:
        batch = self.batch(options["batch"])
        given = {flag.dest: flag.option_strings[0] for flag in self._calling if options[flag.dest] is not flag.default}
        if options["judge"] is None:
            if given:
                raise InputError(f"{next(iter(given.values()))} is for runs, so name a judge with --judge NAME.")
            for note in apply_rubric(rubric, batch).notes:
                self.tell(quote(note, 2500))
            self.say(describe_criteria(batch))
            return
        joint = draft_rubric(
            rubric, batch, options["judge"], **{key: options[key] for key in given.keys() - {"estimate"}}
        )
        for note in [*joint.notes, *(f"Warning: {warning}" for warning in joint.warnings)]:
            self.tell(quote(note, 2500))
        if options["estimate"]:
            for name, text in list_figures(joint.forecast):
                self.stdout.write(f"{name}: {text}")
            self.tell(explain_basis(joint.forecast))
        else:
            self._judge(joint)

    def _judge(self, joint: JointDraft) -> None:
        runs = start_rubric(joint).runs
        figures = "; ".join(f"{name.lower()} {text}" for name, text in list_figures(joint.forecast))
        done = "The runs have done this already, so nothing is called."
        self.tell(f"Estimated for all criteria: {figures}." if joint.forecast.items else done)
        watch_runs(self, runs)
        if joint.options.get("pilot"):
            self.tell("To go on with all of them, give the same command without --pilot.")
