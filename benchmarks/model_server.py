"""A simulated OpenAI-compatible server in a process of its own, cheap enough not to be what is measured.

Its verdict is a hash of the request, so it is the same whenever and however often that request comes.
"""

import asyncio
import json
import random
import resource
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

_REASONING = "Both answers address the question, and one of them is more exact and more complete than the other. " * 3


def _write_response(status: int, body: object, headers: str = "") -> bytes:
    content = json.dumps(body).encode()
    head = f"HTTP/1.1 {status} -\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\n{headers}\r\n"
    return head.encode() + content


def _write_completion(verdict: str) -> bytes:
    message = {"role": "assistant", "content": json.dumps({"reasoning": _REASONING, "verdict": verdict})}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 900, "completion_tokens": 80, "total_tokens": 980}
    return _write_response(200, {"id": "1", "created": 0, "model": "simulated", "choices": choices, "usage": usage})


_COMPLETIONS = [_write_completion(verdict) for verdict in ("A", "A", "B", "B", "tie")]
_FAILURES = [
    *(_write_response(status, {"error": {"message": "Simulated failure."}}) for status in (500, 502, 408)),
    _write_response(429, {"error": {"message": "Simulated rate limit."}}, "retry-after-ms: 50\r\n"),
    None,  # The connection is dropped.
]


@dataclass
class Counts:
    paid: int = 0  # requests that did not fail, whether or not the client lived to read the reply
    repeated: int = 0  # those of them that had been paid for before
    failed: int = 0
    peak: int = 0  # in flight
    first_at: float = 0.0  # Unix time


class _Model:
    def __init__(self, latency: float, failure_share: float) -> None:
        self.counts = Counts()
        self._latency = latency
        self._failure_share = failure_share
        self._seen: set[int] = set()
        self._in_flight = 0

    def ask(self, transport: asyncio.Transport, body: bytes) -> None:
        counts = self.counts
        counts.first_at = counts.first_at or time.time()
        self._in_flight += 1
        counts.peak = max(counts.peak, self._in_flight)
        if random.random() < self._failure_share:
            counts.failed += 1
            reply = random.choice(_FAILURES)
        else:
            counts.paid += 1
            counts.repeated += hash(body) in self._seen
            self._seen.add(hash(body))
            reply = _COMPLETIONS[zlib.crc32(body) % len(_COMPLETIONS)]
        asyncio.get_running_loop().call_later(self._latency, self._answer, transport, reply)

    def _answer(self, transport: asyncio.Transport, reply: bytes | None) -> None:
        self._in_flight -= 1
        if reply is None:
            transport.abort()
        elif not transport.is_closing():
            transport.write(reply)


class _Http(asyncio.Protocol):
    def __init__(self, model: _Model) -> None:
        self._model = model
        self._received = b""

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        if ended and len(body) >= int(head.lower().partition(b"content-length:")[2].split()[0]):
            self._received = b""
            self._model.ask(self._transport, body)


def _serve(listener: socket.socket, pipe: Connection, latency: float, failure_share: float) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    loop, model = asyncio.new_event_loop(), _Model(latency, failure_share)
    loop.run_until_complete(loop.create_server(lambda: _Http(model), sock=listener, backlog=4096))
    loop.add_reader(pipe.fileno(), lambda: pipe.send(model.counts) if pipe.recv() else loop.stop())
    pipe.send(model.counts)
    loop.run_forever()


@dataclass(frozen=True)
class ModelServer:
    url: str
    _pipe: Connection

    def read_counts(self) -> Counts:
        self._pipe.send(True)
        return self._pipe.recv()


@contextmanager
def run_model_server(latency: float, failure_share: float = 0) -> Iterator[ModelServer]:
    spawning = get_context("spawn")
    ours, theirs = spawning.Pipe()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = spawning.Process(target=_serve, args=(listener, theirs, latency, failure_share), daemon=True)
        process.start()
        ours.recv()
        try:
            yield ModelServer(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", ours)
        finally:
            ours.send(False)
            process.join()
