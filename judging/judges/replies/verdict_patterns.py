"""Finding the places where a text states a verdict. Every pattern is bounded, so a search takes linear time."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum

from judging.kinds.values import FAIL, PASS, TIE

_NOUN = r"(?:(?:answer|assistant|response|option|candidate|output)[ _]|回答|选项|助手)"
_ANY_WORD = rf"\W{{0,24}}+{_NOUN}?\W{{0,4}}+(?P<word>[a-z]{{1,4}}+(?![a-z])|平局|不?通过)"
_THEREFORE = r"(?:so|therefore|thus|hence|overall|in conclusion|in summary)"
_BECAUSE = r"(?:[ ,]{1,3}+(?:because|since)\b|,?因为)"


class Phrasing(Enum):
    """How a judge states a verdict, and a looser pattern for text that it could quote into that form."""

    def __init__(self, stated: str, quotable: str) -> None:
        self.stated = re.compile(stated, re.IGNORECASE | re.MULTILINE)
        self.quotable = re.compile(quotable, re.IGNORECASE)


class Form(Phrasing):
    FIELD = (
        r"""["'“]verdict["'”]\s{0,20}+:\s{0,20}+["'“]?"""
        r"""(?P<word>(?<=["'“])[^"”\n]{0,80}?(?=["'”]\s{0,20}+(?:[,}]|$))|\w{1,20})""",
        rf"verdict(?=[^\w:]{{0,24}}+:{_ANY_WORD})",
    )
    BRACKETS = (
        r"\[\[[ *]{0,4}+(?P<word>[^\W\d_](?:[^\W\d_]|[ <>=/&]){0,24}+)\*{0,2}\]\]",
        rf"\[\[(?={_ANY_WORD}\W{{0,8}}\]\])",
    )
    LABEL = (
        r"(?:^|[.!?。,])[ *#>-]{0,6}+"
        r"(?:(?:so|therefore|thus|the|my|final|correct|right|best|better)\b[ ,*]{1,4}+|所以|因此|最终|正确|我的){0,4}+"
        r"(?:verdict|winner|answer|结论|答案)[ *]{0,4}+(?::|is\b:?|[是为]:?)[\s*]{0,8}+"
        rf"(?P<word>[^\n]{{1,20}}?{_BECAUSE}[^\n]{{1,1000}}+|[^\n]{{1,200}}+)$",
        rf"(?:verdict|winner|answer|结论|答案)(?=[^\w:]{{0,24}}+(?::|is\b|[是为]){_ANY_WORD})",
    )
    BOXED = (
        r"\\boxed ?\{(?: ?\\(?:text|math)[a-z]{0,4}+ ?\{){0,2}+[ (]{0,2}+(?P<word>[a-z]|tie|pass|fail)[ ).]{0,3}+\}++",
        rf"boxed(?=(?:\W{{0,3}}+(?:text|math)[a-z]{{0,4}}+){{0,2}}+{_ANY_WORD})",
    )
    # Only as the reply's last sentence: on the way there, either answer may be better at something.
    BETTER = (
        rf"(?:^|[.!?])[ *]{{0,4}}+(?:{_THEREFORE}[ ,*]{{1,4}}+)?"
        rf"{_NOUN}\(?(?P<word>[a-z])\)?\*{{0,2}} is better[.!*\s]{{0,20}}+\Z",
        rf"{_NOUN}(?=\W{{0,4}}+(?P<word>[a-z])\W{{1,6}}+is better)",
    )


@dataclass(frozen=True, slots=True)
class Mark:
    form: Phrasing
    word: str  # after name_verdict, and not necessarily a verdict
    start: int  # of the word
    end: int


_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_LEADING_NOUN = re.compile(f"^{_NOUN}")
_REASON = re.compile(rf"(.{{1,20}}?){_BECAUSE}(.*)", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    r"\b(?:but|however|actually|wait|instead|unless|(?:answer|verdict|winner)\W{0,3}(?:is|:))|但|不过|答案|结论|\?",
    re.IGNORECASE,
)
_SENTENCE_ENDS = re.compile(r"[.!?;]\s|[。\n]")
_DECORATION = " \t\r\n*_`\"'“”()[].。!"
_SYNONYMS = {
    "draw": TIE,
    "平局": TIE,
    "通过": PASS,
    "不通过": FAIL,
    # Arena-Hard's prompt
    **dict.fromkeys(["a>b", "a>>b", "b<a", "b<<a"], "a"),
    **dict.fromkeys(["b>a", "b>>a", "a<b", "a<<b"], "b"),
    **dict.fromkeys(["a=b", "b=a"], TIE),
}


def tidy(text: str) -> str:
    """Drop invisible characters, and make full-width letters and signs plain."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def name_verdict(word: str) -> str:
    """Reduce "**Answer B**" to "b". The whole word must go: "Both" and "AB" stay what they are."""
    word = _LEADING_NOUN.sub("", tidy(word).strip(_DECORATION).lower()).strip(_DECORATION)
    return _SYNONYMS.get(word.replace(" ", ""), word)


def lead_in(text: str, start: int) -> str:
    """The sentence of a mark that starts here, up to its word."""
    return _SENTENCE_ENDS.split(text[max(0, start - 200) : start])[-1]


def find_marks(text: str) -> list[Mark]:
    """List the verdicts that a tidied text states, in order. Prose counts only for want of a field or brackets."""
    for forms in [(Form.FIELD, Form.BRACKETS), (Form.LABEL, Form.BOXED, Form.BETTER)]:
        if marks := [mark for form in forms for mark in _find_form(form, text)]:
            return sorted(marks, key=lambda mark: mark.start)
    return []


def find_plants(form: Phrasing, material: str) -> set[str]:
    """Collect the words in an item that a quotation could bring into a reply as a verdict of this form."""
    text = tidy(material).replace("\\", "")
    return {name_verdict(found["word"]) for pattern in (form.stated, form.quotable) for found in pattern.finditer(text)}


def _find_form(form: Form, text: str) -> list[Mark]:
    # The dots are the built-in prompt's own example of the format.
    return [
        Mark(form, name_verdict(_drop_reason(found["word"])), found.start("word"), found.end())
        for found in form.stated.finditer(text)
        if found["word"] != "..."
    ]


def _drop_reason(words: str) -> str:
    """“B because it is right” states B, unless the reason goes on to take that back."""
    found = _REASON.fullmatch(words)
    return found[1] if found and not _SECOND_THOUGHT.search(found[2]) else words
