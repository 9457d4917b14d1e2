"""Files that are too large in some way are refused clearly, and before they fill the memory."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judging.formats import limits
from tests.support.files import FORMATS, PAIRS, read, refusal, spell

MEMORY_CAP_KB = 400 * 1024
READ_ALL = """
import django, sys
django.setup()
from judging.errors import InputError
from judging.formats.layouts.reading import Reading, open_tables
from judging.formats.readers.sources import Source
for path in sys.argv[1:]:
    try:
        print("read", sum(1 for _ in Reading(open_tables([Source.at(path)], {}), "").rows()))
    except InputError as error:
        print(str(error).splitlines()[-1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("ROWS", 2, "up to 2 rows"),
        ("COLUMNS", 3, "up to 3 columns"),
        ("CELL_CHARACTERS", 15, "up to 15 characters"),
        ("FILE_BYTES", 10, "Split it"),
    ],
)
def test_each_limit_holds_in_each_format(save, monkeypatch, format, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    assert cause in refusal(save(f"a.{format}", PAIRS))


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize("shape", ['{"prompt": "p", "answer": %s}', '[{"prompt": "p", "answer": "a", "more": %s}]'])
def test_deep_nesting(save, depth, shape):
    assert "nested up to 32 levels" in refusal(save("a.json", shape % ("[" * depth + "]" * depth)))


def test_a_file_that_is_wrong_throughout_is_not_read_to_its_end(save):
    message = refusal(save("a.csv", "prompt,answer\n" + ",a\n" * 6000))
    assert message.endswith("There are 4995 more.\nThe rest of the file was not checked.")


def repeat(opening, piece, megabytes):
    return gzip.compress(opening) + gzip.compress(piece * (limits.MB // len(piece))) * megabytes


@pytest.mark.parametrize("format", ["jsonl", "json", "csv"])
def test_a_gzipped_file_of_good_rows_may_not_unpack_without_end(save, monkeypatch, format):
    source = save(f"a.{format}.gz", [{"prompt": "p", "answer": "a" * 100_000}] * 10)
    assert len(read(source)) == 10
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 100_000)
    assert "unpacks to more" in refusal(source)


def swollen_workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(spell(PAIRS, "xlsx"))) as book, zipfile.ZipFile(content, "w", 8) as swollen:
        for name in book.namelist():
            swollen.writestr(
                name, book.read(name) + b" " * (70 * limits.MB if "sharedStrings" in name or "sheet1" in name else 0)
            )
    return content.getvalue()


def swollen_parquet():
    column = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 3_000_000])
    content = io.BytesIO()
    pq.write_table(pa.table({"prompt": column, "answer": column}), content, compression="zstd", store_schema=False)
    return content.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.slow
def test_swollen_files_are_refused_under_a_memory_cap(tmp_path):
    files = {
        "line.jsonl": (repeat(b'{"prompt": "', b"x", 2000), "A row may have up to"),
        "values.json": (repeat(b'[{"prompt": [', b"{},", 2000), "A row may have up to"),
        "space.json": (repeat(b"[", b" ", 2000), "A row may have up to"),
        "cell.csv": (repeat(b'prompt,answer\np,"', b"x" * 99 + b"\n", 2000), "A cell may have up to"),
        "commas.csv": (repeat(b"prompt,answer\n", b",", 2000), "A row may have up to"),
        "sheet.xlsx": (swollen_workbook(), "unpacks to more"),
        "dictionary.parquet": (swollen_parquet(), "unpacks to more"),
    }
    for name, (content, _cause) in files.items():
        (tmp_path / name).write_bytes(content)
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    command = [sys.executable, "-c", READ_ALL, *files]
    *messages, peak = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).splitlines()
    for (_content, cause), message in zip(files.values(), messages, strict=True):
        assert cause in message
    assert int(peak) < MEMORY_CAP_KB
