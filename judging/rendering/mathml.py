"""LaTeX to MathML Core, which is all that Chromium draws. The library's tree is checked and written out afresh."""

import re
import unicodedata
from collections import Counter
from xml.etree.ElementTree import Element

from judging.rendering.characters import escape
from judging.rendering.latex import letters_and_digits, prepare

_DEEPEST = 30
_LEAVES = {"mi", "mn", "mo", "mtext", "mspace"}
_GROUPS = {"mrow", "mstyle", "msqrt", "mtable", "mtr", "mtd"}
_CHILD_COUNTS = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "mover", "munder"], 2) | {
    "msubsup": 3,
    "munderover": 3,
}
_ATTRIBUTES = {
    *("accent", "columnalign", "displaystyle", "linethickness", "maxsize", "minsize", "movablelimits"),
    *("scriptlevel", "stretchy", "width"),
}
_COSMETIC = {"columnspacing", "rowspacing", "fence", "form", "lspace", "rspace"}
_VALUE = re.compile(r"[a-z0-9.]+")
_FONT_CLASSES = {"bold", "italic", "bold-italic", "monospace"}
# Unicode's name for each alphabet, and for the few letters of it that were encoded earlier.
_ALPHABETS = {
    "double-struck": ("MATHEMATICAL DOUBLE-STRUCK", "DOUBLE-STRUCK"),
    "script": ("MATHEMATICAL SCRIPT", "SCRIPT"),
    "fraktur": ("MATHEMATICAL FRAKTUR", "BLACK-LETTER"),
}
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]+);")
_UNREAD = re.compile(r"[\\{}&^_#$]")


def to_mathml(latex: str, display: bool) -> str | None:
    """Return the content of a <math> element, or None unless it shows the whole formula."""
    try:
        from latex2mathml.converter import convert_to_element

        if not (prepared := prepare(latex)):
            return None
        row = convert_to_element(prepared, display="block" if display else "inline")[0]
        mathml = "".join(map(_write, row))
    except Exception:  # The library meets bad input with errors of every kind.
        return None
    shown = unicodedata.normalize("NFKC", _decode("".join(row.itertext())))
    typed = unicodedata.normalize("NFKC", "".join(letters_and_digits(prepared)))
    return mathml if shown.strip() and Counter(typed) <= Counter(shown) else None


def _write(element: Element, depth: int = 0) -> str:
    """Raise ValueError at anything that is not known to be safe and to be drawn."""
    tag, children = element.tag, list(element)
    attributes = {name: value for name, value in element.items() if name not in _COSMETIC}
    style = ""
    if tag == "menclose" and attributes.pop("notation") == "box":
        tag, style = "mrow", "boxed"
    elif tag in ("mover", "munder") and len(children) == 2 and children[1].text == "&#x02015;":
        # Chromium does not stretch this bar, which would change the meaning of a repeating decimal.
        tag, style, children = "mrow", "overline" if tag == "mover" else "underline", children[:1]
    elif tag == "mover" and children[-1].tag == "mo":
        attributes["accent"] = "true"
    if tag in _LEAVES and not children:
        return _write_leaf(tag, element.text or "", attributes)
    if depth > _DEEPEST or element.text or (tag not in _GROUPS and _CHILD_COUNTS.get(tag) != len(children)):
        raise ValueError(tag)
    content = "".join(_write(child, depth + 1) for child in children)
    if tag == "mrow" and len(children) == 1 and children[0].tag in ("mi", "mn") and not style:
        return content
    return f"<{tag}{_write_attributes(attributes)}{_write_class(style)}>{content}</{tag}>"


def _write_leaf(tag: str, raw: str, attributes: dict[str, str]) -> str:
    if tag == "mtext":
        raw = re.sub(r"\\([%$&#_\xa0])", r"\1", raw)
    elif _UNREAD.search(_REFERENCE.sub("", raw)):
        raise ValueError(raw)
    text, font, style = _decode(raw), attributes.pop("mathvariant", ""), ""
    if font in _ALPHABETS:
        text = "".join(_letter_in(font, character) for character in text)
    elif font in _FONT_CLASSES:
        style = font
    elif font not in ("", "normal"):
        raise ValueError(font)
    elif tag == "mi" and len(text) > 1:
        style = "function"
    elif tag == "mi" and text in ("±", ":", ";"):
        tag = "mo"
    elif text == "." or (text == "|" and attributes.get("stretchy") == "false"):
        tag, attributes = "mtext", {}  # As operators, they would have space on both sides.
    # A single letter is italic unless it says otherwise.
    upright = ' mathvariant="normal"' if tag == "mi" and font else ""
    return f"<{tag}{_write_attributes(attributes)}{upright}{_write_class(style)}>{escape(text)}</{tag}>"


def _write_attributes(attributes: dict[str, str]) -> str:
    if not all(name in _ATTRIBUTES and _VALUE.fullmatch(value) for name, value in attributes.items()):
        raise ValueError(attributes)
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _write_class(style: str) -> str:
    return f' class="{style}"' if style else ""


def _decode(raw: str) -> str:
    return _REFERENCE.sub(lambda reference: chr(int(reference[1], 16)), raw)


def _letter_in(font: str, character: str) -> str:
    name = unicodedata.name(character).removeprefix("LATIN ").replace("LETTER ", "")
    usual, earlier = _ALPHABETS[font]
    try:
        return unicodedata.lookup(f"{usual} {name}")
    except KeyError:
        return unicodedata.lookup(f"{earlier} {name}")
