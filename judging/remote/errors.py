"""What calling a site can raise. No message holds the token."""

from typing import Any

Json = dict[str, Any]


class EvalsiteError(Exception):
    """The base of the others, and itself raised for an argument that cannot be used."""


class UnreachableError(EvalsiteError):
    """No reply came. The server may still have got the request."""


class ApiError(EvalsiteError):
    """The server refused, with this HTTP status and this sentence."""

    def __init__(self, message: str, status: int, detail: str = "") -> None:
        super().__init__(message, status, detail)  # all of them, so that it can be pickled
        self.status, self.detail = status, detail or message

    def __str__(self) -> str:
        return str(self.args[0])

    @classmethod
    def answered(cls, status: int, detail: str) -> "ApiError":
        return cls(f"The server answered {status}: {detail}", status, detail)


class RunError(EvalsiteError):
    """The run has not judged all of its items. `run` is its JSON as it was last seen."""

    def __init__(self, message: str, run: Json) -> None:
        super().__init__(message, run)
        self.run = run

    def __str__(self) -> str:
        return str(self.args[0])
