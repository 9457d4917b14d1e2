"""Prompts and answers: plain text, or turns of a conversation."""

import re
from typing import Any, TypedDict


class Message(TypedDict):
    role: str
    content: str


# An answer that is a list continues the prompt's conversation over several turns.
Text = str | list[Message]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Replace NULs and lone surrogates, which PostgreSQL refuses, with U+FFFD.

    This is done once, where text enters: a file's cell, a model's reply, a command's option or a request.
    """
    return _UNSTORABLE.sub("\ufffd", text)


def clean_values(value: Any) -> Any:
    """`clean_text` for every string in a list or a dictionary, however deep."""
    if isinstance(value, dict):
        return {clean_text(key): clean_values(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(clean_values, value))
    return clean_text(value) if isinstance(value, str) else value


def own_words(answer: Text) -> str:
    """Return what the candidate itself wrote, without the user's turns."""
    if isinstance(answer, str):
        return answer
    return "\n\n".join(message["content"] for message in answer if message["role"] == "assistant")
