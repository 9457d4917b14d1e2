"""A worker has no reader, so it stores its messages in English. This puts them into the reader's language."""

import re

from django.utils.translation import gettext, trans_real

_SLOT = re.compile(r"%\((\w+)\)[.\d]*[sdfg]")
_NESTED = ("cause", "error")  # Other slots hold a user's or a server's words, which stay.
_SHORTEST_OPENING = 6


def name_culprit(judge: object, cause: str) -> str:
    return gettext("Judge “%(judge)s”: %(cause)s") % {"judge": judge, "cause": cause}


def translate_stored(message: str) -> str:
    return "\n".join(map(_translate_line, message.split("\n")))


def _translate_line(line: str) -> str:
    if line and (whole := gettext(line)) != line:
        return whole
    known = trans_real.catalog()._catalog.items()  # type: ignore[attr-defined]
    templates = [template for template, _text in known if isinstance(template, str) and _opens(line, template)]
    for template in sorted(templates, key=len, reverse=True):
        parts = _SLOT.split(template)
        if found := re.fullmatch("(.*?)".join(map(re.escape, parts[::2])), line):
            return _fill(gettext(template), dict(zip(parts[1::2], found.groups(), strict=True)))
    return line


def _fill(template: str, words: dict[str, str]) -> str:
    words |= {name: _translate_line(words[name]) for name in _NESTED if name in words}
    return _SLOT.sub(lambda slot: words[slot[1]], template)


def _opens(line: str, template: str) -> bool:
    opening, slot, _rest = template.partition("%(")
    return bool(slot) and len(opening) >= _SHORTEST_OPENING and line.startswith(opening)
