"""Which of the server's keys a judge may name, and where each may be sent."""

import os
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.judges.providers.presets import PRESETS

_SETTING = "EVALSITE_JUDGE_KEYS"


def name_origin(url: str) -> list[str]:
    """The scheme, host and port, as they are spelled."""
    return str(url).strip().lower().split("/")[:3]


def check_destination(variable: str, url: str, by_operator: bool) -> None:
    """Whoever runs a command owns its environment, so naming a variable there sets it aside for that address."""
    entries = [entry.partition("=") for entry in os.environ.get(_SETTING, "").replace(",", " ").split()]
    places = [place for name, _sign, place in entries if name == variable]
    if any(name_origin(place) == name_origin(url) for place in places):
        return
    # Windows does not tell the cases of a variable's name apart.
    preset = next((each for each in PRESETS.values() if each.key_variable == variable.upper()), None)
    if preset.is_at(url) if preset else (by_operator or "" in places or variable.startswith("JUDGE_")):
        return
    cause = (
        _("%(name)s is sent only to %(title)s, unless the server’s operator adds %(entry)s to %(setting)s.")
        if preset
        else _("%(name)s is not set aside for this address. The server’s operator can add %(entry)s to %(setting)s.")
    )
    address = urlsplit(url)
    entry = f"{variable}={address.scheme}://{address.netloc}"
    raise InputError(cause % {"name": variable, "title": preset and preset.title, "entry": entry, "setting": _SETTING})
