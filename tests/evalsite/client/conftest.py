"""The real web server behind a relay that can lose replies, or answer in its place."""

import json
import threading
from collections import defaultdict, deque
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalsite.accounts.tokens import create_token
from evalsite.client import Client, waiting
from judging.remote import connection
from tests.support.web_servers import web_server  # noqa: F401


class Relay(ThreadingHTTPServer):
    """`seen` has each request's method and path, and `headers` the last one's headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.target = f"http://127.0.0.1:{self.server_port}", None
        self.seen, self.headers, self.scripts = [], {}, defaultdict(deque)

    def lose(self, request):
        """Pass the next such request on, and drop the connection."""
        self.scripts[request].append(lambda: None)

    def answer(self, request, status, body=b"", times=1, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self.scripts[request].extend([(status, content, {"Content-Length": len(content)} | named)] * times)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        relay, request = self.server, f"{self.command} {self.path.partition('?')[0].removeprefix('/api')}"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay.seen.append(request)
        relay.headers = dict(self.headers)
        step = relay.scripts[request].popleft() if relay.scripts[request] else None
        status, content, headers = step if isinstance(step, tuple) else self.pass_on(body)
        if callable(step):
            step()
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_DELETE = do_GET

    def pass_on(self, body):
        onward = HTTPConnection("127.0.0.1", self.server.target, timeout=60)
        onward.request(self.command, self.path, body, dict(self.headers) | {"Connection": "close"})
        reply = onward.getresponse()
        return reply.status, reply.read(), dict(reply.headers)

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(waiting, "_FIRST_POLL_SECONDS", 0.02)
    with Relay() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def token(admin):
    return create_token(admin, "test")


@pytest.fixture
def remote(relay, web_server, token):  # noqa: F811
    relay.target = web_server.port
    return Client(relay.url, token)
