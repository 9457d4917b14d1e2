"""Taking the formatting out of an answer.

A Markdown parser would also read 2*3*4 and __init__ as emphasis, and so change what the answer says.
"""

import re
from functools import partial

from judging.answers.texts import Text, edit_replies

_MARKUP = re.compile(
    r"""
      ^[ ]{0,3}```[^\n`]*+\n (?P<block>(?s:.*?)) (?:^[ ]{0,3}```[ ]*+$\n?|\Z)
    | `(?P<code>[^`\n]++)`
    | ^[ \t]*+(?=[^\n]*---)[-|: ]++$\n? | ^\*{3,}+$\n?            # a rule, or the line under a table's head
    | ^[ \t]*+(?:(?:\#{1,6}|[-*+•>])[ \t]++(?=\S))++
    | (?<![A-Za-z0-9*)]) (?P<stars>\*{1,3}+) (?P<words>[^\s*][^*\n]*+) (?<!\s) (?P=stars) (?![A-Za-z0-9*(])
    | ^[ ]*+\|[ ](?P<cells>[^\n]+)[ ]\|[ ]*+$
    """,
    re.MULTILINE | re.VERBOSE,
)


def strip_markdown(text: Text) -> Text:
    """Keep the words, the numbers of a list's items and every character of code."""
    return edit_replies(text, partial(_MARKUP.sub, _keep_words))


def strip_around_code(prose: str) -> str:
    """Take the formatting out, but leave the marks that set code apart."""
    return _MARKUP.sub(lambda found: found[0] if found["block"] or found["code"] else _keep_words(found), prose)


def _keep_words(found: re.Match[str]) -> str:
    if cells := found["cells"]:
        return "; ".join(_MARKUP.sub(_keep_words, cell.strip()) for cell in cells.split("|"))
    if words := found["words"]:
        return words.replace("`", "")
    return found["block"] or found["code"] or ""
