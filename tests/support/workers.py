"""Workers for tests. They see only what is committed, so these fixtures bring `transactional_db`."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import django
import pytest
from django.conf import settings
from django.db import connection

from benchmarks.servers import Redis, wait_until
from evalsite.celery import app
from evalsite.cli import main
from evalsite.server.embedded_worker import embedded_worker
from judging.runs.engine import seconds_since_heartbeat
from tests.support.needs import need

EVALSITE = [sys.executable, "-c", "from evalsite.cli import main; main()"]


def site_environment(**variables):
    """The environment in which `evalsite` uses this test's database and home."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        unsynced = urlencode({"init_command": connection.settings_dict["OPTIONS"]["init_command"]})
        database = f"sqlite:///{name}?{unsynced}"
    else:
        database = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    return os.environ | {"DJANGO_SETTINGS_MODULE": "evalsite.settings", "DATABASE_URL": database} | variables


def run_here(*arguments):
    """Run `evalsite` in this process, on the test's database, and return its exit code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["evalsite", *map(str, arguments)])
        patch.setattr(django, "setup", lambda **_: None)  # A second set-up would replace pytest's log handlers.
        try:
            main()
        except SystemExit as stop:
            return stop.code
    return 0


@contextmanager
def run_command(*arguments, output=None, **variables):
    """Run `evalsite` in the background, and stop it at the end."""
    # Tests that a shell started in the background ignore Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(
        [*EVALSITE, *arguments], env=site_environment(**variables), stdout=output, stderr=output, text=True
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def private_broker(url):
    """Send this process's messages to another broker. Celery reads this variable before any setting."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CELERY_BROKER_URL", url)
        _forget_connections()
        yield
    _forget_connections()


def _forget_connections():
    app._pool = app.amqp._producer_pool = None


@pytest.fixture
def redis_url():
    """A Redis of the test's own, to which this process sends its tasks."""
    need(shutil.which("redis-server"), "redis-server on PATH")
    with Redis() as server, private_broker(server.url):
        yield server.url


@pytest.fixture
def worker(transactional_db, request):
    """A worker and beat: threads of this process, or real processes on Redis when REDIS_URL is set."""
    if settings.REDIS_URL:
        url = request.getfixturevalue("redis_url")
        with run_command("worker", REDIS_URL=url), run_command("beat", REDIS_URL=url):
            app.send_task("judging.tasks.sweep")
            wait_until(lambda: seconds_since_heartbeat() is not None, what="the worker")
            yield
    else:
        app.control.purge()  # Earlier tests' messages name rows that are gone.
        with embedded_worker():
            wait_until(lambda: seconds_since_heartbeat() is not None, what="the worker")
            yield


def wait_for_run(run):
    """Wait, without helping, until the run has nothing more to do."""
    wait_until(lambda: run.refresh_from_db() or not run.has_work, 60, "the run")
    return run
