"""A judge's reasoning, for people to read."""

import json
from contextlib import suppress

from judging.answers.texts import clean_text
from judging.judges.replies.verdicts import drop_thinking


def read_reason(reply: str) -> str:
    """The field that the built-in format asks for, or else the whole reply."""
    said = drop_thinking(reply).strip()
    with suppress(ValueError, RecursionError):
        fields = json.loads(said)
        if isinstance(fields, dict) and isinstance(reason := fields.get("reasoning"), str) and reason.strip():
            return clean_text(reason)
    return said
