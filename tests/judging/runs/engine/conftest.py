import pytest

from judging.runs.engine import retries
from judging.runs.engine.threads import list_lanes, stop_lanes


@pytest.fixture(autouse=True)
def _quick_engine(transactional_db, monkeypatch):
    """Back off for milliseconds, and leave no lane working on the next test's database."""
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.002)
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.02)
    yield
    stop_lanes(list_lanes(), grace=0)
