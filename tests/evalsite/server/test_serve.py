import re
import signal
import socket
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from benchmarks.servers import find_free_port, wait_until
from judging.formats.limits import FILE_BYTES
from judging.models import Lane
from judging.runs.engine import work_until_done
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG
from tests.support.runs import longest_answers, read_outcomes, start
from tests.support.sites import serve_site
from tests.support.workers import EVALSITE, run_command, run_here, site_environment, wait_for_run

pytestmark = pytest.mark.django_db(transaction=True)


def fetch_status(url, headers=None):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request("GET", address.path, headers=headers or {})
    return connection.getresponse().status


def run_to_end(*arguments):
    environment = site_environment(REDIS_URL="")
    return subprocess.run([*EVALSITE, *arguments], env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.slow
def test_the_first_start_prints_a_link_that_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serve_site(REDIS_URL="") as site:
        assert site.url.startswith("http://127.0.0.1:")
        assert fetch_status(re.search(r"one-time link: (\S+)", site.output)[1]) == 200
        assert "WARNING" not in site.output
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_site_judges_what_it_finds_alongside_a_command(admin, judge_server):
    judge_server.latency = 0.02
    judge = judge_server.add_judge(concurrency=4)
    left_over = start(make_pairs("left over"), judge)
    with serve_site(REDIS_URL="") as site:
        wait_until(lambda: judge_server.requests)
        own = work_until_done(start(make_pairs(), judge))
        for run in (own, wait_for_run(left_over)):
            assert read_outcomes(run) == longest_answers(run.criterion.batch)
        assert "link" not in site.output
    assert (judge_server.peak, len(judge_server.requests)) == (4, 160)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_site_while_calls_hang(judge_server, number):
    judge_server.respond = lambda asked: HANG
    start(make_pairs(), judge_server.add_judge())
    with serve_site(REDIS_URL="") as site:
        wait_until(lambda: judge_server.in_flight)
        site.process.send_signal(number)
        assert site.process.wait(30) == 0
        assert "Traceback" not in site.output
    assert Lane.objects.get().holder == ""


@pytest.mark.slow
def test_a_proxys_headers_and_large_uploads_reach_django():
    port = find_free_port()
    with run_command("serve", f"--port={port}", EVALSITE_URL="https://evalsite.example", REDIS_URL=""):

        def listening():
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", port))

        wait_until(listening)
        login = f"http://127.0.0.1:{port}/login/"
        assert (fetch_status(login), fetch_status(login, {"X-Forwarded-Proto": "https"})) == (301, 200)

        for size, status in [(FILE_BYTES, b"100"), (2 * FILE_BYTES, b"413")]:
            with socket.create_connection(("127.0.0.1", port), timeout=60) as upload:
                expect = b"Expect: 100-continue\r\n" if status == b"100" else b""
                upload.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n" % (expect, size))
                assert upload.recv(12).split()[1] == status


def test_a_port_that_is_taken_gets_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = run_to_end("serve", f"--port={port}")
    assert (ended.returncode, ended.stdout, ended.stderr.count("\n")) == (2, "", 1)
    assert f"Port {port} is taken" in ended.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["serve", "--port=70000"], "0 to 65535"), (["worker"], "needs REDIS_URL"), (["beat"], "needs REDIS_URL")],
)
def test_what_cannot_start_says_why(arguments, message, settings, capsys):
    settings.REDIS_URL = ""
    assert run_here(*arguments) == 2
    [said] = capsys.readouterr().err.splitlines()
    assert message in said
