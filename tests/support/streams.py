"""Rows for a stream, and a clock that a test can move."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from judging.formats.readers.json_items import receive_items
from judging.judges.versions import save_judge
from judging.models import Run, Series
from judging.runs.engine import work_until_done
from judging.streams.period_runs import advance_streams
from judging.uploads.deliveries import deliver_rows
from judging.uploads.importing import ImportOptions

NOON = datetime(2026, 3, 18, 12, tzinfo=UTC)  # a Wednesday


class Clock:
    now = NOON

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock(monkeypatch):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return found.now

    found = Clock()
    monkeypatch.setattr(timezone, "datetime", Stopped)  # Fields' defaults hold `timezone.now` itself.
    return found


def make_rows(count, rate=0.5, days_ago=0, tag=""):
    """The first ones are good, by a margin that a simulated judge does not miss."""
    time = (NOON - timedelta(days=days_ago)).isoformat()
    return [
        {"time": time, "prompt": f"Q{tag} {days_ago} {n}", "answer": "A", "quality": [9 if n < rate * count else -9]}
        for n in range(count)
    ]


def send(rows, series="live", every="day", **options):
    with receive_items(rows) as source:
        return deliver_rows([source], ImportOptions(series=series, every=every, **options))


def give_judge(**fields):
    judge = save_judge("sim", provider="simulated", **fields)
    Series.objects.update_or_create(name="live", defaults={"judge": judge, "every": "day"})
    return judge


def work():
    """As a worker would."""
    advance_streams()
    for run in Run.objects.order_by("pk"):
        if run.has_work:
            work_until_done(run)
