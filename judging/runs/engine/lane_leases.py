"""Claiming, keeping and giving back a lane."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Expression, Q, QuerySet
from django.db.models.functions import Now

from judging.models import Lane

LEASE_SECONDS = 10.0


class LeaseLostError(Exception):
    """The lease ran out and another process has claimed the lane."""


@dataclass
class Lease:
    name: str
    token: str
    renewed_at: float  # by this process's monotonic clock, read before the database read its own
    ready_at: float  # Lane.ready_at, saved with each renewal

    @property
    def age(self) -> float:
        """The share of the lease that has gone. From 1 on, the lane may be another's."""
        return (time.monotonic() - self.renewed_at) / LEASE_SECONDS

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Open a transaction that only the holder can. The lane's row stays locked, so nobody takes over midway."""
        started = time.monotonic()
        with transaction.atomic():
            _limit_stalls()
            if not self._row().update(leased_until=_expiry(), ready_at=self.ready_at):
                raise LeaseLostError(self.name)
            yield
        self.renewed_at = started

    def release(self) -> None:
        self._row().update(holder="", leased_until=None, ready_at=self.ready_at)

    def _row(self) -> QuerySet[Lane]:
        return Lane.objects.filter(name=self.name, holder=self.token)


def held_lanes() -> QuerySet[Lane]:
    return Lane.objects.filter(leased_until__gt=Now())


def claim_lane(name: str) -> Lease | None:
    if held_lanes().filter(name=name).exists():
        return None  # Waiters ask often, and reading takes no lock.
    Lane.objects.bulk_create([Lane(name=name)], ignore_conflicts=True)
    token, started = uuid4().hex, time.monotonic()
    free = Lane.objects.filter(Q(leased_until=None) | Q(leased_until__lte=Now()), name=name)
    if not free.update(holder=token, leased_until=_expiry()):
        return None
    return Lease(name, token, started, Lane.objects.get(name=name).ready_at)


def _limit_stalls() -> None:
    """Have PostgreSQL end this transaction if the process freezes in it, since its locks would outlast the lease."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = {round(LEASE_SECONDS * 1000)}")


def _expiry() -> Expression:
    return Now() + timedelta(seconds=LEASE_SECONDS)
