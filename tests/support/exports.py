"""Reading exports back, as their users would."""

import csv
import io
import json

import pyarrow.parquet as pq

from calibration.exports.files import open_export
from judging.batches.lookups import find_run
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow, VerdictRow
from judging.runs.recorded import record_verdicts
from reviews.offline.importing import import_labels

_POSITIONS = {
    "a": ("first", "second"),
    "b": ("second", "first"),
    "tie": ("tie", "tie"),
    "conflict": ("first", "first"),
    "failed": ("first", "error"),
}


def export_bytes(criterion, content="results", format=None):
    return b"".join(open_export(criterion, find_run(criterion), content, format).pieces)


def export_rows(criterion, content="results", format="jsonl"):
    return parse(export_bytes(criterion, content, format), format)


def parse(data, format="jsonl"):
    if format == "parquet":
        return pq.read_table(io.BytesIO(data)).to_pylist()
    if format == "csv":
        return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    return [json.loads(line) for line in data.decode().splitlines()]


def record_outcomes(batch, outcomes, judge="recorded"):
    """Import the verdicts in both orders that lead to these outcomes, given by id. Return the criterion."""
    rows = [
        VerdictRow("test", str(id), order, verdict, f"Reply on {id}")
        for id, outcome in outcomes.items()
        for order, verdict in zip(("ab", "ba"), _POSITIONS[outcome], strict=True)
    ]
    return record_verdicts(batch.criteria.first(), judge, rows).criterion


def give_labels(criterion, labels, **options):
    return import_labels(criterion, [LabelRow("test", str(id), label) for id, label in labels.items()], **options)


def make_plain_pairs(count, **fields):
    rows = [ItemRow(str(n), f"Q{n}", [f"A{n}", f"B{n}"], **fields) for n in range(count)]
    return create_batch("plain", "pair", rows)
