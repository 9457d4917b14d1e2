"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
import redis


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition: Callable[[], object], seconds: float = 60, what: str = "the condition") -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what}.")
        time.sleep(0.05)
    return result


def find_postgresql() -> Path | None:
    """Return the folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class _Server:
    url: str
    _crash_signal: int

    def __enter__(self) -> Self:
        self.port = find_free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="evalsite-server-"))
        self._prepare()
        self.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self._process = self._launch()
        wait_until(self._answers, what=type(self).__name__)

    def crash(self) -> None:
        self._process.send_signal(self._crash_signal)
        self._process.wait()

    def _prepare(self) -> None:
        raise NotImplementedError

    def _launch(self) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    def _answers(self) -> bool:
        raise NotImplementedError


class PostgreSQL(_Server):
    """With the default settings, so every commit waits for the disk."""

    _crash_signal = signal.SIGQUIT  # No checkpoint: the next start recovers from the log.

    def _prepare(self) -> None:
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        if self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync").wait():
            raise RuntimeError("initdb failed.")

    def _launch(self) -> subprocess.Popen[bytes]:
        return self._run("postgres", "-p", str(self.port), "-h", "127.0.0.1", "-k", str(self._folder))

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its connections stay open, and nothing answers on them. It needs Linux."""
        parent = self._process.pid
        os.kill(parent, signal.SIGSTOP)
        children = list(map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split()))
        try:
            for pid in children:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in (*children, parent):
                os.kill(pid, signal.SIGCONT)

    def _run(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        if (programs := find_postgresql()) is None:
            raise RuntimeError("PostgreSQL is not installed.")
        command = [str(programs / program), "-D", str(self._folder / "data"), *arguments]
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, user=self._user, cwd=self._folder, stdout=quiet, stderr=quiet)

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Server):
    """It saves nothing, so a restart wipes it."""

    _crash_signal = signal.SIGKILL

    def _prepare(self) -> None:
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def _launch(self) -> subprocess.Popen[bytes]:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False
