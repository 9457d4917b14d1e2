"""Counting tokens roughly, with no tokenizer."""

import re

from judging.judges.prompts.building import Prompt
from judging.judges.providers.api_formats import Body
from judging.judges.providers.calls import Request, Usage
from judging.judges.providers.parameters import DEFAULT_MAX_TOKENS

OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens")

_HAN = re.compile(r"[\u3400-\u9fff]")
_FRAMING = 10
_SMALLEST_WINDOW = 2048
_SMALLEST_CUT = 500
# Ollama cuts a prompt to its window, or to half of that plus half of the few tokens that it always keeps.
_KEPT = 16


def estimate_tokens(prompt: Prompt) -> int:
    """Take four bytes for a token: four letters of English, or a little over one Chinese character."""
    return _FRAMING + (len(prompt.system.encode()) + len(prompt.user.encode())) // 4


def estimate_most(request: Request, body: Body) -> Usage:
    """What a request is taken to cost when the model may have written all that it was allowed to."""
    limits = [limit for name in OUTPUT_LIMITS if type(limit := body.get(name)) is int and 0 < limit <= 10**6]
    return Usage(request.input_tokens, max(limits, default=DEFAULT_MAX_TOKENS))


def must_be_cut(request: Request, read: int) -> bool:
    """The estimate can be far too high, but no tokenizer needs less than a token a word."""
    if request.input_tokens < _SMALLEST_WINDOW or not _SMALLEST_CUT <= read < 0.9 * request.input_tokens:
        return False
    text = f"{request.prompt.system} {request.prompt.user}"
    return read < len(text.split()) + 0.4 * len(_HAN.findall(text))


def may_be_cut(request: Request, read: int) -> bool:
    """Say whether the count is one that a usual window cuts prompts to, or is far under the estimate."""
    window = 1 << (read + 1).bit_length() - 1
    fits_a_window = window >= _SMALLEST_WINDOW // 2 and read - window <= _KEPT
    return fits_a_window or _SMALLEST_CUT <= read < 0.6 * request.input_tokens
