import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from judging.batches.saving import add_item, create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.models import Run
from judging.runs.engine import submit_item
from judging.runs.progress import read_progress
from tests.support.judge_server import error, prefer_longest
from tests.support.runs import judge_batch


@pytest.fixture
def live(judge_server):
    batch = create_batch("live", "ranking", [], live=True)
    return Run.objects.create(criterion=batch.criteria.get(), judge=judge_server.add_judge(), strategy="rotate")


def add(run, id):
    return add_item(run.criterion.batch, ItemRow(str(id), f"Question {id}?", ["a", "the longest", "b c"]))


def test_all_orders_are_asked_at_once_and_the_run_stays_open(judge_server, live):
    async def wait_for_all(asked):
        while judge_server.peak < 3:
            await asyncio.sleep(0.01)
        return prefer_longest(asked)

    judge_server.respond = wait_for_all
    never_submitted, item = add(live, 1), add(live, 2)
    outcome = submit_item(live, item)
    assert (outcome.value, outcome.ranking) == ("b", "bca")
    assert submit_item(live, item) == outcome

    live.refresh_from_db()
    assert (live.state, live.total, live.concluded, len(judge_server.requests)) == ("running", 1, 1, 3)
    assert read_progress(live).seconds_idle is None
    assert not never_submitted.calls.exists()


def test_many_callers_share_the_judges_limit(judge_server, live):
    judge_server.latency = 0.05
    items = [add(live, id) for id in range(12)]

    def submit(item):
        try:
            return submit_item(live, item).value
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(submit, items)) == ["b"] * 12
    assert len(judge_server.requests) == 36 and judge_server.peak <= 8


def test_a_refusal_reaches_the_caller(judge_server, live):
    judge_server.respond = lambda asked: error(401, "Wrong key.")
    for id in (1, 2):
        with pytest.raises(InputError, match=r"paused.*Wrong key"):
            submit_item(live, add(live, id))
    assert len(judge_server.requests) <= 3


def test_another_judge_can_go_over_a_live_batch_and_finish(judge_server, live):
    for id in range(3):
        submit_item(live, add(live, id))
    run = judge_batch(live.criterion.batch, judge_server.add_judge("other"))
    assert (run.state, run.concluded) == ("finished", 3)
