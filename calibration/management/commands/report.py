import json
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from calibration.display.formatting import write_estimate
from calibration.results.assessment import Assessment, assess_criteria, assess_judge
from calibration.results.summary import summarise
from calibration.stats.estimates import Estimate
from judging.management.base import BatchCommand


class Command(BatchCommand):
    help = "Print a batch's corrected rate, the judge's figures and the alerts."
    reads_results = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--judge", help="choose among this judge's runs only")
        parser.add_argument(
            "--all-criteria", action="store_true", help="each current criterion in turn; JSON is a list"
        )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["all_criteria"]:
            found = assess_criteria(self.whole_batch(options), options["judge"], wait=True)
        else:
            criterion = self.criterion(options)
            found = [assess_judge(criterion, options["judge"], wait=True)]
        if options["json"]:
            summaries = [asdict(summarise(each)) for each in found]
            self.stdout.write(
                json.dumps(summaries if options["all_criteria"] else summaries[0], indent=2, allow_nan=False)
            )
            return
        for at, each in enumerate(found):
            for line in [*[""] * bool(at), *_write_lines(each)]:
                self.say(line)


def _write_lines(found: Assessment) -> Iterator[str]:
    summary, report, spec = summarise(found), found.report, found.criterion.spec
    yield summary.headline
    yield ""
    yield _row("Criterion", summary.criterion)
    if summary.judge:
        yield _row("Judge", f"{summary.judge} ({summary.strategy})" if summary.strategy else summary.judge)
    yield _row("Items", f"{summary.judged:,} of {summary.items:,} judged")
    yield _row("Conflicts", f"{summary.conflicts:,}")
    yield _row("Failed", f"{summary.failed:,}")
    yield _row("Labels", f"{summary.labels:,}")
    figures: list[tuple[str, Estimate | None, str]] = [
        (str(spec.corrected_name), report.rates.corrected, spec.style),
        (str(spec.unadjusted_name), report.plain, spec.style),
        ("Labels alone", report.labels_alone, spec.style),
        (str(spec.rate_name), report.rates.judged, spec.style),
        ("Correlation", summary.correlation, "plain"),
        *((f"Share of level {each.level}", each.share, "percent") for each in summary.levels),
        ("Right in every order", summary.always_right, "percent"),
        ("q1 (sensitivity)", summary.q1, "percent"),
        ("q0 (specificity)", summary.q0, "percent"),
        ("Consistency", summary.consistency, "percent"),
        ("Position bias", summary.position_bias, "signed"),
        *((f"Shift under {name}", probe.shift, "signed") for name, probe in summary.probes.items()),
        *((f"Picks of {letter}", share, "percent") for letter, share in summary.positions.items()),
        *((f"{each.model}, corrected", each.corrected, spec.style) for each in report.models),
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
