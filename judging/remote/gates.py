"""Asking a site for a release decision."""

from typing import Any

from judging.remote.connection import Connection, expecting_evalsite
from judging.remote.errors import Json

_RESULTS = ("pass", "fail", "undecided")


def locate_comparison(site: Connection, batch: str | int, baseline: str | int | None) -> tuple[str, Json]:
    """The path and the query that name it. Without a baseline, the server takes the batch before in the series."""
    path = f"/batches/{site.identify(batch)}/compare"
    return path, {} if baseline is None else {"baseline_id": site.identify(baseline)}


def fetch_gate(site: Connection, batch: str | int, **query: Any) -> Json:
    return _check(site.get(f"/batches/{site.identify(batch)}/gate", **query))


def fetch_comparison_gate(site: Connection, batch: str | int, baseline: str | int | None = None, **query: Any) -> Json:
    path, named = locate_comparison(site, batch, baseline)
    return _check(site.get(f"{path}/gate", **named, **query))


def _check(decision: Json) -> Json:
    with expecting_evalsite():
        if decision["result"] not in _RESULTS or not isinstance(decision["message"], str):
            raise ValueError
    return decision
