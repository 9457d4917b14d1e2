"""Changing a series' settings and its stream's in one step."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from judging.models import Series
from judging.series.editing import change_series
from judging.streams.stream_settings import change_stream


@transaction.atomic
def configure_series(series: Series, stream: Mapping[str, Any], **changes: Any) -> None:
    """The arguments of `change_stream` and of `change_series`. A cap needs a judge with prices, hence the order."""
    removes_cap = stream.get("spending_cap", 0) is None
    if removes_cap:
        change_stream(series, **stream)
    change_series(series, **changes)
    if stream and not removes_cap:
        change_stream(series, **stream)
