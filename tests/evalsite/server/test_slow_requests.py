"""Slow requests wait for each other, and nothing else waits for them."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead

import pytest

from benchmarks.servers import wait_until
from evalsite.accounts.tokens import create_token
from evalsite.server import thread_pools
from judging.models import Item
from tests.support.exports import export_bytes, make_plain_pairs
from tests.support.judge_server import prefer_longest
from tests.support.routes import list_routes
from tests.support.web_servers import ask


@pytest.fixture
def token(admin):
    return create_token(admin, "test")


@pytest.fixture
def server(web_server):
    web_server.adj.outbuf_high_watermark = 65_536
    return web_server


def assert_the_site_answers(server, token):
    assert ask(server, "GET", "/login/").getresponse().status == 200
    assert ask(server, "GET", "/api/me", token=token).getresponse().status == 200
    assert json.load(ask(server, "GET", "/health/").getresponse())["database"] == "ok"


def test_every_slow_route_exists():
    assert set(thread_pools.ROUTES) <= set(dict(list_routes()))


def test_slow_picks_leave_the_site_answering_and_too_many_are_refused(server, token, judge_server, monkeypatch):
    async def answer_when_let(asked):
        while not let.is_set():
            await asyncio.sleep(0.01)
        return prefer_longest(asked)

    def pick(number):
        body = {"judge": "served", "prompt": f"Question {number}?", "candidates": ["short", "the longer"]}
        return ask(server, "POST", "/api/pick", json.dumps(body), token)

    let, judge_server.respond = threading.Event(), answer_when_let
    judge_server.add_judge(concurrency=32)
    picks = [pick(number) for number in range(16)]
    try:
        wait_until(lambda: Item.objects.count() == 16)
        monkeypatch.setattr(thread_pools, "MOST_WAITING", 1)
        picks.append(pick(16))
        assert_the_site_answers(server, token)
        refused = pick(17).getresponse()
        assert (refused.status, refused.headers["Retry-After"]) == (503, "5")
        assert "Send it again later" in json.load(refused)["detail"]
    finally:
        let.set()
    assert [json.load(each.getresponse())["best"] for each in picks] == [1] * 17


def test_slow_downloads_leave_the_site_answering_and_all_arrive(server, token):
    batch = make_plain_pairs(100, reference="x" * 10_000)
    downloads = [ask(server, "GET", f"/api/batches/{batch.pk}/export", token=token) for _ in range(16)]
    wait_until(lambda: sum(bool(each.total_outbufs_len) for each in list(server.active_channels.values())) >= 8)
    assert_the_site_answers(server, token)
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda each: each.getresponse().read(), downloads)) == {export_bytes(batch.criteria.get())}


def test_a_download_that_nobody_reads_gives_its_thread_back(server, token):
    batch = make_plain_pairs(100, reference="x" * 10_000)
    download = ask(server, "GET", f"/api/batches/{batch.pk}/export", token=token).getresponse()
    server.adj.channel_timeout = server.adj.cleanup_interval = server.next_channel_cleanup = 0
    wait_until(lambda: not server.active_channels)
    with pytest.raises((IncompleteRead, ConnectionError)):
        download.read()
