from datetime import timedelta

import pytest
from django.utils import timezone

from judging.runs.engine import work_until_done
from judging.runs.progress import note_progress, read_progress
from tests.support.batches import make_pairs
from tests.support.runs import start


@pytest.fixture
def run(judge_server):
    return start(make_pairs(count=10), judge_server.add_judge())


@pytest.fixture
def let_pass(monkeypatch, run):
    now = [run.created_at]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    return lambda seconds: now.append(now.pop() + timedelta(seconds=seconds))


def work(run, let_pass, rate, seconds):
    for _ in range(seconds):
        let_pass(1)
        note_progress(run, rate)


def test_there_is_no_rate_before_the_first_item(run, let_pass):
    let_pass(7)
    progress = read_progress(run)
    assert (progress.rate, progress.seconds_left, progress.seconds_idle) == (None, None, 7)


def test_time_left_follows_the_rate_and_ends_at_the_pilot(run, let_pass):
    run.total = 1000
    work(run, let_pass, 5, 20)
    progress = read_progress(run)
    assert (progress.rate, progress.seconds_left) == pytest.approx((5, 180), rel=0.02)
    run.pilot = 150
    assert read_progress(run).seconds_left == pytest.approx(10, rel=0.02)


def test_a_stall_shows_and_is_then_forgotten(run, let_pass):
    run.total = 10_000
    work(run, let_pass, 5, 20)
    let_pass(8 * 3600)
    progress = read_progress(run)
    assert (progress.rate, progress.seconds_left, progress.seconds_idle) == (None, None, 8 * 3600)
    work(run, let_pass, 2, 240)
    assert read_progress(run).rate == pytest.approx(2, rel=0.03)


def test_a_waiter_is_told_of_the_start_and_the_end(judge_server, run):
    judge_server.script("unreadable")
    seen = []
    work_until_done(run, seen.append)
    assert (seen[0].state, seen[0].concluded) == ("running", 0)
    last = seen[-1]
    assert (last.state, last.concluded, last.total, last.failed, last.calls_made) == ("finished", 10, 10, 1, 20)
    assert (last.rate, last.seconds_idle) == (None, None)
