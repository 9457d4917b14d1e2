"""Real workers: the embedded one, and separate processes on Redis."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.utils import timezone

from benchmarks.servers import find_postgresql, wait_until
from evalsite.celery import app
from judging.models import Heartbeat, Lane
from judging.runs import engine
from judging.runs.engine.sweep import offer_idle_lanes
from tests.support.batches import make_pairs
from tests.support.installations import closed_port
from tests.support.judge_server import HANG, RESET, error, verdict
from tests.support.needs import need
from tests.support.runs import longest_answers, read_outcomes, start
from tests.support.workers import private_broker, run_command, wait_for_run


def test_a_worker_takes_a_run_however_often_it_is_woken(judge_server, worker):
    batch = make_pairs()
    run = start(batch, judge_server.add_judge())
    for _ in range(20):
        engine.wake(run)
    assert read_outcomes(wait_for_run(run)) == longest_answers(batch)
    assert len(judge_server.requests) == 80
    assert engine.seconds_since_heartbeat() < 60


@pytest.mark.slow
def test_beat_makes_up_for_a_lost_message_and_a_dead_holder(judge_server, worker, monkeypatch):
    monkeypatch.setattr(engine, "wake", lambda run: None)
    Lane.objects.create(name="served", holder="dead", leased_until=timezone.now() + timedelta(seconds=1))
    assert wait_for_run(start(make_pairs(), judge_server.add_judge())).state == "finished"


def test_a_run_starts_while_the_broker_is_down(judge_server, caplog):
    with closed_port() as port, private_broker(f"redis://127.0.0.1:{port}/0"):
        run = start(make_pairs(), judge_server.add_judge())
    assert "could not be woken" in caplog.text
    assert engine.work_until_done(run).state == "finished"


def test_a_command_that_holds_the_lane_serves_the_runs_that_a_worker_wants(judge_server):
    judge_server.latency = 0.02
    judge = judge_server.add_judge()
    assert engine.seconds_since_heartbeat() is None
    theirs = start(make_pairs("theirs", 3), judge)
    offer_idle_lanes()
    engine.work_until_done(start(make_pairs(), judge))
    assert theirs.outcomes.count() == 3


def start_worker(stack, redis_url, **options):
    """Start a worker, and know that it listens by its answering a sweep."""
    Heartbeat.objects.all().delete()
    process = stack(run_command("worker", REDIS_URL=redis_url, **options))
    app.send_task("judging.tasks.sweep")
    wait_until(Heartbeat.objects.exists, what="the worker")
    return process


@pytest.fixture
def stack(redis_url):
    with ExitStack() as processes:
        yield processes.enter_context


@pytest.mark.slow
def test_limits_hold_across_two_workers_and_a_command(judge_server, redis_url, stack):
    first = start_worker(stack, redis_url)
    first.send_signal(signal.SIGSTOP)  # so that only the second can answer
    try:
        stack(run_command("worker", REDIS_URL=redis_url))
        Heartbeat.objects.all().delete()
        wait_until(lambda: app.send_task("judging.tasks.sweep") and Heartbeat.objects.exists())
    finally:
        first.send_signal(signal.SIGCONT)

    def judge_three(judge):
        batches, began = [make_pairs(f"{judge.name} {number}", 15) for number in range(3)], time.monotonic()
        runs = [start(batch, judge) for batch in batches]
        for run in runs * 4:
            engine.wake(run)
        engine.work_until_done(runs[0])
        offer_idle_lanes()
        assert [wait_for_run(run).calls_made for run in runs] == [30] * 3
        return began

    judge_server.latency = 0.03
    judge_three(judge_server.add_judge("narrow", concurrency=3))
    assert (judge_server.peak, len(judge_server.requests)) == (3, 90)

    judge_server.requests.clear()
    began = judge_three(judge_server.add_judge("paced", concurrency=50, requests_per_minute=3000))
    assert len(judge_server.requests) == 90
    assert all(asked.at - began >= 0.02 * number for number, asked in enumerate(judge_server.requests))


@pytest.mark.slow
def test_a_worker_that_is_stopped_hands_over_and_repeats_nothing(judge_server, redis_url, stack):
    process = start_worker(stack, redis_url)
    judge_server.latency = 0.1
    run = start(make_pairs(count=200), judge_server.add_judge())
    wait_until(lambda: len(judge_server.requests) > 10)
    process.terminate()
    assert process.wait(30) == 0
    assert Lane.objects.get().holder == ""

    judge_server.latency = 0
    assert engine.work_until_done(run).concluded == 200
    assert len(judge_server.requests) == 400


@pytest.mark.slow
def test_no_key_reaches_the_database_or_the_log(judge_server, redis_url, stack, tmp_path):
    key = "sk-test-4f9a1c77e2b04d55a6c3"
    with (tmp_path / "log").open("w") as log:
        process = start_worker(stack, redis_url, output=log, SERVED_API_KEY=key, EVALSITE_LOG_LEVEL="debug")
    judge_server.script(
        RESET,
        HANG,
        error(500, f"Bad gateway for {key}"),
        error(400, f"Context length exceeded for {key}"),
        f"You sent {key}. " + verdict("A"),
    )
    judge = judge_server.add_judge(key_variable="SERVED_API_KEY", timeout=1, concurrency=1)
    assert wait_for_run(start(make_pairs(count=3), judge)).state == "finished"
    judge_server.respond = lambda asked: error(401, f"Incorrect key: {asked.headers['authorization']}")
    assert "Incorrect key" in wait_for_run(start(make_pairs("refused", 3), judge)).pause_reason
    process.terminate()
    process.wait(30)

    assert judge_server.requests[0].headers["authorization"] == f"Bearer {key}"
    stored = str([list(model.objects.values()) for model in apps.get_models()])
    assert "You sent" in stored and "Context length exceeded" in stored
    assert key[8:] not in stored + (tmp_path / "log").read_text()


@pytest.mark.slow
def test_chaos_ends_with_the_outcomes_of_a_calm_run(postgresql):
    need(find_postgresql(), "PostgreSQL's server programs")
    command = [sys.executable, "-m", "benchmarks.chaos", "--pairs=400", "--concurrency=16", "--faults", "all"]
    ended = subprocess.run(command, cwd=Path(__file__).parents[4], capture_output=True, text=True, timeout=400)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "400 of 400 outcomes equal the calm run's" in ended.stdout


def test_importing_the_engine_does_not_load_the_http_client():
    script = "import django, sys; django.setup(); import judging.runs.control; sys.exit('aiohttp' in sys.modules)"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0


@pytest.mark.slow
def test_a_window_may_be_wider_than_the_usual_limit_on_open_files(judge_server):
    """The command inherits a limit of 128, as most shells give one of 1,024."""
    run = start(make_pairs(count=300), judge_server.add_judge(concurrency=256))
    judge_server.latency, limits = 1, resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(128, len(list(Path("/dev/fd").iterdir())) + 32), limits[1]))
        try:
            process = stack.enter_context(run_command("run", "resume", str(run.pk)))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert process.wait(120) == 0
    assert judge_server.peak == 256
