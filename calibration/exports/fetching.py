"""Reading any number of rows in bounded memory, with no long transaction."""

from collections.abc import Iterator, Sized
from typing import Any, TypeVar

import numpy as np
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from calibration.stats.arrays import Codes
from judging.batches.lookups import ready_batches
from judging.errors import InputError
from judging.models import Batch
from judging.sql import streaming

_ROWS_AT_ONCE = 250
_IDS_AT_ONCE = 20_000

_Row = TypeVar("_Row", bound=Model)
_T = TypeVar("_T")


def list_ids(rows: QuerySet[Any]) -> Codes:
    """The primary keys, oldest first."""
    with streaming(rows.order_by().values_list("pk", flat=True), _IDS_AT_ONCE) as ids:
        return np.sort(np.fromiter(ids, np.intp))


def cut_ids(ids: Codes) -> list[Codes]:
    return [ids[start : start + _ROWS_AT_ONCE] for start in range(0, len(ids), _ROWS_AT_ONCE)]


def fetch_rows(rows: QuerySet[_Row], ids: Codes) -> Iterator[_Row]:
    """Yield a row for each of the sorted ids."""
    for wanted in cut_ids(ids):
        found = list(rows.filter(pk__in=wanted.tolist()).order_by("pk"))
        check_found(wanted, found)
        yield from found


def check_found(wanted: Sized, found: Sized) -> None:
    """If a row has gone, stop: a short file must not pass for a whole one."""
    if len(found) < len(wanted):
        raise _refuse_short_file()


def while_kept(batch: Batch, rows: Iterator[_T]) -> Iterator[_T]:
    """A deletion that began before the ids were listed leaves no gap for check_found to find."""
    yield from rows
    if not ready_batches().filter(pk=batch.pk).exists():
        raise _refuse_short_file()


def _refuse_short_file() -> InputError:
    return InputError(_("Some rows were deleted during the export, so the file is not complete."))
