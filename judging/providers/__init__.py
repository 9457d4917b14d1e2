"""Making one call to a judge, of any provider."""

from judging.providers.calls import Request, Response, RetryLater, StopRun
from judging.providers.preparing import prepare
from judging.providers.sending import send
from judging.providers.transport import open_session

__all__ = ["Request", "Response", "RetryLater", "StopRun", "open_session", "prepare", "send"]
