"""Reading rendered text back, with none of the renderer's own code."""

import re
from html.parser import HTMLParser

_HTML = "p h1 h2 h3 h4 h5 h6 hr ul ol li blockquote pre code span div table thead tbody tr th td strong em mark"
_MATHML = "math mi mn mo mtext mspace mrow mstyle msqrt mroot mfrac msub msup msubsup mover munder munderover"
_TAGS = {*_HTML.split(), *_MATHML.split(), "mtable", "mtr", "mtd"}
_ATTRIBUTES = {
    *("class", "tabindex", "alttext", "display", "mathvariant", "accent", "columnalign", "displaystyle", "width"),
    *("linethickness", "maxsize", "minsize", "movablelimits", "scriptlevel", "stretchy"),
}
# The markup that an element may stand for, where it opens and where it closes.
_SPELLINGS = {
    **{f"h{level}": (f"#{{{level}}}", "") for level in range(1, 7)},
    "strong": (r"\*\*", r"\*\*"),
    "em": (r"\*", r"\*"),
    "code": ("`{1,3}", "`{1,3}"),
    "pre": ("`{3,}|~{3,}", "`{3,}|~{3,}"),
    "hr": (r"-{3,}|\*{3,}", ""),
    "li": ("[-*]", ""),
    "th": (r"\|", r"\|"),
    "td": (r"\|", r"\|"),
    "tbody": ("[-:|>]+", ""),
}


class Reading(HTMLParser):
    """Checks that HTML is well formed and harmless, and collects what it shows."""

    def __init__(self, html):
        super().__init__()
        self.open, self.steps, self.text, self.marked = [], [], "", ""
        self.feed(html)
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag in _TAGS
        assert attributes.keys() <= _ATTRIBUTES
        if tag == "math":
            self.handle_data(attributes["alttext"])
        self._allow(_SPELLINGS.get("pre" if attributes.get("class") == "fence" else tag, ("", ""))[0])
        if tag != "hr":
            self.open.append(tag)

    def handle_endtag(self, tag):
        self._allow(_SPELLINGS.get(tag, ("", ""))[1])
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "math" in self.open:
            return
        self.text += data
        self.marked += data * ("mark" in self.open)
        self.steps += [(character, None, "blockquote" in self.open) for character in squeeze(data)]

    def _allow(self, spelling):
        if "math" not in self.open:
            self.steps.append((None, spelling, "blockquote" in self.open))


def squeeze(text):
    """Drop spaces and line breaks, and read each code point's name as its character."""
    return re.sub(r"\s", "", re.sub(r"\[U\+([0-9A-F]{4,5})\]", lambda name: chr(int(name[1], 16)), text))


def shows_everything(html, text):
    """Whether the HTML shows the text's characters in order, save for markup just where its element is."""
    source = squeeze(text)
    reached = {0}
    for character, spelling, quoted in Reading(html).steps:
        if quoted:
            reached |= _past(">+", source, reached)
        if character:
            reached = {at + 1 for at in reached if source[at : at + 1] == character}
        elif spelling:
            reached |= _past(spelling, source, reached)
    return len(source) in reached


def _past(spelling, source, reached):
    pattern = re.compile(spelling)
    matches = filter(None, (pattern.match(source, at) for at in reached))
    return {
        end
        for match in matches
        for end in range(match.start() + 1, match.end() + 1)
        if pattern.fullmatch(source, match.start(), end)
    }
