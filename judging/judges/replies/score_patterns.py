"""Finding the places where a text states a score. Every pattern is bounded, so a search takes linear time."""

import re
from collections.abc import Iterator

from judging.judges.replies.verdict_patterns import Mark, Phrasing, lead_in, tidy

_FIELDS = r"(?:verdict|score|rating)"
_NOUN = r"(?:score|rating|grade|verdict|overall|评分|分数|得分|总分|打分|评级|结论)"
_NUMBER = r"(?:[0-9]{1,9}+(?:\.[0-9]{1,30}+)?+|\.[0-9]{1,30}+)"
_UNIT = r"(?: ?(?:points?\b|stars?\b|分|星))?+"
_TOP_SIGN = (
    r"(?:/|out of(?: a possible)?|of|满分[为是:]?|(?<=\()[01] ?(?:to|-)"
    r"|on a(?: scale (?:of|from))?(?: [0-9] ?(?:to|-))?)"
)
_TOP = rf"[ *,(]{{0,4}}+{_TOP_SIGN} ?(?:{_NUMBER}|five|ten)(?:[- ]point)?(?: scale)?{_UNIT}\)?"
_SCORE = rf"{_NUMBER}{_UNIT}(?:[\]*]{{0,2}}+{_TOP})?+"
_FRACTION = rf"{_NUMBER}{_UNIT}\*{{0,2}}+{_TOP}"
# What is meant for a score is taken whole, to the end of its line, so that "3-4" or "4/10" cannot pass for a part.
_STATED = r"(?P<word>(?:[-−–+~<>]? ?\.?[0-9]|n/a)[^\n]{0,300}+)"
_OPENING = r"""[ *_`"'“(\[]{0,6}+"""
# Only alone on the next line: "1. It is right" there begins a list.
_GAP = rf"(?:[ *]{{0,4}}+\n\s{{0,4}}+(?=[^\w\n]{{0,6}}+{_SCORE}[^\w\n]{{0,6}}+$))?{_OPENING}"
_QUOTED = rf"\W{{0,24}}?(?P<word>{_NUMBER})"
_SENTENCE = r"(?:^|(?<=[.!?,;] )|(?<=[。,;!]))[ *#>-]{0,6}+"
_ADJECTIVES = (
    r"(?:(?:so|therefore|thus|the|my|final|overall|total)\b[ ,*]{1,4}+|所以|因此|最终|综合|总体|整体|我的){0,4}+"
)
_VERB = r"(?:\b(?:rate[ds]?|gives?|giving|scores?|grade[ds]?|award|assign|deserves?|earns?|merits?)\b)"
_OBJECT = (
    r"(?: (?:it|this|the|that|answer|response|reply|summary|story|assistant's|an?|as|at|overall|final|solid|score|"
    r"rating|of)\b){0,8}+"
)


