"""Where a client's connection differs from waitress's own: large bodies, and downloads that fail or stall."""

import socket
import struct
from contextlib import suppress
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer
from waitress.task import WSGITask

from evalsite.server.request_bodies import STRANGERS_BYTES, SenderCheck


class _Task(WSGITask):
    def build_response_header(self) -> bytes:
        header = super().build_response_header()
        # In HTTP/1.0, which nginx speaks by default, a download ends when the connection closes, even half-way.
        if self.has_body and self.content_length is None and not self.chunked_response:
            self.channel.set_reset_on_close(True)
        return header

    def finish(self) -> None:
        super().finish()
        self.channel.answered = True


class _Channel(HTTPChannel):
    task_class = _Task
    answered = False
    _resets = False
    _checking = False
    _checked: Any = None  # the last request whose sender was looked up

    def received(self, data: bytes) -> bool:
        taken = super().received(data)
        request = self.request
        if request and request is not self._checked and request.body_bytes_received > STRANGERS_BYTES:
            self._checked, self._checking = request, True
            self.server.task_dispatcher.pages.add_task(SenderCheck(self, request))
        return taken

    def readable(self) -> bool:
        return not self._checking and super().readable()

    def read_on(self) -> None:
        self._checking = False
        self.server.pull_trigger()

    def set_reset_on_close(self, resets: bool) -> None:
        self._resets, self.answered = resets, False
        with suppress(AttributeError, OSError):  # The client has gone, and the socket with it.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))

    def handle_close(self) -> None:
        if self._resets and self.answered and not self.total_outbufs_len:
            self.set_reset_on_close(False)
        super().handle_close()


class Server(TcpWSGIServer):
    channel_class = _Channel

    def maintenance(self, now: float) -> None:
        """Also drop a client that has stopped reading its download, which would hold a thread for ever."""
        super().maintenance(now)
        for channel in list(self.active_channels.values()):
            idle = now - channel.last_activity > self.adj.channel_timeout
            if idle and channel.total_outbufs_len > self.adj.outbuf_high_watermark:
                with suppress(OSError):
                    channel.socket.shutdown(socket.SHUT_RDWR)
