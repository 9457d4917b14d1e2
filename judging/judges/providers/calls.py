"""What goes into a call, and the three things that can come of it."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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
    question: Question | None  # None for plain text. Once such a request is answered, no second one is sent.
    options: Prompting
    lengths: Sequence[float]  # of the answers as shown, where there is a penalty on length
    ideal_length: int
    body: dict[str, Any]
    payload: bytes  # the body as JSON, or a simulated judge's reply
    optional: frozenset[str]  # the body's fields that may be changed or dropped if a server refuses them
    misfit: str  # why this judge cannot be asked about this kind of item


class Usage(NamedTuple):
    """The tokens that a server bills."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0  # a part of the input

    def add(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.add, self, other))


NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Completion:
    """A server's reply, whichever format it came in."""

    text: str = ""
    refused: bool = False
    cut_off: bool = False
    broken: bool = False  # the server gave up midway, for a reason of its own
    error: str = ""  # the server turned this item down, and would again
    tokens: Sequence[Any] = ()  # with their probabilities
    served_model: str = ""
    usage: Usage = NO_USAGE


@dataclass(frozen=True, slots=True)
class Response:
    """The end of a call: a verdict, or else an error. Verdict, scores and probabilities go by position."""

    text: str = ""
    error: str = ""
    verdict: str = ""
    scores: list[float] | None = None
    probabilities: dict[str, float] | None = None
    served_model: str = ""
    usage: Usage = NO_USAGE

    def for_order(self, order: str) -> "Response":
        """Go by answer in place of position, with the scores in uploaded order."""
        scores, chances = self.scores, self.probabilities
        return Response(
            self.text,
            self.error,
            name_answer(order, self.verdict),
            scores and [score for _, score in sorted(zip(order, scores, strict=True))],
            chances and {name_answer(order, shown): chance for shown, chance in chances.items()},
            self.served_model,
            self.usage,
        )


class Interruption(Exception):
    """The call has not ended, and is to be made again. `usage` is what it may have been billed so far."""

    usage = NO_USAGE


class RetryLater(Interruption):
    """`seconds` is the wait that the server asked for.

    A `crowded` server wants fewer requests at once. If it is `throttled` too, the item is certainly not to blame.
    """

    def __init__(
        self, seconds: float | None = None, throttled: bool = False, message: str = "", crowded: bool = False
    ) -> None:
        super().__init__(message)
        self.seconds = seconds
        self.throttled = throttled
        self.crowded = crowded or throttled


class StopRun(Interruption):
    """Every call would fail in the same way until someone acts."""