class ScoreForm(Phrasing):
    FIELD = (
        rf"""["'“]{_FIELDS}["'”]\s{{0,20}}+:\s{{0,20}}+["'“]?"""
        r"""(?P<word>(?<=["'“])[^"”\n]{0,80}?(?=["'”]\s{0,20}+(?:[,}]|$))|(?:[^\s,}"'{][^,}\n]{0,40}+)(?:, ?[0-9])?)""",
        rf"{_FIELDS}(?=[^\w:]{{0,24}}+:{_QUOTED})",
    )
    # Not a list in code, nor the prompt's own [[rating]].
    BRACKETS = (
        rf"\[\[[ *]{{0,4}}+(?!{_NOUN}\]|[^\[\]\n]{{0,40}}, )(?P<word>[^\[\]\n]{{1,40}}+\]\](?:{_TOP})?)",
        rf"\[\[(?={_QUOTED}[^\[\]\n,]{{0,24}}+\]\])",
    )
    RESULT = (
        rf"\[result\][ *:]{{0,4}}+(?:{_NOUN}:?)?{_GAP}{_STATED}",
        rf"result\W{{0,4}}\](?=\W{{0,8}}(?:{_NOUN})?{_QUOTED})",
    )
    TAG = (rf"<{_FIELDS}>\s{{0,8}}+(?P<word>[^<\n]{{1,40}}+)\s{{0,8}}+</", rf"<{_FIELDS}(?=>{_QUOTED})")
    LABEL = (
        rf"{_SENTENCE}{_ADJECTIVES}{_NOUN}[ *]{{0,4}}+(?:\([^()\n]{{1,20}}+\)[ *]{{0,4}}+)?(?:[:=]|is\b:?|[是为]:?)"
        rf"{_GAP}(?={_STATED})",
        rf"{_NOUN}(?=[^\w:]{{0,24}}?(?:\([^()\n]{{1,20}}+\)\W{{0,4}}?)?(?:[:=]|is\b|[是为]){_QUOTED})",
    )
    BOXED = (r"\\boxed ?\{(?P<word>[^{}\n]{1,20}+)\}(?=\W{0,20}+\Z)", rf"boxed(?={_QUOTED})")
    # "I would rate it 4 out of 5", but not "it gives 4" or "it passes 4 out of 5 tests".
    SENTENCE = (
        rf"(?:(?:{_VERB}{_OBJECT}|\b(?:so|therefore|overall),?|\b(?:is|it's) a(?: solid)?) {_OPENING}(?={_FRACTION})"
        rf"|\b(?:I|I'd|we)(?: would| will)? {_VERB}{_OBJECT} {_OPENING}"
        rf"|(?:给|打|得|评为)(?:予|出|到|它|其|这个|该|此|回答|答案|打){{0,4}}+[ *]{{0,3}}+(?={_NUMBER} ?[分/])"
        rf"|{_SENTENCE}(?<!-)(?<!, )(?<!,)(?={_FRACTION}))(?={_STATED})",
        rf"(?<![0-9.])(?=(?P<word>{_NUMBER})(?:{_UNIT}\W{{0,4}}?{_TOP}| ?分))",
    )
    # On the first line, or on the last after a finished sentence.
    ALONE = (
        rf"(?:\A\s{{0,9}}+|[.!。]\s{{0,9}}\n(?=[^\n]{{1,20}}+\s{{0,9}}+\Z))"
        rf"\*{{0,2}}+(?P<word>-?{_NUMBER}{_UNIT})[* ]{{0,4}}+$",
        rf"(?m)^[^\w\n]{{0,8}}?(?P<word>{_NUMBER})[^\w\n]{{0,8}}+$",
    )
    # "Coherence: 4/5", which may be one of several aspects.
    NAMED = (
        rf"^[ *#>-]{{0,6}}+[^\W\d][^\n:.]{{0,30}}?(?:{_NOUN}\*{{0,2}}:{_OPENING}|:{_OPENING}(?={_FRACTION})){_STATED}",
        rf":(?={_QUOTED})",
    )


_TIERS = [
    (ScoreForm.FIELD, ScoreForm.BRACKETS, ScoreForm.RESULT, ScoreForm.TAG),
    (ScoreForm.LABEL, ScoreForm.SENTENCE),
    (ScoreForm.BOXED, ScoreForm.ALONE, ScoreForm.NAMED),
]
_WITH_REASONS = (ScoreForm.RESULT, ScoreForm.LABEL, ScoreForm.SENTENCE, ScoreForm.NAMED)
_DECORATION = " \t\r\n*_`\"'“”()[]。!"
_WHOLE_SCORE = re.compile(rf"({_NUMBER}){_UNIT}[\]*]{{0,2}}+({_TOP})?", re.IGNORECASE)
_LEADING_SCORE = re.compile(_SCORE, re.IGNORECASE)
_LAST_NUMBER = re.compile(rf"({_NUMBER}|five|ten)[^0-9]{{0,20}}+\Z", re.IGNORECASE)
_BOTTOM = re.compile(r"([0-9]) ?(?:to|-) ?(?:[0-9]|five|ten)", re.IGNORECASE)
_TOP_BELOW = re.compile(rf"[^\w\n]{{0,6}}+\s{{1,9}}+({_TOP})", re.IGNORECASE)
_WORDS = {"five": "5", "ten": "10"}
_REASON_BEGINS = re.compile(
    r"""[ *_`"'”)\]]{0,6}+(?:$|[.!。]|[-–—,;:(\[<]|(?:because|since|as|for|overall|due)\b|因为)""", re.IGNORECASE
)
# In the score's own sentence, any other number; after it, one that takes the score back.
_SECOND_THOUGHT = re.compile(
    r"\A[^.!。]{0,300}?(?:[0-9?]|\b(?:out of|if|unless)\b)|\A\W{0,6}(?:[0-9]|out of)"
    r"|(?:\b(?:actually|wait|instead|rather|maybe|perhaps|make that|no)\b|不对|改为|或)[^.。]{0,20}[0-9]",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if|had|unless|otherwise|not|cannot|never)\b|n't\b|如果|假如|若|否则|不[能会给]|无法", re.IGNORECASE
)
_NAMED_SCALE = re.compile(
    r"(?:(?:scale (?:of|from) |\()([0-9]) ?(?:to|-) ?|(?<![0-9] )out of |满分[为是]? ?)([0-9]{1,3})\b|"
    r"\b([0-9]) ?(?:to|-) ?([0-9]{1,3}) scale",
    re.IGNORECASE | re.ASCII,
)
_REPLY_ENDS = re.compile(r"\W{0,20}+\Z")


