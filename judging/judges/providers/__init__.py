"""Making one call to a judge, of any provider."""

from judging.judges.providers.calls import Request, Response, RetryLater, StopRun, Usage
from judging.judges.providers.preparing import prepare
from judging.judges.providers.sending import send
from judging.judges.providers.transport import open_session

__all__ = ["Request", "Response", "RetryLater", "StopRun", "Usage", "open_session", "prepare", "send"]
