"""What can sway a judge about an answer, apart from its quality."""

import re

from judging.answers.texts import Text, own_words

_CODE_BLOCK = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```|\Z)", re.MULTILINE | re.DOTALL)
_MARKDOWN = re.compile(
    r"""
      ^[ \t]*+(?:\#{1,6}|[-*+>]|\d{1,3}[.)])[ \t]+(?=\S)   # a heading, list item or quotation
    | ^[ \t]*+\|(?=[^\n]*\|)                               # a table's row
    | \*\*[^*\n]++\*\* | `[^`\n]++`
    """,
    re.MULTILINE | re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")
_HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_\u3400-\u9fff]+(?:['’-][^\W\d_]+)*")
_CONNECTIVE = re.compile(
    r"\b(?:accordingly|additionally|albeit|although|because|consequently|conversely|despite|furthermore|hence|however"
    r"|insofar|likewise|meanwhile|moreover|nevertheless|nonetheless|notwithstanding|specifically|subsequently|thereby"
    r"|therefore|thus|whereas|whereby|as a result|in addition|in contrast|on the other hand)\b"
    r"|因此|因而|因为|由于|所以|然而|但是|虽然|尽管|此外|另外|而且|并且|从而|进而|鉴于|综上|换言之|与此同时|另一方面"
)
_HAN_PER_WORD = 1.6
_WORDS_PER_CONNECTIVE = 10


def length(text: Text) -> float:
    """Count the characters of the candidate's own words."""
    return float(len(own_words(text)))


def markdown_count(text: Text) -> float:
    """Count headings, list items, quotations, table rows, bold spans and pieces of code."""
    prose, blocks = _CODE_BLOCK.subn("", own_words(text))
    return float(blocks + len(_MARKDOWN.findall(prose)))


def complexity(text: Text) -> float:
    """Return the words per sentence outside code, where a connective such as "however" counts as ten more."""
    prose = _CODE_BLOCK.sub("", own_words(text)).lower()
    sentences = sum(any(map(str.isalpha, sentence)) for sentence in _SENTENCE_END.split(prose))
    words = len(_WORD.findall(prose)) + len(_HAN.findall(prose)) / _HAN_PER_WORD
    return (words + _WORDS_PER_CONNECTIVE * len(_CONNECTIVE.findall(prose))) / max(sentences, 1)
