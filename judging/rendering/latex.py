"""The part of LaTeX that latex2mathml converts faithfully."""

import re
import unicodedata
from functools import cache

from judging.rendering.characters import has_hidden

_STRUCTURES = """
    frac dfrac tfrac cfrac binom dbinom tbinom choose over sqrt boxed fbox left middle right begin end limits
    big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr quad qquad displaystyle textstyle substack
    hat widehat tilde widetilde bar vec dot ddot check overline underline overrightarrow overbrace underbrace
    overset underset stackrel bra ket braket operatorname mod bmod pmod
    lim liminf limsup max min sup inf det gcd Pr argmax argmin
    text textbf textit textrm texttt mbox mathrm mathbf mathit mathtt mathbb mathcal mathscr mathfrak boldsymbol bm rm
"""
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(?:([pbBvV]?matrix|cases|array)|aligned|align\*?|split)\}")
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm|tt)?|mbox|fbox) ?\{(?:[^{}\\$%]|\\[%$&#_ ])*\}")
# An environment, a text, a stack or an operator's name in any other form.
_LEFT_OVER = re.compile(r"\\(?:begin|end|text(?!style|\{\})|[mf]box|substack(?!\{)|operatorname(?!\*?\{[A-Za-z]+\}))")
_TOKEN = re.compile(r"\\(?:[A-Za-z]+|.)|[{}]", re.DOTALL)
_NAMES = re.compile(r"\\begin\{array\}\s*\{[lcr]+\}|\\(?:begin|end)\{[a-zA-Z*]+\}|\\(?:[A-Za-z]+|.)", re.DOTALL)
_MISREAD = re.compile(
    r"""(?<!\\)%                                # a comment, or a percentage that would start one
      | &(?:\s|\\rm)*(?:\\end|\}|$) | \\\\\[    # an empty last cell loses its row; a row's spacing is shown
      | [_^](?:\d\d|-\w|\(|[a-z]{3})            # only the first character of x^10 would be raised
      | (?:^|=|\\in)\s*\{[^{}\\]+\}             # the braces of a set would vanish
      | (?<![_^\d])\d+\ +\d                     # and so would the spaces between numbers
      | (?<![\\A-Za-z])[A-Za-z]{2,}\ +[a-z]{3}  # or words
    """,
    re.VERBOSE,
)


def prepare(latex: str) -> str | None:
    """Return the formula as the library needs it, or None if something in it would be lost or misread."""
    bare = _TEXT.sub(r"\\text{}", latex)
    if has_hidden(latex) or "&#" in latex or _MISREAD.search(bare) or not _is_known_and_balanced(bare):
        return None
    if _LEFT_OVER.search(_ENVIRONMENT.sub("", bare)):
        return None
    # The library takes the space out of a text that looks like a length, such as "2 cm".
    latex = _TEXT.sub(lambda text: text[0].replace(" {", "{").replace(" ", "\xa0"), latex)
    return _ENVIRONMENT.sub(_rename, latex)


def letters_and_digits(latex: str) -> list[str]:
    """Those that the typeset formula must show."""
    return [character for character in _NAMES.sub("", latex) if character.isalnum()]


def _rename(match: re.Match[str]) -> str:
    """Only align* is aligned without added numbers. The braces keep a matrix and its brackets together."""
    name = match[2] or "align*"
    return rf"{{\begin{{{name}}}" if match[1] == "begin" else rf"\end{{{name}}}}}"


def _is_known_and_balanced(latex: str) -> bool:
    depth = 0
    for token in _TOKEN.findall(latex):
        depth += (token == "{") - (token == "}")
        if depth < 0 or (len(token) > 2 and token not in _known_commands()):
            return False
    return depth == 0


@cache
def _known_commands() -> frozenset[str]:
    from latex2mathml import commands, symbols_parser

    special = {*commands.CONVERSION_MAP, *commands.COMMANDS_WITH_ONE_PARAMETER}
    symbols = {
        name
        for name, code in symbols_parser.SYMBOLS.items()
        if name not in special and unicodedata.category(chr(int(code, 16)))[0] in "LNPS"
    }
    return frozenset({*symbols, *commands.FUNCTIONS, *(f"\\{name}" for name in _STRUCTURES.split())})
