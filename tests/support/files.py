"""Writing small files in each format, and reading them without a database."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judging.errors import InputError
from judging.formats.layouts.reading import Reading, open_tables
from judging.formats.readers.sources import Source

FORMATS = ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"]
PAIRS = [
    {"id": "007", "prompt": "Café, or tea?", "answer_a": 'Say "tea".\nThen go.', "answer_b": "NA"},
    {"id": "8", "prompt": "天气怎么样？", "answer_a": "true", "answer_b": ""},
    {"id": "x", "prompt": "One; two", "answer_a": " 1.50", "answer_b": "null"},
]


def spell_grid(grid, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(grid)
    return text.getvalue()


def spell_workbook(*grids):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for at, grid in enumerate(grids):
        sheet = book.create_sheet() if at else book.active
        for cells in grid:
            sheet.append(cells)
    book.save(content)
    return content.getvalue()


def as_grid(rows):
    cells = [[json.dumps(v) if isinstance(v, list | dict) else v for v in row.values()] for row in rows]
    return [list(rows[0]), *cells]


def spell(rows, format):
    if format == "parquet":
        content = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(rows), content)
        return content.getvalue()
    if format == "xlsx":
        return spell_workbook(as_grid(rows))
    if format in ("csv", "tsv"):
        return spell_grid(as_grid(rows), "," if format == "csv" else "\t").encode()
    return (json.dumps(rows, indent=1) if format == "json" else "".join(f"{json.dumps(r)}\n" for r in rows)).encode()


@pytest.fixture
def save(tmp_path):
    """save(name, content) gives a Source. Rows are spelled, and gzipped, as the name says."""

    def save_file(name, content, encoding=None):
        if isinstance(content, list):
            content = spell(content, name.removesuffix(".gz").rpartition(".")[2])
        content = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return Source.at(path, encoding)

    return save_file


def start_reading(*sources, kind="", **mapping):
    return Reading(open_tables(sources, mapping), kind)


def read(*sources, **options):
    return list(start_reading(*sources, **options).rows())


def refusal(*sources, **options):
    with pytest.raises(InputError) as caught:
        read(*sources, **options)
    return str(caught.value)


def turns(*words, first="user"):
    roles = ["user", "assistant"] if first == "user" else ["assistant", "user"]
    return [{"role": roles[at % 2], "content": content} for at, content in enumerate(words)]
