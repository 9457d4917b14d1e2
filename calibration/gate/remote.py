"""Asking another Evalsite's API for a gate's decision, for the command."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from calibration.gate.decision import Decision
from calibration.gate.drops import DropDecision
from judging.errors import InputError
from judging.remote.connection import Connection, expecting_evalsite
from judging.remote.errors import EvalsiteError
from judging.remote.gates import fetch_comparison_gate, fetch_gate


def ask_gate(url: str, token: str, batch: str, min_rate: float | None, **scope: str | float | None) -> Decision:
    """`scope` may name a criterion, a judge and a model, and give `min_score`."""
    with _connect(url, token) as site, expecting_evalsite():
        return TypeAdapter(Decision).validate_python(fetch_gate(site, batch, min_rate=min_rate, **scope))


def ask_comparison_gate(url: str, token: str, batch: str, max_drop: float, **scope: str | None) -> DropDecision:
    """`scope` may name a baseline, a criterion, a judge, a model and a baseline_model."""
    with _connect(url, token) as site, expecting_evalsite():
        return TypeAdapter(DropDecision).validate_python(fetch_comparison_gate(site, batch, max_drop=max_drop, **scope))


@contextmanager
def _connect(url: str, token: str) -> Iterator[Connection]:
    try:
        yield Connection(url, token)
    except EvalsiteError as error:
        raise InputError(str(error)) from None
