"""A reasoning model's thinking, which is stored in its reply as a <think> block."""

import re

_OPEN, _CLOSE = "<think(?:ing)?>", "</think(?:ing)?>"
_OPENING = re.compile(rf"\s*+{_OPEN}")
_CLOSING = re.compile(_CLOSE)
# Some chat templates put the opening tag into the prompt, so that the reply has only the closing one.
_LONE_CLOSING = re.compile(rf"(?:^|\n){_CLOSE}|{_CLOSE}(?=[ \t]*+\r?\n)")
_FENCE_OR_BLOCK = re.compile(rf"^[ \t]*+(?:(```|~~~)|{_OPEN})", re.MULTILINE)
_SPACE = re.compile(r"\s*")


def wrap_thinking(thinking: str) -> str:
    # A closing tag inside would end the block early, and the rest would pass for the answer.
    return "<think>{}</think>".format(_CLOSING.sub(lambda tag: tag[0].replace("/", " /"), thinking))


def drop_thinking(reply: str) -> str:
    """Leave out each block that begins a line outside fenced code. A tag that an answer only mentions stays."""
    if "<think" not in reply and "</think" not in reply:
        return reply
    at = _skip_opening_blocks(reply)
    kept, fenced = [], False
    for found in _FENCE_OR_BLOCK.finditer(reply, at):
        if found.start() < at:
            continue
        if found[1]:
            fenced = not fenced
        elif not fenced:
            if not (closing := _CLOSING.search(reply, found.end())):
                break
            kept.append(reply[at : found.start()])
            at = _skip_space(reply, closing.end())
    return "".join([*kept, reply[at:]])


def _skip_opening_blocks(reply: str) -> int:
    """Say where the answer begins. A reply that was cut off while thinking has none."""
    at = 0
    while opening := _OPENING.match(reply, at):
        closing = _CLOSING.search(reply, opening.end())
        at = _skip_space(reply, closing.end()) if closing else len(reply)
    if not at and (lone := _LONE_CLOSING.search(reply)):
        before = reply[: lone.start()]
        if "<think" not in before and not before.count("```") % 2:
            return _skip_space(reply, lone.end())
    return at


def _skip_space(reply: str, at: int) -> int:
    """Keep the indentation of the answer's first line."""
    space = _SPACE.match(reply, at)
    assert space is not None
    return reply.rfind("\n", at, space.end()) + 1 or space.end()
