from argparse import ArgumentParser
from typing import Any

from calibration.reports.borrowing import borrow_calibration
from calibration.results.assessment import assess
from calibration.results.headline import write_headline
from calibration.results.notes import write_caveats
from judging.batches.lookups import find_batch, find_run
from judging.management.base import BatchCommand


class Command(BatchCommand):
    help = "Correct a new batch with the q1 and q0 of an earlier one, until a spot check tests them."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--from", dest="lender", required=True, metavar="BATCH", help="the labelled batch")
        parser.add_argument("--category", default="", help="borrow from only this category of it")
        parser.add_argument("--judge", help="the judge whose run borrows (default: the report's)")

    def handle(self, *args: Any, **options: Any) -> None:
        criterion = self.criterion(options)
        run = find_run(criterion, options["judge"])
        borrow_calibration(run, find_batch(options["lender"]), options["category"])
        assessment = assess(criterion, run, wait=True)
        self.stdout.write(write_headline(assessment))
        for caveat in write_caveats(assessment):
            self.tell(caveat)
