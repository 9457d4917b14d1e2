"""Asking who sends a large body, before waitress would write it to disk."""

import io
import logging
from dataclasses import dataclass
from typing import Any

from django.db import close_old_connections
from waitress.utilities import InternalServerError

from evalsite.accounts.visitors import is_known_sender

logger = logging.getLogger(__name__)

STRANGERS_BYTES = 256 * 1024  # Waitress keeps twice as much in memory.


@dataclass(frozen=True)
class SenderCheck:
    """A task for a thread. Until it is done, the channel reads no more of the request."""

    channel: Any
    request: Any

    def service(self) -> None:
        headers = self.request.headers
        try:
            close_old_connections()
            if not is_known_sender(headers.get("AUTHORIZATION", ""), headers.get("COOKIE", "")):
                self._drop_body()
        except Exception:
            logger.exception("The sender of a large request could not be looked up.")
            self.request.error = InternalServerError("The server's log says why.")
            self._drop_body()
        finally:
            self.channel.read_on()

    def cancel(self) -> None:
        self.channel.cancel()

    def _drop_body(self) -> None:
        """The rest is still read, since a client that is cut off while it sends never sees the site's refusal."""
        self.request.body_rcv.buf.close()
        self.request.body_rcv.buf = _Nothing()
        self.request.headers["CONTENT_LENGTH"] = "0"


class _Nothing:
    """A buffer that stays empty."""

    def __len__(self) -> int:
        return 0

    def append(self, _data: bytes) -> None:
        pass

    def getfile(self) -> io.BytesIO:
        return io.BytesIO()

    def close(self) -> None:
        pass
