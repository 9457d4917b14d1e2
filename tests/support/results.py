"""Batches with chosen verdicts and labels, and the reports on them."""

import io
import json
from dataclasses import asdict

from django.core.management import call_command

from calibration.results.assessment import assess
from calibration.results.summary import summarise
from judging.batches.lookups import find_run
from judging.formats.layouts.verdicts_and_labels import LabelRow, VerdictRow
from judging.runs.recorded import record_verdicts
from reviews.offline.draws import draw_items
from reviews.offline.importing import import_labels

_CALLS = {
    "a": ("first", "second"),
    "b": ("second", "first"),
    "tie": ("tie", "tie"),
    "conflict": ("first", "first"),
    "failed": ("first", "error"),
}


def truth(item):
    qualities = item.text.extra["quality"]
    if len(qualities) == 1:
        return "pass" if qualities[0] > 0 else "fail"
    return "abcdefgh"[qualities.index(max(qualities))]


def sloppy(item):
    """Right on most items, and otherwise a conflict or "a"."""
    return {0: "conflict", 1: "conflict", 2: "a"}.get(int(item.external_id) % 10) or truth(item)


def record(batch, outcome=sloppy, judge="judge", criterion=None):
    """Store a run of both orders whose outcome for each item is as given. None leaves an item out."""
    rows = [
        VerdictRow("row", item.external_id, order, verdict)
        for item in batch.items.select_related("text")
        if outcome(item)
        for order, verdict in zip(("ab", "ba"), _CALLS[outcome(item)], strict=True)
    ]
    return record_verdicts(criterion or batch.criteria.first(), judge, rows)


def label(batch, items, say=truth, criterion=None, **options):
    rows = [LabelRow("row", item.external_id, say(item)) for item in items]
    return import_labels(criterion or batch.criteria.first(), rows, **options)


def label_drawn(batch, count, say=truth):
    items = draw_items(batch.criteria.first(), count)
    label(batch, items, say)
    return items


def label_all(batch, say=truth, **options):
    return label(batch, batch.items.select_related("text"), say, **options)


def assess_batch(batch, judge=None):
    criterion = batch.criteria.first()
    return assess(criterion, find_run(criterion, judge), wait=True)


def report_on(batch, judge=None):
    return asdict(summarise(assess_batch(batch, judge)))


def alerts_of(batch):
    return {alert["kind"]: alert["severity"] for alert in report_on(batch)["alerts"]}


def run_command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def read_lines(path):
    with path.open() as lines:
        return [json.loads(line) for line in lines]


def holds(estimate, value):
    return estimate["low"] <= value <= estimate["high"]
