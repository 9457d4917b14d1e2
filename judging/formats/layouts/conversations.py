"""Taking conversations apart into a prompt and its answers."""

import re

from judging.answers.texts import Message, Text
from judging.formats.readers.cells import read_string, unpack
from judging.formats.readers.messages import is_message, read_text

_SPEAKER = re.compile(r"(?:\A\s*|\r?\n\r?\n)(Human|Assistant): ?")


def read_dialogue(value: object, *, flat: bool) -> Text:
    """As read_text, but also one bare message, or a transcript of “Human:” and “Assistant:” turns."""
    found = unpack(value) if flat else value
    if is_message(found):
        return read_text([found])
    text = read_text(value, flat=flat)
    if not isinstance(text, str) or not (opening := _SPEAKER.match(text)) or opening[1] != "Human":
        return text
    parts = _SPEAKER.split(text)[1:]
    return [
        Message(role="user" if speaker == "Human" else "assistant", content=words)
        for speaker, words in zip(parts[::2], parts[1::2], strict=True)
    ]


def as_turns(text: Text, role: str) -> list[Message]:
    if isinstance(text, str):
        return [Message(role=role, content=text)] if text else []
    return text


def as_text(turns: list[Message], role: str) -> Text:
    """One turn by the usual speaker is plain text."""
    if not turns:
        return ""
    return turns[0]["content"] if turns == [Message(role=role, content=turns[0]["content"])] else turns


def split_prompt(prompt: Text, answers: list[Text]) -> tuple[Text, list[Text]]:
    """Move the turns that open every answer into the prompt. What follows the first difference stays whole."""
    dialogues = [answer for answer in answers if isinstance(answer, list)]
    shared = 0
    if len(dialogues) == len(answers):
        for at, turns in enumerate(zip(*dialogues, strict=False)):
            if any(turn != turns[0] for turn in turns):
                break
            if turns[0]["role"] == "user":
                shared = at + 1
    if shared:
        opening = dialogues[0][:shared]
        given = as_turns(prompt, "user")
        if opening[0]["role"] != "assistant":  # The answers repeat the prompt, but perhaps not its system turn.
            given = [turn for turn in given if turn["role"] == "system" and turn not in opening]
        prompt = given + opening
    return (
        as_text(as_turns(prompt, "user"), "user"),
        [answer if isinstance(answer, str) else as_text(answer[shared:], "assistant") for answer in answers],
    )


def read_turns(values: list[object]) -> list[str]:
    """MT-Bench lists a speaker's turns as text; the first Arena-Hard has {"content": text}."""
    return [read_string(value.get("content") if isinstance(value, dict) else value) for value in values]


def interleave(replies: list[str], follow_ups: list[str]) -> Text:
    """An answer that goes on: the first reply, the user's next turn, the reply to that, and so on."""
    turns = [Message(role="assistant", content=replies[0])]
    for question, reply in zip(follow_ups, replies[1:], strict=True):
        turns += [Message(role="user", content=question), Message(role="assistant", content=reply)]
    return as_text(turns, "assistant")


def split_trace(messages: list[Message]) -> tuple[Text, list[Text]]:
    """The answer is the last reply. Where the conversation goes on after that, it is all from the first reply on."""
    roles = [message["role"] for message in messages]
    if roles[-1] == "assistant" and "user" in roles:
        return split_prompt("", [messages])
    asked = roles.index("user") if "user" in roles else 0
    cut = roles.index("assistant", asked if "assistant" in roles[asked:] else 0)
    return as_text(messages[:cut], "user"), [as_text(messages[cut:], "assistant")]


def add_system_turn(prompt: Text, system: str) -> Text:
    turns, opening = as_turns(prompt, "user"), Message(role="system", content=system)
    return [opening, *turns] if turns and system.strip() and turns[0] != opening else prompt
