"""Reading any number of rows in bounded memory, with no long transaction."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from calibration.stats.arrays import Codes
from judging.batches.lookups import ready_batches
from judging.errors import InputError
from judging.models import Batch

_ROWS_AT_ONCE = 250
_IDS_AT_ONCE = 20_000

_Row = TypeVar("_Row", bound=Model)
_Fields = dict[str, object]


def list_ids(rows: QuerySet[Any]) -> Codes:
    """The primary keys, oldest first."""
    return np.sort(np.fromiter(rows.order_by().values_list("pk", flat=True).iterator(_IDS_AT_ONCE), np.intp))


def fetch_rows(rows: QuerySet[_Row], ids: Codes) -> Iterator[_Row]:
    """Yield a row for each of the sorted ids. If one has gone, stop: a short file must not pass for a whole one."""
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        wanted = ids[start : start + _ROWS_AT_ONCE].tolist()
        found = list(rows.filter(pk__in=wanted).order_by("pk"))
        if len(found) < len(wanted):
            raise _refuse_short_file()
        yield from found


def while_kept(batch: Batch, rows: Iterator[_Fields]) -> Iterator[_Fields]:
    """A deletion that began before the ids were listed leaves no gap for fetch_rows to find."""
    yield from rows
    if not ready_batches().filter(pk=batch.pk).exists():
        raise _refuse_short_file()


def _refuse_short_file() -> InputError:
    return InputError(_("Some rows were deleted during the export, so the file is not complete."))
