"""The files that other tools wrote, and what becomes of them."""

import gzip
import json
from pathlib import Path

import pytest

from judging.answers.texts import first_question
from judging.batches.lookups import find_criterion
from judging.batches.tool_marks import read_verdict_file
from judging.errors import InputError
from judging.formats.readers.sources import Source
from judging.runs.recorded import record_verdicts
from judging.uploads.importing import ImportOptions, import_batch
from reviews.models import Label
from reviews.offline.importing import import_labels_file

FOLDER = Path(__file__).parents[1] / "judging" / "formats" / "tool_files"
_TOPICS = ("France", "2 + 2", "colours", "ocean", "ello")


def made(file):
    return Source.at(FOLDER / file) if isinstance(file, str) else file


def load(name):
    content = (FOLDER / name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)


def upload(*files, name="batch", **options):
    return import_batch(name, list(map(made, files)), ImportOptions(**options))


def topic(item):
    return next(word for word in _TOPICS if word in first_question(item.text.prompt)).replace("ello", "hello")


def outcomes(run):
    return {topic(outcome.item): outcome.value for outcome in run.outcomes.all()}


def only_run(batch, criterion=None):
    return find_criterion(batch, criterion).runs.get()


def judge(batch, file, column="", criterion=None):
    found = find_criterion(batch, criterion)
    return record_verdicts(found, "imported", read_verdict_file(found, made(file), column))


def label(batch, file, *columns, criterion=None):
    return import_labels_file(find_criterion(batch, criterion), made(file), columns)


def labels(batch, criterion=None):
    stored = Label.objects.filter(entry__sample__criterion=find_criterion(batch, criterion))
    return sorted((topic(each.entry.item), each.reviewer, each.value) for each in stored)


def refused(action, *args, **options):
    with pytest.raises(InputError) as caught:
        action(*args, **options)
    return str(caught.value)
