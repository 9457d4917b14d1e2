from argparse import ArgumentParser
from typing import Any

from judging.batches.criteria import archive_criterion, delete_criterion, rename_criterion
from judging.batches.lookups import find_criterion
from judging.management.base import EvalsiteCommand
from judging.management.criterion_flags import list_criterion
from judging.management.housekeeping import add_actions, read_action


class Command(EvalsiteCommand):
    help = "List a batch's criteria, or rename, archive, restore or delete one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("batch", help="the batch's name")
        add_actions(parser, "criterion")

    def handle(self, *args: Any, **options: Any) -> None:
        batch = self.batch(options["batch"])
        if (action := read_action(options)) == "list":
            for criterion in batch.criteria.all():
                for line in list_criterion(criterion, " (archived)" * criterion.archived):
                    self.say(line)
            return
        criterion = find_criterion(batch, options["name"])
        if action == "rename":
            criterion = rename_criterion(criterion, options["new_name"])
        elif action == "delete":
            delete_criterion(criterion)
        else:
            archive_criterion(criterion, action == "archive")
        self.say(f"{criterion.name}: {action}d")
