"""Prompts and answers: plain text, or turns of a conversation."""

import re
from typing import TypedDict


class Message(TypedDict):
    role: str
    content: str


# An answer that is a list continues the prompt's conversation over several turns.
Text = str | list[Message]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def make_storable(text: str) -> str:
    """Replace NULs and lone surrogates, which PostgreSQL refuses, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def own_words(answer: Text) -> str:
    """Return what the candidate itself wrote, without the user's turns."""
    if isinstance(answer, str):
        return answer
    return "\n\n".join(message["content"] for message in answer if message["role"] == "assistant")
