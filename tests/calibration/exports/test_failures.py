"""What a failed export leaves behind."""

import csv
import io
import json
import os
import stat

import pyarrow as pa
import pytest
from django.core.management import CommandError, call_command

from judging.formats.writers import FAILURE_MARK
from judging.models import ItemText
from tests.support.exports import export_bytes, make_plain_pairs, parse

pytestmark = pytest.mark.django_db


@pytest.fixture
def failing():
    """A batch whose export fails after some hundred rows."""
    make_plain_pairs(300, reference="x" * 500)
    ItemText.objects.latest("pk").delete()


def test_the_command_makes_no_file_and_spares_one_that_is_there(failing, tmp_path):
    (tmp_path / "old.csv").write_text("kept")
    for name in ("old.csv", "new.jsonl"):
        with pytest.raises(CommandError, match="not complete"):
            call_command("export", "plain", "-o", tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.csv": "kept"}


@pytest.mark.parametrize(
    ("format", "read", "error"),
    [
        ("jsonl", parse, json.JSONDecodeError),
        ("csv", lambda data: list(csv.reader(io.StringIO(data.decode()), strict=True)), csv.Error),
        ("parquet", lambda data: parse(data, "parquet"), pa.ArrowInvalid),
    ],
)
def test_what_went_to_stdout_cannot_be_read_as_a_whole_file(failing, format, read, error):
    out = io.TextIOWrapper(io.BytesIO())
    with pytest.raises(CommandError, match="not complete"):
        call_command("export", "plain", f"--format={format}", stdout=out)
    assert out.buffer.getvalue().endswith(FAILURE_MARK)
    with pytest.raises(error):
        read(out.buffer.getvalue())


def test_a_link_a_files_permissions_and_a_pipe_stay_what_they_are(tmp_path):
    whole = export_bytes(make_plain_pairs(3).criteria.get())
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    file.touch(0o600)
    link.symlink_to(file)
    call_command("export", "plain", "-o", link)
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, whole, 0o600)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        call_command("export", "plain", "-o", pipe)
        assert reader.read() == whole
