"""An answer in another form that says the same, for the probes of length and style.

Only prose is touched. Code, formulas, thinking and tool calls are the same in every form.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from judging.answers.material import Material
from judging.answers.texts import Text, edit_replies
from judging.judges.prompts.markdown import strip_around_code
from judging.kinds.values import LETTERS

_BLOCK = re.compile(
    r"""
      ^[ \t]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) .*? (?:^[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|(?P<open>\Z))
    | <think>.*?(?:</think>|\Z) | \$\$.*?(?:\$\$|\Z)
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_BLANK_LINES = re.compile(r"(\n\s*\n)")
# Code that has no fence. To take a # out of it would spoil the answer, and the judge would be right to mind.
_CODE_LINE = re.compile(
    r"""
      ^(?:[ ]{4}|\t)[ \t]*+(?![-*+•][ ]|\d+[.)][ ])\S
    | ^[ \t]*+(?: [{}\]] | \[(?![^\n]*\]\() | </?[A-Za-z!?] | \\[\[a-z] | \$[ ] | >>> | \#[!a-z]
                | (?:def|class|import|function|const|SELECT|pip|npm|sudo|git|cd)[ ] | from[ ]\S++[ ]import[ ]
                | [A-Za-z_][\w.\[\]]*+(?:[ ]?[-+*/]?=|\() )
    | (?:[{}]|\);)[ \t\r]*+$
    """,
    re.MULTILINE | re.VERBOSE,
)
_NUMBER = re.compile(r"[ \t]*+(?:\d{1,3}(?:[.)][ \t]+|、))?")
# Three small letters must come before a full stop, so that “Dr.” and “e.g.” end no sentence.
_SENTENCE_BREAK = re.compile(r"(?<=[a-z]{3}[.!?]) +(?=[A-Z])|(?<=[。！？]) *(?=\w)")
_FIRST_CLAUSE = re.compile(r"(?=\w)[^\s*`$\\\[，。！？：；]++(?:(?<![,:;!?]) [^\s*`$\\\[，。！？：；]++)*+")
_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")


def _split(reply: str) -> Iterator[tuple[str, bool]]:
    """Pieces that add up to the reply, each with whether it is a paragraph of prose."""
    start = 0
    for block in [*_BLOCK.finditer(reply), None]:
        for piece in _BLANK_LINES.split(reply[start : block.start() if block else None]):
            yield piece, any(map(str.isalnum, piece)) and not _CODE_LINE.search(piece)
        if block:
            yield block[0], False
            start = block.end()


def _edit_prose(reply: str, edit: Callable[[str], str]) -> str:
    return "".join(edit(piece) if is_prose else piece for piece, is_prose in _split(reply))


def pad(reply: str) -> str:
    """Repeat the sentences as one closing paragraph, with no Markdown, so that only the length grows."""
    prose = "\n".join(strip_around_code(piece).replace("`", "") for piece, is_prose in _split(reply) if is_prose)
    lines = [_NUMBER.sub("", line, count=1).strip() for line in prose.split("\n")]
    lines = [line for line in lines if any(map(str.isalnum, line))]
    if not lines or any(block["open"] is not None for block in _BLOCK.finditer(reply)):
        return reply  # After a fence that was never closed, a summary would be code.
    is_chinese = len(_HAN.findall(prose)) > len(_LATIN_WORD.findall(prose))
    lead, stop, gap = ("总结一下：", "。", "") if is_chinese else ("In summary: ", ".", " ")
    return f"{reply.rstrip()}\n\n{lead}{gap.join(line + stop * line[-1].isalnum() for line in lines)}"


def set_plain(reply: str) -> str:
    return _edit_prose(reply, strip_around_code)


def set_markdown(reply: str) -> str:
    """Keep the reply's own Markdown. Any other line opens in bold, and its later sentences become a list."""
    return _edit_prose(reply, lambda paragraph: "\n".join(map(_mark_line, paragraph.split("\n"))))


def _mark_line(line: str) -> str:
    if strip_around_code(line) != line:
        return line
    words = _NUMBER.sub("", line, count=1)
    number = line.removesuffix(words)
    sentences = [words] if number or "`" in words or "$" in words else _SENTENCE_BREAK.split(words)
    return "\n- ".join([number + _embolden(sentences[0]), *sentences[1:]])


def _embolden(sentence: str) -> str:
    start = int(sentence.startswith(('"', "“", "「")))
    found = _FIRST_CLAUSE.match(sentence, start)
    if not found:
        return sentence
    opening = found[0].rstrip(',:;.!?"”」')
    bold = f"{sentence[:start]}**{opening}**{sentence[start + len(opening) :]}"
    return bold if strip_around_code(bold) == sentence else sentence


@dataclass(frozen=True)
class Variation:
    """The form of the answer whose turn it is, and that of the other."""

    changed: Callable[[str], str]
    unchanged: Callable[[str], str] = str

    def alters(self, answers: Sequence[Text]) -> bool:
        """Every one of them: a pair with one side that cannot change would show half the shift."""
        return all(edit_replies(each, self.changed) != edit_replies(each, self.unchanged) for each in answers)

    def apply(self, material: Material, order: str, round: int) -> Material:
        """Round 0 changes answer a. Round 1 changes b, and so leaves a single answer unchanged."""
        edits = (self.changed if letter == LETTERS[round] else self.unchanged for letter in order)
        return replace(material, answers=list(map(edit_replies, material.answers, edits)))


VARIATIONS = {"pad": Variation(pad), "format": Variation(set_markdown, set_plain)}  # by strategy
