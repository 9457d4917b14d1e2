import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from benchmarks.servers import wait_until
from judging.models import Lane
from judging.runs.engine import database_sync, lane_leases, work_until_done
from judging.runs.engine.lane_leases import LeaseLostError, claim_lane
from judging.runs.engine.scheduling import plan_items
from judging.runs.strategies import StrategyRunner
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG, prefer_longest
from tests.support.runs import holding, judge_batch, longest_answers, read_outcomes, start
from tests.support.workers import wait_for_run


def expire_leases():
    Lane.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def test_of_many_claims_at_once_one_wins():
    together = threading.Barrier(8)

    def claim(_):
        together.wait()
        try:
            return claim_lane("judge")
        finally:
            connection.close()

    for _ in range(3):
        with ThreadPoolExecutor(8) as pool:
            assert sum(lease is not None for lease in pool.map(claim, range(8))) == 1
        expire_leases()


def test_a_former_holder_can_neither_write_nor_release():
    former = claim_lane("judge")
    expire_leases()
    present = claim_lane("judge")
    with pytest.raises(LeaseLostError), former.renewing():
        pass
    former.release()
    assert Lane.objects.get().holder == present.token
    assert claim_lane("judge") is None


def test_a_holder_that_freezes_inside_a_transaction_loses_its_locks(postgresql, monkeypatch):
    monkeypatch.setattr(lane_leases, "LEASE_SECONDS", 0.5)
    lease, frozen, woken = claim_lane("judge"), threading.Event(), threading.Event()

    def freeze():
        with lease.renewing():
            frozen.set()
            woken.wait(60)

    with ThreadPoolExecutor(1) as pool:
        former = pool.submit(freeze)
        assert frozen.wait(30)
        wait_until(lambda: claim_lane("judge"))
        woken.set()
        assert isinstance(former.exception(), database_sync.OUTAGES)
        pool.submit(lambda: connection.close())


def test_a_stalled_holder_stops_calling_and_stores_nothing_once_replaced(judge_server, monkeypatch):
    monkeypatch.setattr(lane_leases, "LEASE_SECONDS", 1)
    exchange, stalled, woken = database_sync.LaneStore.exchange, threading.Event(), threading.Event()

    def stall(self, deliveries, wants_more):
        if deliveries:
            stalled.set()
            woken.wait()
        return exchange(self, deliveries, wants_more)

    monkeypatch.setattr(database_sync.LaneStore, "exchange", stall)
    run = start(make_pairs(), judge_server.add_judge(requests_per_minute=300))
    with holding(run.judge) as thread:
        assert stalled.wait(30)
        wait_until(lambda: claim_lane("served"))
        time.sleep(0.3)  # for a request that left just in time
        sent = len(judge_server.requests)
        time.sleep(0.6)
        woken.set()
        thread.join(30)
    assert len(judge_server.requests) == sent
    assert not run.calls.exclude(state="pending").exists()


def test_while_the_database_is_away_four_windows_are_kept_and_none_is_lost(judge_server, monkeypatch):
    record, back = database_sync.record_jobs, threading.Event()

    def fail(*arguments):
        record(*arguments)
        if not back.is_set():
            raise OperationalError("the server closed the connection")

    monkeypatch.setattr(database_sync, "record_jobs", fail)
    run = start(make_pairs(), judge_server.add_judge(concurrency=2))
    with holding(run.judge):
        wait_until(lambda: len(judge_server.requests) >= 8)
        time.sleep(0.7)
        assert len(judge_server.requests) == 8
        back.set()
        assert read_outcomes(wait_for_run(run)) == longest_answers(run.criterion.batch)
    assert len(judge_server.requests) == run.calls_made == 80


def test_a_commit_whose_answer_was_lost_is_not_counted_twice(judge_server, monkeypatch):
    exchange, losses = database_sync.LaneStore.exchange, [OperationalError("connection lost")]

    def lose(self, deliveries, wants_more):
        statement = exchange(self, deliveries, wants_more)
        if losses and any(delivery.finished for delivery in deliveries.values()):
            raise losses.pop()
        return statement

    monkeypatch.setattr(database_sync.LaneStore, "exchange", lose)
    run = judge_batch(make_pairs(), judge_server.add_judge())
    assert (run.state, run.concluded, run.calls_made, len(judge_server.requests)) == ("finished", 40, 80, 80)
    assert not losses


def test_calls_that_left_no_reply_are_counted_once_across_an_outage(judge_server, monkeypatch):
    exchange, outages = database_sync.LaneStore.exchange, [OperationalError("connection lost")]

    def lose(self, deliveries, wants_more):
        statement = exchange(self, deliveries, wants_more)
        if outages and any(delivery.losses for delivery in deliveries.values()):
            raise outages.pop()
        return statement

    monkeypatch.setattr(database_sync.LaneStore, "exchange", lose)
    judge_server.respond = lambda asked: HANG if len(judge_server.requests) == 1 else prefer_longest(asked)
    run = judge_batch(make_pairs(count=1), judge_server.add_judge(timeout=0.5, concurrency=1))
    assert (run.state, run.calls_lost, outages) == ("finished", len(judge_server.requests) - 2, [])


def test_the_rate_limit_outlasts_a_holder(judge_server):
    judge = judge_server.add_judge(requests_per_minute=60)
    batches, began = [make_pairs(name, 1) for name in "xy"], time.monotonic()
    for batch in batches:
        judge_batch(batch, judge, strategy="single")
    assert judge_server.requests[1].at - began >= 1


def test_a_small_run_does_not_wait_behind_a_large_one(judge_server):
    judge_server.latency = 0.02
    judge = judge_server.add_judge(concurrency=4)
    large, small_batch = start(make_pairs("large", 2000), judge), make_pairs("small", 30)
    with holding(judge):
        wait_until(lambda: judge_server.requests)
        assert work_until_done(start(small_batch, judge)).state == "finished"
    large.refresh_from_db()
    assert large.concluded < 1000 and judge_server.peak == 4
    places = [place for place, asked in enumerate(judge_server.requests) if "of small" in asked.prompt]
    assert 60 * 1.3 < places[-1] - places[0] < 60 * 4  # Both went on together.


def test_a_lane_that_finds_the_planning_done_by_another_adds_nothing(judge_server):
    run = start(make_pairs(count=300), judge_server.add_judge())
    for _ in range(2):
        plan_items(run, StrategyRunner(run), 300)
    assert (run.planned, run.total, run.calls.count()) == (100, 300, 200)


def test_a_panels_fast_member_stays_near_the_slow_one(judge_server):
    judge_server.respond = lambda asked: HANG if asked.body["model"] == "slow" else prefer_longest(asked)
    fast, slow = (judge_server.add_judge(name, model=name) for name in ("fast", "slow"))
    run = start(make_pairs(count=300), fast, panel=[slow])
    with holding(fast), holding(slow):
        wait_until(lambda: run.calls.filter(state="done").count() >= 200)
        time.sleep(0.4)
    run.refresh_from_db()
    assert (run.planned, run.calls_made, run.concluded) == (100, 200, 0)
