"""Installations of their own, driven through the real command, for what a test database cannot show."""

import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.support.needs import need

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def environment(home, **variables):
    """Embedded, unless the variables say otherwise."""
    own = {"DJANGO_SETTINGS_MODULE": "evalsite.settings", "EVALSITE_HOME": str(home)}
    left_out = {"DATABASE_URL", "REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE"}
    return {name: value for name, value in os.environ.items() if name not in left_out} | own | variables


def evalsite(home, *arguments, **variables):
    command = [*MANAGE, *map(str, arguments)]
    return subprocess.run(command, env=environment(home, **variables), capture_output=True, text=True, timeout=300)


@contextmanager
def closed_port():
    """A loopback port that refuses connections, held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def empty_postgresql():
    """The URL of a new database on the server that DATABASE_URL names."""
    name = f"evalsite_test_{uuid.uuid4().hex}"
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def make_certificate(folder):
    """Write evalsite.crt and evalsite.key, self-signed for the loopback address, and return their paths."""
    need(shutil.which("openssl"), "openssl")
    certificate, key = folder / "evalsite.crt", folder / "evalsite.key"
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*certify.split(), "-keyout", key, "-out", certificate], check=True)
    return certificate, key
