"""The real web server in a thread of the test's process, where its limits can be lowered."""

import socket
import threading
from http.client import HTTPConnection

import pytest
from waitress import wasyncore

from evalsite.server.web import make_server


@pytest.fixture
def web_server(transactional_db):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 32_768)  # so that a small download can fill it
    server = make_server(listener)
    server.port = listener.getsockname()[1]
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield server
    pulled = threading.Event()  # A request's own pull can run this first, and close the pipe under ours.
    server.trigger.pull_trigger(lambda: pulled.wait() and wasyncore.close_all(server._map))
    pulled.set()
    thread.join()
    for channel in list(server.active_channels.values()):
        channel.handle_close()
    server.task_dispatcher.shutdown()


def ask(server, method, path, body=None, token=None, **headers):
    """Send a request, and return the connection from which to get the response."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(method, path, body, headers | ({"Authorization": f"Bearer {token}"} if token else {}))
    return connection
