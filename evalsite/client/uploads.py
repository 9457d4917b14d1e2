"""Sending rows or files for a batch, and rows for a stream."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from urllib3 import encode_multipart_formdata

from evalsite.client.rows import Rows, encode_rows, join_rows, wrap_rows
from judging.remote.connection import Body, Connection, expecting_evalsite
from judging.remote.errors import ApiError, EvalsiteError, Json

File = str | os.PathLike[str]

JSON_BYTES = 2_621_440  # the server's limit
PIECE_BYTES = 900_000  # A proxy's usual limit is 1 MB.
_PLACE = re.compile(r"\bitems\[(\d+)\]")


def send_upload(site: Connection, rows: Rows | File | Sequence[File], fields: Mapping[str, Any]) -> Json:
    """Return the upload's JSON. The server keeps one batch for the same items under the same name."""
    if paths := _list_paths(rows):
        return _send_files(site, [_read_file(Path(path).expanduser()) for path in paths], fields)
    if not fields.get("name"):
        raise EvalsiteError("Give the batch a name.")
    if "encoding" in fields:
        raise EvalsiteError("Only a file has an encoding. Leave it out.")
    encoded = encode_rows(rows)  # type: ignore[arg-type]
    if len(body := wrap_rows(encoded, fields)) > JSON_BYTES:
        return _send_files(site, [("items.json", join_rows(encoded))], fields)
    return {"state": "done", "batch": site.send("POST", "/batches", {}, Body(body), repeatable=True)}


def _list_paths(rows: object) -> Sequence[File]:
    given: Sequence[Any] = rows if isinstance(rows, list | tuple) else [rows]
    return given if all(isinstance(each, str | os.PathLike) for each in given) else []


def _read_file(path: Path) -> tuple[str, bytes]:
    try:
        return path.name, path.read_bytes()
    except (OSError, ValueError) as error:
        raise EvalsiteError(f"{str(path)[:300]!r} cannot be read: {getattr(error, 'strerror', error)}.") from None


def _send_files(site: Connection, files: list[tuple[str, bytes]], fields: Mapping[str, Any]) -> Json:
    form: list[tuple[str, Any]] = [("files", file) for file in files]
    for name, value in fields.items():
        form += [(name, str(each)) for each in (value if isinstance(value, list | tuple) else [value])]
    return site.send("POST", "/uploads", {}, Body(*encode_multipart_formdata(form)), repeatable=True)


def send_to_stream(site: Connection, rows: Rows, fields: Mapping[str, object]) -> Json:
    """Send the rows in pieces, and add up the replies. The server stores a row once, however often it comes."""
    encoded = encode_rows(rows)
    for at, row in enumerate(encoded):
        if len(row) > PIECE_BYTES and len(wrap_rows([row], fields)) > JSON_BYTES:
            raise EvalsiteError(f"items[{at}]: A logged row may take up to 2.5 MB. Shorten it, or leave it out.")
    total: Json = {"added": 0, "repeated": 0, "late": 0, "changed": 0, "batches": [], "notes": []}
    for start, end in _split(encoded):
        try:
            reply = site.send("POST", "/streams/rows", {}, Body(wrap_rows(encoded[start:end], fields)), repeatable=True)
        except ApiError as error:
            raise (_renumber(error, start) if start else error) from None
        with expecting_evalsite():
            for key, before in total.items():
                total[key] = (
                    list(dict.fromkeys(before + reply[key])) if isinstance(before, list) else before + reply[key]
                )
    return total


def _split(rows: list[bytes]) -> Iterator[tuple[int, int]]:
    start = size = 0
    for at, row in enumerate(rows):
        if size and size + len(row) > PIECE_BYTES:
            yield start, at
            start, size = at, 0
        size += len(row) + 2
    if size:
        yield start, len(rows)


def _renumber(error: ApiError, start: int) -> ApiError:
    """The server counts from the start of the piece that it got."""
    detail = _PLACE.sub(lambda place: f"items[{int(place[1]) + start}]", error.detail)
    stored = (
        f"The rows before items[{start}] went in an earlier request, and are stored. It is safe to send them again."
    )
    return ApiError.answered(error.status, f"{detail}\n{stored}")
