from argparse import ArgumentParser
from typing import Any

from judging.batches.lookups import find_judge
from judging.judges.housekeeping import archive_judge, delete_judge, rename_judge
from judging.management.base import EvalsiteCommand
from judging.management.housekeeping import add_actions, read_action
from judging.models import Judge


class Command(EvalsiteCommand):
    help = "List the judges, or rename, archive, restore or delete one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_actions(parser, "judge")

    def handle(self, *args: Any, **options: Any) -> None:
        if (action := read_action(options)) == "list":
            for judge in {judge.name: judge for judge in Judge.objects.order_by("name", "version")}.values():
                marks = " (simulated)" * judge.simulated + " (archived)" * judge.archived
                self.say(f"{judge}{marks}: {judge.model} {judge.base_url or judge.provider}")
            return
        judge = find_judge(options["name"])
        if action == "rename":
            rename_judge(judge, options["new_name"])
        elif action == "delete":
            delete_judge(judge)
        else:
            archive_judge(judge, action == "archive")
        self.say(f"{judge.name}: {action}d")
