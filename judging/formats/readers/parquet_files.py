"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq
from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.readers.headers import Rows, Scan
from judging.formats.readers.sources import Source, refuse_expansion

_ROWS_AT_ONCE = 64
_USUAL_RATIO = 20


def read_parquet(source: Source, scan: Scan) -> Rows:
    allowed, unpacked, number = limits.expanded_bytes(source.size()), 0, 0
    with source.open_seekable() as file:
        try:
            parquet = pq.ParquetFile(file, buffer_size=limits.MB, pre_buffer=False)
            columns = _check_columns(source, parquet.schema_arrow.names)
            schema = pa.schema(_coarsen(parquet.schema_arrow.field(name)) for name in columns)
            for group, size in enumerate(_plan_groups(source, parquet.metadata, allowed)):
                for piece in parquet.iter_batches(size, row_groups=[group], use_threads=False):
                    # A value that a dictionary holds once is unpacked for each row that has it.
                    unpacked += piece.nbytes
                    if unpacked > allowed:
                        raise refuse_expansion(source)
                    for row in piece.select(columns).cast(schema, safe=False).to_pylist():
                        number += 1
                        yield number, row
                    if source.on_read:
                        source.on_read(number / max(parquet.metadata.num_rows, number, 1))
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = _("This is not a readable Parquet file (%(cause)s).")
            raise source.refuse(cause % {"cause": quote(error, 150)}) from None


def _coarsen(field: pa.Field) -> pa.Field:
    """Python's times end at the microsecond, and pandas writes nanoseconds."""
    kind = field.type
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        kind = pa.timestamp("us", kind.tz)
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_coarsen, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_coarsen(kind.key_field), _coarsen(kind.item_field))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.large_list(_coarsen(kind.value_field))
    elif kind in (pa.time64("ns"), pa.duration("ns")):
        kind = pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")
    return field.with_type(kind)


def _check_columns(source: Source, names: list[str]) -> list[str]:
    if len(names) > limits.COLUMNS:
        raise source.refuse(_("A row may have up to %(limit)s columns.") % {"limit": f"{limits.COLUMNS:,}"})
    for name in names:
        if names.count(name) > 1:
            raise source.refuse(_("Two columns are called “%(name)s”. Rename or remove one.") % {"name": quote(name)})
    return [name for name in names if not name.startswith("__index_level_")]  # pandas' own


def _plan_groups(source: Source, metadata: pq.FileMetaData, allowed: int) -> list[int]:
    """How many rows to unpack at once in each row group. The stated sizes are checked before any is unpacked."""
    if metadata.num_rows > limits.ROWS:
        raise source.refuse(_("A file may have up to %(limit)s rows. Split it.") % {"limit": f"{limits.ROWS:,}"})
    sizes = []
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        chunks = [group.column(at) for at in range(group.num_columns)]
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        packed = sum(chunk.total_compressed_size for chunk in chunks)
        values = max((chunk.num_values for chunk in chunks), default=0)
        if unpacked > min(allowed, limits.expanded_bytes(packed)) or values > max(
            limits.ROW_VALUES, 10 * packed, group.num_rows
        ):
            raise refuse_expansion(source)
        sizes.append(1 if unpacked > max(limits.MB, _USUAL_RATIO * packed) else _ROWS_AT_ONCE)
    return sizes
