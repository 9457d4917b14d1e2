"""The web server, with a worker inside it unless Redis is set."""

import errno
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress

from django.conf import settings
from django.db import connection

from evalsite.accounts.invitations import first_start_link
from evalsite.server.channels import Server
from evalsite.server.embedded_worker import embedded_worker
from evalsite.server.thread_pools import ThreadPools
from evalsite.wsgi import application
from judging.errors import InputError
from judging.formats.limits import FILE_BYTES, MB
from judging.runs.engine.threads import list_lanes, stop_lanes

_EXIT_SECONDS = 1.0
# A request gives up the interpreter at every query, and waits this long for it behind a report that is being made.
# At Python's own 5 ms, a key press would then take over 100 ms.
_TURN_SECONDS = 0.0005


def serve(host: str, port: int, make_link: Callable[[str], str] | None = None) -> None:
    """Serve until Ctrl-C or SIGTERM, after which the process is to end.

    `make_link` turns the site's address into the one to open, in place of the link that creates the first admin.
    """
    sys.setswitchinterval(_TURN_SECONDS)
    with _listen(host, port) as listener:
        server = make_server(listener)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt), nullcontext() if settings.REDIS_URL else embedded_worker():
            _announce(listener, make_link)
            connection.close()
            server.run()
    stop_lanes(list_lanes())
    # Python would wait for a long task, such as an import, which is taken up again at the next start anyway.
    deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def make_server(listener: socket.socket) -> Server:
    return Server(
        application,
        _sock=listener,
        bind_socket=False,
        sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
        dispatcher=ThreadPools(),
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=FILE_BYTES + MB,  # with the form around the file
        clear_untrusted_proxy_headers=False,  # The settings decide whether to believe them.
    )


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError("A port is a number from 0 to 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is taken. Stop what is using it, or choose another with --port.") from error
        raise InputError(f"Cannot listen on {host!r}, port {port}: {error}. Check --host and --port.") from error


def _announce(listener: socket.socket, make_link: Callable[[str], str] | None) -> None:
    host, port = listener.getsockname()[:2]
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = settings.EVALSITE_URL or (f"http://[{local}]:{port}" if ":" in local else f"http://{local}:{port}")
    if host not in ("127.0.0.1", "::1") and not settings.EVALSITE_URL:
        print("Other computers are refused until EVALSITE_URL is set to the address that they use.", file=sys.stderr)
    if settings.REDIS_URL:
        print("REDIS_URL is set, so runs need `evalsite worker` and `evalsite beat` beside this.", file=sys.stderr)
    lines = [f"Evalsite is running at {address} (Ctrl-C stops it)."]
    if make_link:
        lines.append(f"Open {make_link(address)}")
    elif link := first_start_link(address):
        lines.append(f"Create the first admin with this one-time link: {link}")
    print("\n".join(lines), flush=True)
