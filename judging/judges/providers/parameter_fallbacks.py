"""Retrying without the parameters that a server rejects, so that a URL and a model are all that a judge needs.

Only what the user did not ask for is given up. A refused request costs nothing, and a fallback is remembered once
it has worked.
"""

import re
from enum import Enum

from judging.judges.providers.api_formats import Body
from judging.judges.providers.calls import Request
from judging.judges.providers.server_errors import Cause, Failure


class Fallback(Enum):
    """The field that changes, and the words in which a server objects to it. They are offered in this order."""

    NEWER_TOKEN_LIMIT = "max_tokens", "max_completion_tokens|(?:unsupported|unknown|unrecogni[sz]ed).{0,40}max_tokens"
    NO_SYSTEM_ROLE = (
        "messages",
        r"system\W{1,3}(?:role|message)|role\W{1,4}system|roles must alternate|developer instr|support .system",
    )
    NO_PROBABILITIES = "logprobs", "log_?prob"
    ANY_JSON = "response_format", "response_format|schema|structured.output|grammar|guided"
    NO_FORMAT = "response_format", "response_format|json.object|json.mode|structured.output|grammar|guided"
    NO_TEMPERATURE = "temperature", "temperature"
    NO_OUTPUT_CONFIG = "output_config", "output.config|output.format|schema|structured.output"

    def __init__(self, field: str, objection: str) -> None:
        self.field = field
        self.objection = re.compile(objection)


# By base URL and model.
granted: dict[tuple[str, str], frozenset[Fallback]] = {}


def offer(failure: Failure, request: Request, made: frozenset[Fallback]) -> frozenset[Fallback]:
    """Return the fallbacks that might get past this failure, beyond those already made."""
    if failure.cause not in (Cause.PARAMETER, Cause.OUTAGE) and (failure.status, failure.cause) != (403, Cause.KEY):
        return frozenset()
    left = [each for each in Fallback if each.field in request.optional and each not in made]
    for fallback in left:
        if fallback.objection.search(failure.details):
            return frozenset([fallback])
    settings = request.body.keys() - {"model", "messages", "system"}
    if failure.cause != Cause.PARAMETER or any(name in failure.details for name in settings):
        return frozenset()
    # The server does not say what it objects to, so drop one extra after another.
    return frozenset([each for each in left if each.field not in ("max_tokens", "messages")][:1])


def apply_fallbacks(body: Body, optional: frozenset[str], fallbacks: frozenset[Fallback]) -> Body:
    body = dict(body)
    for fallback in Fallback:
        if fallback not in fallbacks or fallback.field not in optional or fallback.field not in body:
            continue
        value = body.pop(fallback.field)
        if fallback == Fallback.NEWER_TOKEN_LIMIT:
            body["max_completion_tokens"] = value
        elif fallback == Fallback.NO_SYSTEM_ROLE:
            body["messages"] = [{"role": "user", "content": "\n\n".join(message["content"] for message in value)}]
        elif fallback == Fallback.ANY_JSON:
            body["response_format"] = {"type": "json_object"}
        elif fallback == Fallback.NO_PROBABILITIES:
            body.pop("top_logprobs", None)
    return body
