"""Finding the new instructions in the writer's reply, and checking that they can stand in for the old."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from judging.answers.thinking import drop_thinking
from judging.errors import InputError
from judging.judges.prompts.custom import check_template, explain_misfit
from judging.kinds import KindSpec

_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)([^`]*+)")
_CLOSED_IN_LINE = re.compile(r"(?<=[^`\s])(`{3,}+)\s*+\Z")


def read_proposal(reply: str, spec: KindSpec, known: Sequence[str]) -> str:
    """The longest fenced text that is none of the `known` prompts. Raises InputError if there is none to try."""
    blocks = _list_blocks(drop_thinking(reply))
    if not blocks:
        raise InputError(_("The reply has no instructions in a closed code fence."))
    old = [prompt.split() for prompt in known]
    prompt = max((block for block in blocks if block.split() not in old), key=len, default="")
    if not prompt:
        raise InputError(_("The reply repeats instructions that were tried already."))
    check_template(prompt)
    if misfit := explain_misfit(prompt, spec):
        raise InputError(misfit)
    return prompt


def _list_blocks(reply: str) -> list[str]:
    """The outermost fences' texts.

    Models nest fences of one length, which Markdown does not allow. Such a fence is taken to open an inner block if it
    names a language or follows a colon, and enough fences are left to close both.
    """
    lines = _CLOSED_IN_LINE.sub(r"\n\1", reply).replace("\r\n", "\n").split("\n")
    fences = [(at, found[1], found[2].strip()) for at, line in enumerate(lines) if (found := _FENCE.fullmatch(line))]
    blocks, start, opening, depth = [], 0, "", 0
    for number, (at, marks, language) in enumerate(fences, 1):
        if not depth:
            start, opening, depth = at + 1, marks, 1
        elif marks.startswith(opening):
            announced = depth == 1 and "".join(lines[start:at]).rstrip().endswith((":", "："))
            depth += 1 if language or (announced and len(fences) - number > depth) else -1
            if not depth:
                blocks.append("\n".join(lines[start:at]).strip())
    return [] if depth else [block for block in blocks if block]
