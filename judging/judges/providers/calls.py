"""What goes into a call, and the three things that can come of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from judging.judges.prompts.building import Prompt
from judging.judges.prompts.options import Prompting
from judging.judges.replies.verdicts import Question
from judging.kinds.orders import name_answer


@dataclass(frozen=True, slots=True)
class Request:
    digest: str  # equal for requests that need to be paid for only once
    input_tokens: int  # estimates
    output_tokens: int
    prompt: Prompt
    question: Question
    options: Prompting
    lengths: Sequence[float]  # of the answers as shown, where there is a penalty on length
    body: dict[str, Any]
    payload: bytes  # the body as JSON, or a simulated judge's reply
    optional: frozenset[str]  # the body's fields that may be changed or dropped if a server refuses them
    misfit: str  # why this judge cannot be asked about this kind of item


@dataclass(frozen=True, slots=True)
class Completion:
    """A server's reply, whichever format it came in."""

    text: str = ""
    refused: bool = False
    cut_off: bool = False
    error: str = ""  # the server turned this item down, and would again
    tokens: Sequence[Any] = ()  # with their probabilities
    served_model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Response:
    """The end of a call: a verdict, or else an error. Verdict, scores and probabilities go by position."""

    text: str = ""
    error: str = ""
    verdict: str = ""
    scores: list[float] | None = None
    probabilities: dict[str, float] | None = None
    served_model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0

    def for_order(self, order: str) -> "Response":
        """Go by answer in place of position, with the scores in uploaded order."""
        scores, chances = self.scores, self.probabilities
        return replace(
            self,
            verdict=name_answer(order, self.verdict),
            scores=scores and [score for _, score in sorted(zip(order, scores, strict=True))],
            probabilities=chances and {name_answer(order, shown): chance for shown, chance in chances.items()},
        )


class Interruption(Exception):
    """The call has not ended, and is to be made again. The tokens are those of a first try that was paid for."""

    input_tokens = 0
    output_tokens = 0


class RetryLater(Interruption):
    """`seconds` is the wait that the server asked for; `throttled` means that it wants fewer requests."""

    def __init__(self, seconds: float | None = None, throttled: bool = False, message: str = "") -> None:
        super().__init__(message)
        self.seconds = seconds
        self.throttled = throttled


class StopRun(Interruption):
    """Every call would fail in the same way until someone acts."""
