"""Prompts and answers: plain text, or turns of a conversation."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, NotRequired, TypedDict


class Function(TypedDict):
    name: str
    arguments: str


class ToolCall(TypedDict):
    id: str
    type: str
    function: Function


class Message(TypedDict):
    """As OpenAI's chat format has it, except that `content` is always text."""

    role: str
    content: str
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]  # of the tool whose result this is


# An answer that is a list continues the prompt's conversation over several turns.
Text = str | list[Message]

TOOL_CALL = "tool_call"
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Replace NULs and lone surrogates, which PostgreSQL refuses, with U+FFFD.

    This is done once, where text enters: a file's cell, a model's reply, a command's option or a request.
    """
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def clean_values(value: Any) -> Any:
    """`clean_text` for every string in a list or a dictionary, however deep."""
    if isinstance(value, dict):
        return {clean_text(key): clean_values(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(clean_values, value))
    return clean_text(value) if isinstance(value, str) else value


class Turn(NamedTuple):
    """A message or a tool call, as it is shown. Plain text is one turn with no role."""

    role: str
    words: str
    tool: str = ""  # a call's number and function, which its result repeats

    @property
    def spelled(self) -> str:
        return f"{self.tool}\n{self.words}" if self.tool else self.words


def list_turns(text: Text) -> list[Turn]:
    """Calls are numbered, because the look of their own ids would tell which provider made them."""
    if isinstance(text, str):
        return [Turn("", text)]
    turns, count = [], 0
    titles: dict[str | None, str] = {}
    for message in text:
        calls = message.get("tool_calls", [])
        if message["content"] or not calls:
            title = titles.get(message.get("tool_call_id"), message.get("name", ""))
            turns.append(Turn(message["role"], message["content"], title))
        for call in calls:
            count += 1
            title = titles[call["id"]] = f"#{count} {call['function']['name']}"
            turns.append(Turn(TOOL_CALL, call["function"]["arguments"], title))
    return turns


def spell(text: Text) -> str:
    """The text with nothing to set its turns apart but a line break."""
    return text if isinstance(text, str) else "\n".join(turn.spelled for turn in list_turns(text))


def own_words(answer: Text) -> str:
    """Return what the candidate itself wrote, without the user's turns and the tools' results."""
    if isinstance(answer, str):
        return answer
    return "\n\n".join(turn.spelled for turn in list_turns(answer) if turn.role in ("assistant", TOOL_CALL))


def first_question(prompt: Text) -> str:
    """What stands for an item in a list."""
    return next((turn.words for turn in list_turns(prompt) if turn.role in ("", "user")), "")


def edit_replies(text: Text, edit: Callable[[str], str]) -> Text:
    """Change the assistant's words. Plain text counts as the assistant's."""
    if isinstance(text, str):
        return edit(text)
    return [{**turn, "content": edit(turn["content"])} if turn["role"] == "assistant" else turn for turn in text]
