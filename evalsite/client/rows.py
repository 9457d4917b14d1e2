"""Python's rows as JSON. pandas, Polars, Arrow and NumPy are known by their methods, and never imported."""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, Protocol
from uuid import UUID

from judging.remote.errors import EvalsiteError


class Frame(Protocol):
    """A DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Rows = Iterable[Mapping[str, Any]] | Frame


def encode_rows(rows: Rows) -> list[bytes]:
    """Each row as one line of JSON. The same rows always give the same bytes, so that sending them again adds none."""
    encoded = []
    for at, row in enumerate(_list_rows(rows)):
        try:
            if not isinstance(plain := _simplify(row), dict):
                raise TypeError(f"A row must be a dict, not {type(row).__name__}.")
        except TypeError as error:
            raise EvalsiteError(f"items[{at}]: {error}") from None
        except RecursionError:
            raise EvalsiteError(f"items[{at}]: The row holds itself, or is nested too deeply.") from None
        encoded.append(_dump(plain))
    return encoded


def encode(value: object) -> bytes:
    try:
        return _dump(_simplify(value, strict=True))
    except TypeError as error:
        raise EvalsiteError(str(error)) from None


def join_rows(rows: list[bytes]) -> bytes:
    return b"[" + b",\n".join(rows) + b"]"


def wrap_rows(rows: list[bytes], fields: Mapping[str, object]) -> bytes:
    """An object of one or more fields, with the rows as its `items`."""
    return encode(fields)[:-1] + b',"items":' + join_rows(rows) + b"}"


def _dump(plain: object) -> bytes:
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _list_rows(rows: Any) -> Iterable[object]:
    if hasattr(rows, "to_pylist"):
        return rows.to_pylist()
    if hasattr(rows, "to_dicts"):
        return rows.to_dicts()
    if hasattr(rows, "to_dict") and hasattr(rows, "columns"):
        if len(set(rows.columns)) < len(rows.columns):
            raise EvalsiteError("Two of the DataFrame's columns have the same name. Rename one.")
        # After set_index("id") the ids are no column, and the items would be numbered instead.
        named = [name for name in rows.index.names if name is not None and name not in rows.columns]
        return (rows.reset_index(named) if named else rows).to_dict("records")
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise EvalsiteError(f"Give the rows as a list of dicts or a DataFrame, not as one {type(rows).__name__}.")
    return rows


def _simplify(value: Any, strict: bool = False) -> object:
    """A missing value becomes null. With `strict` it is refused: a cap of NaN must not mean no cap."""
    value = _unwrap(value)
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and not math.isfinite(value)):
        if strict:
            raise TypeError(f"An option cannot be {value}.")
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _simplify(inner, strict) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_simplify(inner, strict) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    raise TypeError(f"A value of the type {type(value).__name__} cannot be sent. Make it text, a number or a list.")


def _unwrap(value: Any) -> object:
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        # Python has no nanoseconds, so NumPy would give such a time as a bare number.
        unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(getattr(value.dtype, "kind", ""))
        return (value.astype(unit) if unit else value).tolist()
    return value
