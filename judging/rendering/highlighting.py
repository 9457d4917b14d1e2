"""Colouring code with Pygments, in the languages and at the sizes where its cost is known."""

from functools import cache
from typing import Any

from judging.rendering.budget import Allowance
from judging.rendering.passages import Passage

# Each line names a lexer, then what else a fence may call it. A regular expression cannot be interrupted, so try a
# lexer on long repetitive input before adding it.
_LANGUAGES = """
    bash sh shell zsh
    c h
    cpp c++
    csharp cs c#
    css
    diff patch
    docker dockerfile
    go golang
    haskell
    html
    ini
    java
    javascript js jsx
    json jsonl
    kotlin
    lua
    matlab octave
    php
    powershell
    python py python3
    r
    ruby
    rust
    scheme
    sql
    swift
    toml
    typescript ts tsx
    xml
    yaml yml
"""
_LEXER_NAMES = {name: line.split()[0] for line in _LANGUAGES.splitlines() for name in line.split()}
# The first prefix that fits gives the class. Other tokens get no markup.
_CLASSES = {
    "Token.Comment.Preproc": "k",
    "Token.Comment": "c",
    "Token.Keyword": "k",
    "Token.Operator.Word": "k",
    "Token.Literal.String": "s",
    "Token.Literal.Number": "n",
    "Token.Name.Function": "f",
    "Token.Name.Class": "f",
    "Token.Name.Tag": "f",
    "Token.Generic.Inserted": "s",
    "Token.Generic.Deleted": "n",
}
# At the top level of C, the search for a function's signature takes exponential time. Inside one there is no search.
_START_STATES = {"c": [("function",)], "cpp": [("function",)]}
_LONGEST_LINE = 300
_MOST_ERRORS = 20
_TOKEN_WORK = 10


def highlight(code: Passage, language: str, allowance: Allowance) -> str:
    """Return the content of a <code> element, without colours if they are costly or the lexer fails."""
    name = _LEXER_NAMES.get(language.lower())
    if not name or not _pay_for_scanning(code.text, name, allowance):
        return code.html()
    try:
        runs = _find_runs(code.text, name, allowance)
    except Exception:  # A lexer's fault costs only the colours.
        runs = []
    # Only lengths are taken from the lexer, so it cannot lose or change a character.
    parts, at = [], 0
    for style, length in runs:
        html = code[at : at + length].html()
        parts.append(f'<span class="{style}">{html}</span>' if style and html else html)
        at += length
    return "".join(parts) + code[at:].html()


def _pay_for_scanning(text: str, name: str, allowance: Allowance) -> bool:
    """JSON's lexer is a simple loop. The others may scan to the end of the line, or of the text, for each token."""
    if name == "json":
        return allowance.try_spend(50 + len(text))
    work = 50 + len(text) + len(text) ** 2 // 2000
    return max(map(len, text.split("\n"))) <= _LONGEST_LINE and allowance.try_spend(work)


def _find_runs(text: str, name: str, allowance: Allowance) -> list[tuple[str, int]]:
    """Return the class and length of each run of like tokens, or none if the lexer is lost or the work runs out."""
    runs: list[tuple[str, int]] = []
    errors = 0
    # Many lexers need a last line feed. Unlike get_tokens, this method leaves the text as it is.
    for _, token_type, value in _lexer(name).get_tokens_unprocessed(text + "\n", *_START_STATES.get(name, [])):
        errors += token_type == ("Error",)
        if errors > _MOST_ERRORS or not allowance.try_spend(_TOKEN_WORK):
            return []
        style = _style_of(token_type)
        runs.append((style, len(value) + (runs.pop()[1] if runs and runs[-1][0] == style else 0)))
    return runs


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, startinline=True)  # PHP in an answer often lacks its opening tag.


@cache
def _style_of(token_type: object) -> str:
    return next((style for prefix, style in _CLASSES.items() if str(token_type).startswith(prefix)), "")
