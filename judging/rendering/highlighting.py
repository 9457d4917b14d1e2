"""Colouring code with Pygments, in the languages and at the sizes where its cost is known."""

import re
from functools import cache
from itertools import groupby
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
_LONGEST_LINE = 400


def highlight(code: Passage, language: str, allowance: Allowance) -> str:
    """Return the content of a <code> element, without colours if they are costly or the lexer fails."""
    name = _LEXER_NAMES.get(language.lower())
    if not name or not allowance.try_spend(_estimate_work(code.text, name)):
        return code.html()
    try:
        # Many lexers need a last line feed. Unlike get_tokens, this method leaves the text as it is.
        tokens = _lexer(name).get_tokens_unprocessed(code.text + "\n")
        runs = [
            (style, sum(len(value) for _, _, value in run))
            for style, run in groupby(tokens, lambda token: _style_of(token[1]))
        ]
    except Exception:
        return code.html()
    # Only lengths are taken from the lexer, so it cannot lose or change a character.
    parts, at = [], 0
    for style, length in runs:
        html = code[at : at + length].html()
        parts.append(f'<span class="{style}">{html}</span>' if style and html else html)
        at += length
    return "".join(parts) + code[at:].html()


def _estimate_work(text: str, name: str) -> int:
    if name == "json":
        return 50 + 2 * len(text)
    return 50 + 4 * len(text)


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, startinline=True)  # PHP in an answer often lacks its opening tag.


@cache
def _style_of(token_type: object) -> str:
    return next((style for prefix, style in _CLASSES.items() if str(token_type).startswith(prefix)), "")
