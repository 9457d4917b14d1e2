from argparse import ArgumentParser
from typing import Any

from judging.batches.lookups import find_judge
from judging.errors import InputError
from judging.judges.housekeeping import archive_judge, delete_judge, rename_judge
from judging.judges.version_diffs import diff_judges, find_version
from judging.judges.versions import restore_version
from judging.management.base import EvalsiteCommand
from judging.management.housekeeping import add_actions, read_action
from judging.models import Judge


class Command(EvalsiteCommand):
    help = "List the judges; rename, archive, restore or delete one; or diff its versions and revert to one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_actions(parser, "judge", "diff", "revert")
        parser.add_argument("--from", type=int, metavar="N", help="diff: the old version (default: the one before)")
        parser.add_argument(
            "--to", type=int, metavar="N", help="revert: the version; diff: the new one (default: newest)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if (action := read_action(options)) == "list":
            for judge in {judge.name: judge for judge in Judge.objects.order_by("name", "version")}.values():
                marks = " (simulated)" * judge.simulated + " (archived)" * judge.archived
                self.say(f"{judge}{marks}: {judge.model} {judge.base_url or judge.provider}")
            return
        judge = find_judge(options["name"])
        if action == "diff":
            self._diff(judge, options["from"], options["to"])
        elif action == "revert":
            if options["to"] is None:
                raise InputError("Name the version to go back to, with --to N.")
            newest = restore_version(find_version(judge.name, options["to"]))
            self.say(f"{newest} asks as version {options['to']} did.")
        else:
            self._keep_house(judge, action, options)

    def _diff(self, judge: Judge, old: int | None, new: int | None) -> None:
        earlier = None if old is None else find_version(judge.name, old)
        diff = diff_judges(judge if new is None else find_version(judge.name, new), earlier)
        lines = [f"{name}: {was} → {now}" for name, (was, now) in diff.settings.items()] + diff.patch.splitlines()
        for line in lines or [f"{diff.old} and {diff.new} do not differ."]:
            self.say(line)

    def _keep_house(self, judge: Judge, action: str, options: dict[str, Any]) -> None:
        if action == "rename":
            rename_judge(judge, options["new_name"])
        elif action == "delete":
            delete_judge(judge)
        else:
            archive_judge(judge, action == "archive")
        self.say(f"{judge.name}: {action}d")
