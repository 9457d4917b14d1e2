"""Finding the places where a text states a verdict. Every pattern is bounded, so a search takes linear time."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum

from judging.kinds import FAIL, PASS, TIE


class Form(Enum):
    FIELD = re.compile(
        r"""["'“]verdict["'”]\s{0,20}+:\s{0,20}+["'“]?(?P<word>(?<=["'“])[^"”\n]{0,80}?(?=["'”]\s{0,20}+(?:[,}]|$))|\w{1,20})""",
        re.IGNORECASE | re.MULTILINE,
    )
    BRACKETS = re.compile(r"\[\[[ *]{0,4}+(?P<word>[^\W\d_](?:[^\W\d_]|[ <>=/&]){0,24}+)\*{0,2}\]\]")
    LABEL = re.compile(
        r"(?:\b(?:verdict|winner|answer)[ *]{0,4}+(?::|is\b:?)|(?:结论|答案)[ *]{0,4}+(?::|[是为]:?))"
        r"[\s*]{0,8}+(?P<word>[^\n]{1,24}+)$",
        re.IGNORECASE | re.MULTILINE,
    )


@dataclass(frozen=True, slots=True)
class Mark:
    form: Form
    word: str  # after name_verdict, and not necessarily a verdict
    start: int  # of the word
    end: int


_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_NOUN = re.compile(r"^(?:(?:answer|assistant|response|option|candidate|output)[ _]|回答|选项|助手)")
_DECORATION = " \t\r\n*_`\"'“”()[].。!"
_SYNONYMS = {
    "draw": TIE,
    "平局": TIE,
    "通过": PASS,
    "不通过": FAIL,
    # Arena-Hard's prompt
    "a>b": "a",
    "a>>b": "a",
    "b>a": "b",
    "b>>a": "b",
    "a=b": TIE,
}


def tidy(text: str) -> str:
    """Drop invisible characters, and make full-width letters and signs plain."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def name_verdict(word: str) -> str:
    """Reduce "**Answer B**" to "b". The whole word must go: "Both" and "AB" stay what they are."""
    word = _NOUN.sub("", tidy(word).strip(_DECORATION).lower()).strip(_DECORATION)
    return _SYNONYMS.get(word, word)


def find_marks(text: str) -> list[Mark]:
    """List the verdicts that a tidied text states, in order. "Verdict: B" counts only for want of the others."""
    marks = find_form(Form.FIELD, text) + find_form(Form.BRACKETS, text)
    return sorted(marks, key=lambda mark: mark.start) or find_form(Form.LABEL, text)


def find_form(form: Form, text: str) -> list[Mark]:
    # The dots are the built-in prompt's own example of the format.
    return [
        Mark(form, name_verdict(found["word"]), found.start("word"), found.end())
        for found in form.value.finditer(text)
        if found["word"] != "..."
    ]
