import json
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from calibration.display.formatting import write_estimate
from calibration.results.assessment import assess
from calibration.results.summary import Summary, summarise
from calibration.stats.estimates import Estimate
from judging.batches.lookups import find_run
from judging.kinds import KindSpec
from judging.management.base import BatchCommand


class Command(BatchCommand):
    help = "Print a batch's corrected rate, the judge's figures and the alerts."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--judge", help="choose among this judge's runs only")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        criterion = self.criterion(options)
        summary = summarise(assess(criterion, find_run(criterion, options["judge"]), wait=True))
        if options["json"]:
            self.stdout.write(json.dumps(asdict(summary), indent=2, allow_nan=False))
        else:
            for line in _write_lines(summary, criterion.spec):
                self.say(line)


def _write_lines(summary: Summary, spec: KindSpec) -> Iterator[str]:
    yield summary.headline
    yield ""
    yield _row("Criterion", summary.criterion)
    if summary.judge:
        yield _row("Judge", f"{summary.judge} ({summary.strategy})")
    yield _row("Items", f"{summary.judged:,} of {summary.items:,} judged")
    yield _row("Conflicts", f"{summary.conflicts:,}")
    yield _row("Failed", f"{summary.failed:,}")
    yield _row("Labels", f"{summary.labels:,}")
    figures: list[tuple[str, Estimate | None, str]] = [
        ("Corrected rate", summary.corrected_rate, "percent"),
        (
            "Rogan-Gladen",
            summary.unadjusted_rate if summary.unadjusted_rate != summary.corrected_rate else None,
            "percent",
        ),
        ("Labels alone", summary.labels_alone, "percent"),
        (str(spec.rate_name), summary.judge_rate, "percent"),
        ("Right in every order", summary.always_right, "percent"),
        ("q1 (sensitivity)", summary.q1, "percent"),
        ("q0 (specificity)", summary.q0, "percent"),
        ("Consistency", summary.consistency, "percent"),
        ("Position bias", summary.position_bias, "signed"),
        *((f"Picks of {letter}", share, "percent") for letter, share in summary.positions.items()),
        *((f"{name}, corrected", model.corrected_rate, "percent") for name, model in summary.models.items()),
    ]
    yield from (_row(name, write_estimate(estimate, style)) for name, estimate, style in figures if estimate)
    if summary.goal:
        yield from ("", summary.goal.message)
    if summary.alerts or summary.notes:
        yield ""
    for alert in summary.alerts:
        yield f"  Also: {alert.message}" if alert.cause else f"{alert.severity.capitalize()}: {alert.message}"
    yield from (f"Note: {note}" for note in summary.notes)


def _row(name: str, value: str) -> str:
    return f"{name:<22} {value}"
