"""Code, maths and emphasis inside a block. Backslashes, underscores, entities, links and HTML are only text."""

import re

from judging.rendering.budget import Allowance
from judging.rendering.formulas import FORMULA, is_maths, render_formula
from judging.rendering.passages import Passage

_TOKEN_WORK = 10
_OPENER = re.compile(r"``*|\*\**|\$\$*|\\[(\[]")  # Plain first characters let the search skip ahead.
_CODE = re.compile(r"(?<![\\A-Za-z0-9])(`{1,3})(?!`)(.{1,300}?)(?<!`)\1(?!`)")
_LINE_END = re.compile(r"[ \t]*+\n")

# Chinese and Japanese put no spaces around emphasis, so only other scripts' letters count as touching a star.
_LETTER = r"[^\W\u2e80-\ud7ff]"
_STRONG = (
    re.compile(rf"(?<!{_LETTER})(?<![\\/)\]])\*++[^\s/.,)]"),
    re.compile(rf"(?<![\s\\/(])\*++(?!{_LETTER}|[(/])"),
)
_WEAK = (re.compile(r"(?<![^\s(\"“（，。：])\*[\w\"“]"), re.compile(r"(?<=[\w.!?:)\"”。])\*(?![^\s.,;:!?)\"”）。，])"))
# For each run of stars: where it may open, where it may close, and its tags.
_EMPHASIS = {
    "*": (*_WEAK, "<em>", "</em>"),
    "**": (*_STRONG, "<strong>", "</strong>"),
    "***": (*_STRONG, "<strong><em>", "</em></strong>"),
}


def render_inline(passage: Passage, allowance: Allowance) -> str:
    text = passage.text
    parts: list[str] = []
    open_stars: list[tuple[str, int]] = []  # each with its index in `parts`
    shown = at = 0
    while token := _OPENER.search(text, at):
        allowance.spend(_TOKEN_WORK)
        start, at = token.span()
        span = None if token[0][0] == "*" else _read_code(passage, start) or _read_maths(passage, start, allowance)
        if not span and token[0] not in _EMPHASIS:
            continue
        if "\n" in text[shown:start]:
            open_stars.clear()
        parts.append(passage[shown:start].html())
        if span:
            parts.append(span[0])
            at = span[1]
        else:
            _add_stars(passage, token, parts, open_stars)
        shown = at
    return "".join(parts) + (passage[shown:] if shown else passage).html()


def _add_stars(passage: Passage, token: re.Match[str], parts: list[str], open_stars: list[tuple[str, int]]) -> None:
    """Stars stay as typed until the same number closes them on the same line."""
    opens, closes, start_tag, end_tag = _EMPHASIS[token[0]]
    stars = passage[token.start() : token.end()]
    if open_stars and open_stars[-1][0] == token[0] and closes.match(passage.text, token.start()):
        index = open_stars.pop()[1]
        parts[index] = start_tag + (parts[index] if parts[index] != token[0] else "")
        parts.append(stars.markup() + end_tag)
        return
    if opens.match(passage.text, token.start()):
        # Emphasis never opens inside its own kind, which bounds the nesting.
        open_stars[:] = [*(earlier for earlier in open_stars if earlier[0] != token[0]), (token[0], len(parts))]
    parts.append(stars.html())


def _read_code(passage: Passage, start: int) -> tuple[str, int] | None:
    match = _CODE.match(passage.text, start)
    # In `this' and `that', or `` this '' and `` that '', backticks open quotations.
    if not match or (match[2].strip() and match[2].endswith(" ") and "`" not in match[2]):
        return None
    left, right = match.span(2)
    html = passage[start:left].markup() + passage[left:right].html() + passage[right : match.end()].markup()
    return f"<code>{html}</code>", match.end()


def _read_maths(passage: Passage, start: int, allowance: Allowance) -> tuple[str, int] | None:
    match = FORMULA.match(passage.text, start)
    if not match or not is_maths(match):
        return None
    end = match.end()
    source = passage[start:end]
    if source.marked or not (html := render_formula(match, allowance)):
        return source.html(), end
    # A displayed formula ends its line already.
    rest = _LINE_END.match(passage.text, end)
    if match.lastgroup in ("dollars", "brackets") and rest and not passage[end : rest.end()].marked:
        end = rest.end()
    return html, end
