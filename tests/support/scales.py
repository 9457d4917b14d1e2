"""Batches of single answers with scales, and their verdicts and labels."""

import json

from judging.batches.criteria import add_criterion
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow, VerdictRow
from judging.kinds.scales import read_scale
from judging.runs.recorded import record_verdicts
from reviews.offline.importing import import_labels
from tests.support.results import run_command


def make_answers(count=100, name="essays", words=lambda number: 5, **fields):
    """Its ids are the numbers from 0. A field is a function of that number."""
    rows = [
        ItemRow(str(at), f"Question {at}?", ["word " * words(at)], **{key: give(at) for key, give in fields.items()})
        for at in range(count)
    ]
    return create_batch(name, "single", rows)


def judge_by(batch, name, verdict, scale="1-5", words=None):
    """Add a criterion and a finished run. `verdict` is a function of an item's number."""
    criterion = add_criterion(batch, name, scale=read_scale(scale, words))
    rows = [VerdictRow("row", str(at), "", str(verdict(at))) for at in range(batch.item_count)]
    record_verdicts(criterion, "judge", rows)
    return criterion


def vote_on(criterion, labels, **options):
    """`labels` maps an item's number to its label."""
    return import_labels(criterion, [LabelRow("row", str(at), str(label)) for at, label in labels.items()], **options)


def read_report(criterion, *more):
    return json.loads(run_command("report", criterion.batch.name, "--criterion", criterion.name, "--json", *more))
