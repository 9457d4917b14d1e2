"""`rediss://`, against a real Redis that speaks only TLS."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from kombu import Connection
from kombu.exceptions import OperationalError

from benchmarks.servers import find_free_port, wait_until
from evalsite.config.environment import read_redis
from judging.runs.engine import seconds_since_heartbeat
from tests.support.needs import need
from tests.support.workers import run_command

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def run_redis(certificate, key):
    def listening():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    need(shutil.which("redis-server"), "redis-server on PATH")
    port = find_free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --requirepass hunter2;x"
    command = ["redis-server", *options.split(), "--save", "", "--tls-cert-file", certificate, "--tls-key-file", key]
    with subprocess.Popen(command, cwd=key.parent, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(listening)
            yield f"rediss://:hunter2;x@127.0.0.1:{port}/0"
        finally:
            process.kill()


@pytest.fixture
def connect(client, settings, monkeypatch, caplog):
    """Return what the health check says of the broker, and why Celery's client fails, if it does."""

    def try_both(url):
        monkeypatch.setenv("REDIS_URL", url)
        settings.REDIS_URL, fault = read_redis(), ""
        try:
            with Connection(settings.REDIS_URL) as broker:
                broker.ensure_connection(max_retries=0)
        except OperationalError as error:
            fault = str(error)
        said = client.get("/health/").json()["broker"]
        assert "hunter2" not in fault + caplog.text
        return said, fault

    return try_both


def test_a_certificate_is_accepted_only_from_a_trusted_authority(authority, connect, monkeypatch):
    with run_redis(*authority.issue()) as url:
        for query in ("", "?ssl_cert_reqs=CERT_REQUIRED", "?ssl_cert_reqs=optional"):
            said, fault = connect(url + query)
            assert said == "down" and "CERTIFICATE_VERIFY_FAILED" in fault
        assert connect(f"{url}?ssl_ca_certs={authority.file}") == connect(f"{url}?ssl_cert_reqs=none") == ("ok", "")


def test_a_certificate_for_another_host_is_refused(authority, connect):
    with run_redis(*authority.issue("DNS:other.test")) as url:
        said, fault = connect(f"{url}?ssl_ca_certs={authority.file}")
    assert said == "down" and "mismatch" in fault


@pytest.mark.slow
def test_a_worker_and_beat_work_over_tls_and_say_why_when_they_do_not(authority, tmp_path):
    log = tmp_path / "log"
    with run_redis(*authority.issue()) as url, log.open("w") as output:
        with run_command("worker", output=output, REDIS_URL=url):
            wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in log.read_text())
        variables = {"REDIS_URL": url, "SSL_CERT_FILE": str(authority.file)}
        with run_command("worker", output=output, **variables), run_command("beat", output=output, **variables):
            wait_until(lambda: seconds_since_heartbeat() is not None, what="a sweep")
    assert "hunter2" not in log.read_text()
