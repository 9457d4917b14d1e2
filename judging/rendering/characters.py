"""Escaping text, and naming the characters that would be invisible or would reorder their neighbours."""

import html
import re
from functools import cache

_SELECTORS = r"\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"
_INVISIBLE = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200f\u2028-\u202e"
    r"\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    rf"\U0001d173-\U0001d17a\U000e0000-\U000e0fff{_SELECTORS}"
)
_EMOJI = r"\u2190-\u2bff\U0001f000-\U0001faff"
# From Arabic to Sinhala, then Tibetan, Myanmar, Khmer and Mongolian.
_JOINING = r"\u0620-\u0dff\u0f00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af\ufb50-\ufdff\ufe70-\ufefc"
# Each looks back from just after an invisible character that is doing its ordinary job.
_AT_WORK = (
    rf"(?<=[{_JOINING}][\u200c\u200d])",
    rf"(?<=[{_EMOJI}\ufe0f]\u200d)[{_EMOJI}]",
    rf"(?<=[^\x00-\x7f{_INVISIBLE}][{_SELECTORS}])",
    r"(?<=[0-9#*]\ufe0f)\u20e3",
)
# Tag characters can spell a hidden message, so only the three flags that are made of them pass.
_FLAG_ENDS = "|".join("".join(chr(0xE0000 + ord(c)) for c in f"b{land}\x7f") for land in ("eng", "sct", "wls"))
_FLAG = rf"(?<=\U0001f3f4\U000e0067)(?:{_FLAG_ENDS})"
_HIDDEN = re.compile(rf"[{_INVISIBLE}](?!{'|'.join(_AT_WORK)})(?P<flag>{_FLAG})?")
_MOST_STYLED = 100


def has_hidden(text: str) -> bool:
    return _HIDDEN.search(text) is not None


def escape(text: str) -> str:
    """Return the text as HTML, with each hidden character as its code point."""
    escaped = html.escape(text, quote=False)
    if text.isascii() and text.replace("\n", "").isprintable():
        return escaped
    escaped, count = _HIDDEN.subn(_styled_name, escaped, _MOST_STYLED)
    # A flood of them is named without the markup, which would triple its size.
    return _HIDDEN.sub(_name, escaped) if count == _MOST_STYLED else escaped


def _name(match: re.Match[str]) -> str:
    return match[0] if match["flag"] else _code_point(match[0])


def _styled_name(match: re.Match[str]) -> str:
    return match[0] if match["flag"] else f'<span class="control">{_code_point(match[0])}</span>'


@cache
def _code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"
