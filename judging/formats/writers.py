"""Writing rows as JSON Lines, CSV or Parquet, a piece at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.spelling import FORMULA_GUARD as FORMULA_GUARD
from judging.formats.spelling import spell_csv, spell_json, spell_text

MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
    "html": "text/html; charset=utf-8",
}
# With its open quotation mark it is neither JSON nor CSV. Nor is it the footer that Parquet ends with.
FAILURE_MARK = b'"INCOMPLETE FILE: Evalsite failed while writing it.\n'
_BLOCK_ROWS = 100
_ROW_GROUP_CHARACTERS = 2_000_000
_CELL_CHARACTERS = 50  # what a cell counts for, besides its text

Block = Mapping[str, Sequence[Any]]  # some rows, by column
_Cells = Iterator[list[Sequence[Any]]]  # of each block, the columns that are to be written


def write_rows(rows: Iterable[Mapping[str, object]], columns: Mapping[str, type], format: str) -> Iterator[bytes]:
    """Write the named columns. In CSV and Parquet, a list or an object is spelled in JSON."""
    left = iter(rows)
    pieces = iter(lambda: list(islice(left, _BLOCK_ROWS)), [])
    blocks = ({name: [row.get(name) for row in piece] for name in columns} for piece in pieces)
    return write_blocks(blocks, columns, format)


def write_blocks(blocks: Iterable[Block], columns: Mapping[str, type], format: str) -> Iterator[bytes]:
    """As `write_rows`, and faster for a caller that has its rows by column."""
    writers = {"jsonl": _write_json_lines, "csv": _write_csv, "parquet": _write_parquet}
    if format not in writers:
        raise InputError(_("The format is jsonl, csv or parquet, not “%(name)s”.") % {"name": quote(format)})
    return _mark_failure(writers[format](([block[name] for name in columns] for block in blocks), columns))


def send_file(pieces: Iterable[bytes], stem: str, format: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{stem}.{format}")
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
    return StreamingHttpResponse(pieces, content_type=MEDIA_TYPES[format], headers=headers)


def _mark_failure(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """What has gone into a pipe or a download cannot be taken back, and would end with a whole row."""
    try:
        yield from pieces
    except (Exception, KeyboardInterrupt):
        yield FAILURE_MARK
        raise


def _write_json_lines(blocks: _Cells, columns: Mapping[str, type]) -> Iterator[bytes]:
    line = b"{%b}\n" % b", ".join(name.replace(b"%", b"%%") + b": %b" for name in spell_json(list(columns)))
    for block in blocks:
        piece = b"".join(map(line.__mod__, zip(*map(spell_json, block), strict=True)))
        if not piece.isascii():
            # JSON allows these three unescaped, but many tools split lines at them.
            for char in "\x85\u2028\u2029":
                piece = piece.replace(char.encode(), b"\\u%04x" % ord(char))
        yield piece


def _write_csv(blocks: _Cells, columns: Mapping[str, type]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # Without it, Excel does not read the file as UTF-8.
    heading: list[Sequence[Any]] = [[name] for name in columns]
    for block in chain([heading], blocks):
        lines = map(b",".join, zip(*map(spell_csv, block), strict=True))
        yield b"\r\n".join([*(line or b'""' for line in lines), b""])


def _write_parquet(blocks: _Cells, columns: Mapping[str, type]) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    native: dict[type, pa.DataType] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(name, native.get(kind, pa.string())) for name, kind in columns.items()])
    sink = io.BytesIO()
    with pq.ParquetWriter(sink, schema, compression="snappy") as writer:
        for group in _group_rows(blocks, [kind not in native for kind in columns.values()]):
            writer.write_table(pa.table(group, schema=schema))
            yield sink.getvalue()
            # Arrow counts the bytes that it has written, so the footer's offsets survive the rewind.
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _group_rows(blocks: _Cells, are_texts: list[bool]) -> Iterator[list[list[Any]]]:
    """Parquet's row groups, by column. Each ends with the row that takes it over the size."""
    group: list[list[Any]] = [[] for _column in are_texts]
    size = 0
    for block in blocks:
        lengths = []
        for column, cells, is_text in zip(group, block, are_texts, strict=True):
            if is_text:
                cells = [cell if cell is None or isinstance(cell, str) else spell_text(cell) for cell in cells]
                lengths.append([len(cell) if cell else 0 for cell in cells])
            column += cells
        sizes = map(sum, zip([_CELL_CHARACTERS * len(block)] * len(block[0]), *lengths, strict=True))
        for later, row_size in zip(reversed(range(len(block[0]))), sizes, strict=True):
            size += row_size
            if size > _ROW_GROUP_CHARACTERS:
                end = len(group[0]) - later
                yield [column[:end] for column in group]
                group, size = [column[end:] for column in group], 0
    yield group
