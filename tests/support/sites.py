"""A real `evalsite serve` on the test's database."""

import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.conf import settings

from benchmarks.servers import wait_until
from tests.support.workers import run_command


@dataclass
class Site:
    url: str
    process: subprocess.Popen
    log: Path

    @property
    def output(self):
        return self.log.read_text()


@contextmanager
def serve_site(command="serve", **variables):
    with tempfile.NamedTemporaryFile("a") as log, run_command(command, "--port=0", output=log, **variables) as process:
        site = Site("", process, Path(log.name))
        try:
            wait_until(lambda: "is running at" in site.output or process.poll() is not None, 120, "the site")
            site.url = re.search(r"is running at (\S+)", site.output)[1]
            yield site
        finally:
            print(site.output)  # shown if the test fails


@pytest.fixture
def site(transactional_db, request):
    """With its own worker inside, or beside a separate one when REDIS_URL is set."""
    variables = {}
    if settings.REDIS_URL:
        request.getfixturevalue("worker")
        variables["REDIS_URL"] = request.getfixturevalue("redis_url")
    with serve_site(**variables) as running:
        yield running
