import json
import shutil
from datetime import timedelta

import pytest
import requests
from django.utils import timezone

from benchmarks.servers import PostgreSQL, find_postgresql, wait_until
from evalsite.server import health
from judging.models import Heartbeat
from tests.support.installations import closed_port, evalsite
from tests.support.needs import need
from tests.support.sites import serve_site

WELL = {"database": "ok", "broker": "ok", "disk": "ok", "workers": "ok"}
NO_DATABASE = WELL | {"database": "down", "workers": "unknown"}
ASK = "import django.test as t; r = t.Client().get('/health/', SERVER_NAME='localhost'); print(r.text)"


@pytest.fixture
def poll(client, transactional_db):
    Heartbeat.objects.create(at=timezone.now())
    return lambda: ((response := client.get("/health/")).status_code, response.json())


@pytest.mark.parametrize(("age", "status", "workers"), [(5, 200, "ok"), (61, 503, "down"), (None, 503, "down")])
def test_workers_are_well_while_their_heartbeat_is_fresh(poll, age, status, workers):
    if age:
        Heartbeat.objects.update(at=timezone.now() - timedelta(seconds=age))
    else:
        Heartbeat.objects.all().delete()
    assert poll() == (status, WELL | {"workers": workers})


def test_a_broker_that_refuses_is_down(poll, settings, caplog):
    with closed_port() as port:
        settings.REDIS_URL = f"redis://:hunter2@127.0.0.1:{port}/0"
        assert poll() == (503, WELL | {"broker": "down"})
    assert "refused" in caplog.text and "hunter2" not in caplog.text


@pytest.mark.slow
def test_a_database_that_refuses_is_down(tmp_path):
    with closed_port() as port:
        url = f"postgres://me:hunter2@127.0.0.1:{port}/evalsite"
        done = evalsite(tmp_path, "shell", "--no-imports", "-c", ASK, DATABASE_URL=url)
    assert json.loads(done.stdout) == NO_DATABASE
    assert "Connection refused" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_disk_with_too_little_room_is_down(poll, settings, monkeypatch, caplog):
    monkeypatch.setattr(health, "_LEAST_FREE_BYTES", shutil.disk_usage(settings.EVALSITE_HOME).total + 1)
    assert poll() == (503, WELL | {"disk": "down"})
    assert "MB free" in caplog.text


@pytest.mark.slow
def test_a_disk_that_has_room_but_refuses_a_write_is_down(tmp_path):
    quota = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    done = evalsite(tmp_path, "shell", "--no-imports", "-c", quota + ASK)
    assert json.loads(done.stdout)["disk"] == "down"
    assert "File too large" in done.stderr


@pytest.mark.slow
def test_a_frozen_postgresql_is_down_even_while_every_page_hangs_on_it(transactional_db):
    need(find_postgresql(), "PostgreSQL")
    with PostgreSQL() as database, serve_site(DATABASE_URL=database.url, REDIS_URL="") as site:
        browser = requests.Session()
        browser.trust_env, browser.cookies["sessionid"] = False, "x" * 32
        wait_until(lambda: browser.get(f"{site.url}/health/").json() == WELL)
        with database.frozen():
            for _ in range(20):
                with pytest.raises(requests.Timeout):
                    browser.get(site.url, timeout=0.05)
            for _ in range(3):
                assert browser.get(f"{site.url}/health/", timeout=60).json() == NO_DATABASE
        wait_until(lambda: browser.get(f"{site.url}/health/").json() == WELL)
