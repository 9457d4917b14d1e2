"""Keys live in the environment. This module reads them, and keeps them out of everything that is stored or shown."""

import os
import re
from urllib.parse import quote

from django.utils.translation import gettext as _

from judging.judges.providers.calls import StopRun

KEY_VARIABLE = re.compile(r"[A-Za-z][A-Za-z0-9_]*_API_KEY")

_REDACTED = "[key]"
# Anything shorter is a stand-in such as "EMPTY" or "none", and a word that replies may well use.
_SHORTEST_KEY = 6
_LOOKS_LIKE_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:sk-|gsk_|xai-|nvapi-|pplx-|hf_)[\w-]{0,80}[A-Za-z0-9]{16}|(?:AIza|Bearer )[\w.-]{24})",
    re.ASCII,
)
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]{3,24}+\*{4,}+[\w-]*|\*{4}[\w-]{4}\b")


def read_key(variable: str) -> str:
    if not variable:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise StopRun(
            _("The environment variable %(name)s is not set. Set it for the server and its workers, and restart them.")
            % {"name": variable}
        )
    if not (key.isascii() and key.isprintable()):
        raise StopRun(
            _("The environment variable %(name)s holds a character that no key has. Copy the key again.")
            % {"name": variable}
        )
    return key


def redact(text: str, key: str) -> str:
    if len(key) >= _SHORTEST_KEY:
        text = text.replace(key, _REDACTED)
        if "/" in key or "+" in key or "=" in key:
            text = text.replace(quote(key, safe=""), _REDACTED).replace(key.replace("/", r"\/"), _REDACTED)
    return text


def redact_error(text: str, key: str) -> str:
    """Also take out a key that the server has masked only in part."""
    return _MASKED_KEY.sub(_REDACTED, redact(text, key))


def holds_key(text: str) -> bool:
    """Say whether the text has a key of a well-known shape, or one from this environment."""
    keys = (value.strip() for name, value in os.environ.items() if name.endswith("_API_KEY"))
    return bool(_LOOKS_LIKE_KEY.search(text)) or any(len(key) >= 12 and key in text for key in keys)
