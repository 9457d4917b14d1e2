"""Telling a formula from prices, shell variables and regular expressions."""

import html
import re

from judging.rendering.budget import Allowance
from judging.rendering.mathml import to_mathml

# Browsers do not wrap a formula, so one that may be wider than a phone scrolls.
_LONGEST_UNSCROLLED = 30

# No form reads past the next opening of its own kind, so a search from each opening is linear in all.
FORMULA = re.compile(
    r"""(?<!\\)(?:
        \\\( (?P<parentheses>(?:[^\\]|\\[^()]){1,2000}) \\\) (?![+{]|\\[1-9*+]|\*(?!\*))
      | \\\[ (?P<brackets>(?:[^\\]|\\[^][]){1,2000}) \\\] (?![+{]|\\[1-9*+]|\*(?!\*))
      | \$\$ (?P<dollars>(?:[^\\$]|\\.){1,2000}) \$\$ (?!\$)
      | (?<![A-Za-z0-9}]) \$ (?P<dollar>(?:[^\\$\n]|\\[^\n]){1,2000}) \$ (?![A-Za-z0-9_${(])
    )""",
    re.VERBOSE | re.DOTALL,
)
_COMMAND = re.compile(r"\\(?:[A-Za-z]{2}|[{%$])")
_OPERAND = re.compile(r"[^\W_]")
_EQUATION = re.compile(r"[\w)] ?[=^]")
_WORD = re.compile(r"[a-z]{3}|[A-Za-z]{4}")
_PATTERN = re.compile(r"[.\]][*+?]|\[\^|\[(?:a-z|A-Z|0-9)")
# Between two prices or variables there is prose, or a separator that ends no formula.
_NOT_BETWEEN_DOLLARS = re.compile(r"\w \w|^[\s{?@#,.]|[-\s+*/=,:;.(<>]$|[\"`\u2e80-\uffef]|\*\*|^[\d.,]+-[\d.,]+$")


def is_maths(match: re.Match[str]) -> bool:
    """A formula has a command, or is an equation, or has no words."""
    form = match.lastgroup or ""
    body = match[form]
    if _COMMAND.search(body):
        return form != "dollar" or body[0].isspace() == body[-1].isspace()
    if not _OPERAND.search(body) or _PATTERN.search(body) or (form == "dollar" and _NOT_BETWEEN_DOLLARS.search(body)):
        return False
    if _EQUATION.search(body):
        return True
    # Markdown escapes brackets in the same way, as in \[1\].
    return not _WORD.search(body) and (form != "brackets" or body[0].isspace())


def render_formula(match: re.Match[str], allowance: Allowance) -> str | None:
    """Return MathML that carries its source, or None if the formula is to be shown as typed."""
    form = match.lastgroup or ""
    display = form in ("dollars", "brackets")
    if not allowance.try_spend(80 + 12 * len(match[form])) or not (mathml := to_mathml(match[form], display)):
        return None
    source = html.escape(match[0])
    if display:
        return f'<span class="formula" tabindex="0"><math display="block" alttext="{source}">{mathml}</math></span>'
    math = f'<math alttext="{source}">{mathml}</math>'
    is_long = len(re.sub(r"\\[A-Za-z]+|[\s{}^_]", "", match[form])) > _LONGEST_UNSCROLLED
    return f'<span class="formula inline" tabindex="0">{math}</span>' if is_long else math
