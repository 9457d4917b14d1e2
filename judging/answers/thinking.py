"""A reasoning model's thinking, which is stored in its reply as a <think> block."""

import re

_OPENING = re.compile(r"\s*+<think(?:ing)?>")
_CLOSING = re.compile("</think(?:ing)?>")
# Some chat templates put the opening tag into the prompt, so that the reply has only the closing one.
_LONE_CLOSING = re.compile(r"^</think>(?=[ \t]*+\r?$)", re.MULTILINE)
_SPACE = re.compile(r"\s*")


def wrap_thinking(thinking: str) -> str:
    # A closing tag inside would end the block early, and the rest would pass for the answer.
    return "<think>{}</think>".format(_CLOSING.sub(lambda tag: tag[0].replace("/", " /"), thinking))


def drop_thinking(reply: str) -> str:
    """Leave out the blocks that open the reply. Anywhere else a tag may be the answer's subject, so it stays."""
    at = 0
    while opening := _OPENING.match(reply, at):
        if closing := _CLOSING.search(reply, opening.end()):
            at = _skip_space(reply, closing.end())
        elif reply[opening.end() : opening.end() + 1] in (" ", ",", ":"):
            break  # "<think> is the tag that…"
        else:
            return ""  # cut off while thinking
    if not at and "</think>" in reply and (lone := _LONE_CLOSING.search(reply)):
        before = reply[: lone.start()]
        if "<think" not in before and not before.count("```") % 2:
            at = _skip_space(reply, lone.end())
    return reply[at:]


def _skip_space(reply: str, at: int) -> int:
    """Keep the indentation of the answer's first line."""
    space = _SPACE.match(reply, at)
    assert space is not None
    return reply.rfind("\n", at, space.end()) + 1 or space.end()
