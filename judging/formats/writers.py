"""Writing rows as JSON Lines, CSV or Parquet, a piece at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote

# An apostrophe keeps a spreadsheet from running the cell. The word joiner after it is in no ordinary file,
# so the reader can take the pair off again without touching a cell that really starts with an apostrophe.
FORMULA_GUARD = "'\u2060"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
    "html": "text/html; charset=utf-8",
}
_PIECE_BYTES = 1 << 16
_ROW_GROUP_CHARACTERS = 8_000_000

_Rows = Iterable[Mapping[str, object]]


def write_rows(rows: _Rows, columns: Mapping[str, type], format: str) -> Iterator[bytes]:
    """Write the named columns. In CSV and Parquet, a list or an object is spelled in JSON."""
    writers = {"jsonl": _write_json_lines, "csv": _write_csv, "parquet": _write_parquet}
    if format not in writers:
        raise InputError(_("The format is jsonl, csv or parquet, not “%(name)s”.") % {"name": quote(format)})
    return writers[format](rows, columns)


def send_file(pieces: Iterable[bytes], stem: str, format: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{stem}.{format}")
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
    return StreamingHttpResponse(pieces, content_type=MEDIA_TYPES[format], headers=headers)


def _write_json_lines(rows: _Rows, columns: Mapping[str, type]) -> Iterator[bytes]:
    piece = io.StringIO()
    for row in rows:
        line = json.dumps({name: row.get(name) for name in columns}, ensure_ascii=False)
        if not line.isascii():
            # JSON allows these three unescaped, but many tools split lines at them.
            line = line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
        piece.write(line + "\n")
        if piece.tell() > _PIECE_BYTES:
            yield _drain(piece)
    yield _drain(piece)


def _write_csv(rows: _Rows, columns: Mapping[str, type]) -> Iterator[bytes]:
    piece = io.StringIO()
    piece.write("\ufeff")  # without it, Excel does not read the file as UTF-8
    writer = csv.writer(piece)
    writer.writerow(map(_guard, columns))
    for row in rows:
        writer.writerow([_guard(row.get(name)) for name in columns])
        if piece.tell() > _PIECE_BYTES:
            yield _drain(piece)
    yield _drain(piece)


def _drain(piece: io.StringIO) -> bytes:
    written = piece.getvalue()
    piece.seek(0)
    piece.truncate()
    return written.encode()


def _spell(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _guard(value: object) -> str | None:
    if isinstance(value, str) and (
        value.startswith((FORMULA_GUARD, "\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return FORMULA_GUARD + value
    return _spell(value)


def _write_parquet(rows: _Rows, columns: Mapping[str, type]) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    native: dict[type, pa.DataType] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(name, native.get(kind, pa.string())) for name, kind in columns.items()])
    sink = io.BytesIO()
    group: list[dict[str, object]] = []
    size = 0
    with pq.ParquetWriter(sink, schema, compression="snappy") as writer:
        for row in rows:
            group.append(
                {name: row.get(name) if kind in native else _spell(row.get(name)) for name, kind in columns.items()}
            )
            size += sum(50 + len(value) if isinstance(value, str) else 50 for value in group[-1].values())
            if size > _ROW_GROUP_CHARACTERS:
                writer.write_table(pa.Table.from_pylist(group, schema))
                group, size = [], 0
                yield sink.getvalue()
                # Arrow counts the bytes that it has written, so the footer's offsets survive the rewind.
                sink.seek(0)
                sink.truncate()
        writer.write_table(pa.Table.from_pylist(group, schema))
    yield sink.getvalue()
