from datetime import timedelta

import pytest
from django.utils import timezone

from judging.models import Heartbeat
from tests.support.installations import closed_port, evalsite


@pytest.mark.django_db
@pytest.mark.parametrize(("age", "status", "workers"), [(5, 200, "ok"), (61, 503, "down"), (None, 503, "down")])
def test_workers_are_well_while_their_heartbeat_is_fresh(client, age, status, workers):
    if age:
        Heartbeat.objects.create(at=timezone.now() - timedelta(seconds=age))
    response = client.get("/health/")
    assert (response.status_code, response.json()) == (status, {"database": "ok", "broker": "ok", "workers": workers})


@pytest.mark.django_db
def test_a_broker_that_refuses_is_down(client, settings):
    Heartbeat.objects.create(at=timezone.now())
    with closed_port() as port:
        settings.REDIS_URL = f"redis://127.0.0.1:{port}/0"
        response = client.get("/health/")
    assert (response.status_code, response.json()) == (503, {"database": "ok", "broker": "down", "workers": "ok"})


def test_a_database_that_refuses_is_down(tmp_path):
    ask = "import django.test as t; r = t.Client().get('/health/', SERVER_NAME='localhost'); print(r.text)"
    with closed_port() as port:
        url = f"postgres://me:hunter2@127.0.0.1:{port}/evalsite"
        done = evalsite(tmp_path, "shell", "--no-imports", "-c", ask, DATABASE_URL=url)
    assert done.stdout.endswith('{"database": "down", "broker": "ok", "workers": "unknown"}\n')
    assert "Connection refused" in done.stderr
    assert "hunter2" not in done.stderr