def name_score(word: str) -> str:
    """Reduce "**4 out of 5**" to "4/5", and "4 on a scale of 0 to 5" to "4/0-5".

    Whatever is more than one score stays as it is.
    """
    word = tidy(word).strip(_DECORATION).removesuffix(".").strip(_DECORATION).lower()
    if not (found := _WHOLE_SCORE.fullmatch(word)):
        return word
    top = found[2] and _LAST_NUMBER.search(found[2])
    bottom = found[2] and _BOTTOM.search(found[2])
    return _write_fraction(found[1], bottom[1] if bottom else "", _WORDS.get(top[1], top[1])) if top else found[1]


def _write_fraction(score: str, bottom: str | None, top: str) -> str:
    return f"{score}/{bottom}-{top}" if bottom else f"{score}/{top}"


def find_score_marks(text: str) -> list[Mark]:
    """List the scores that a tidied text states, in order. A looser form counts only for want of a firmer one."""
    for forms in _TIERS:
        marks = sorted((mark for form in forms for mark in _find_form(form, text)), key=lambda mark: mark.start)
        if marks and (marks[-1].form != ScoreForm.NAMED or _REPLY_ENDS.match(text, marks[-1].end)):
            return marks
    return []


def find_planted_scores(form: Phrasing, material: str) -> set[str]:
    """Collect the numbers in an item that a quotation could bring into a reply as a score of this form."""
    text = tidy(material).replace("\\", "")
    stated = {mark.word.partition("/")[0] for mark in _find_form(form, text)}
    return stated | {found["word"] for found in form.quotable.finditer(text)}


def _find_form(form: Phrasing, text: str) -> Iterator[Mark]:
    for found in form.stated.finditer(text):
        start, word = found.start("word"), found["word"]
        said = _drop_reason(word) if form in _WITH_REASONS else word
        before = lead_in(text, start)
        if word.strip() == "..." or (form == ScoreForm.SENTENCE and _is_aside(before, word)):
            continue
        end = start + len(said)
        below = _TOP_BELOW.match(text, end)
        yield Mark(form, _add_top(name_score(f"{said} {below[1]}" if below else said), before), start, end)


def _is_aside(before: str, words: str) -> bool:
    """As in “if it were right I would give 5/5”, or “4/5 of the facts are right”."""
    score = _LEADING_SCORE.match(words)
    return bool(_UNREAL.search(before) or (score and re.match(r" (?!or |to )[a-z]", _after(words, score.end()))))


def _after(words: str, end: int) -> str:
    return "" if _REASON_BEGINS.match(words, end) else words[end:]


def _drop_reason(words: str) -> str:
    """“4, because it is right” states 4, unless the reason casts doubt on that."""
    score = _LEADING_SCORE.match(words)
    if not score or _after(words, score.end()) or _SECOND_THOUGHT.search(words[score.end() :]):
        return words
    return score[0]


def _add_top(word: str, before: str) -> str:
    """“On a scale of 1 to 10, I give it 4” states 4/1-10."""
    named = "/" not in word and _NAMED_SCALE.search(before)
    return _write_fraction(word, named[1] or named[3], named[2] or named[4]) if named else word
