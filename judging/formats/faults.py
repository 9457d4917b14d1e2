"""Collecting what is wrong with a file, so that one message names it all."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from judging.errors import InputError

_CAUSES_SHOWN = 10
_PLACES_SHOWN = 5
_ENOUGH = 5_000


def quote(value: object, length: int = 60) -> str:
    """Shorten a piece of the user's file for a message, with nothing in it that a terminal would act on."""
    text = str(value)[: length + 1]
    shown = "".join(character if character.isprintable() else " " for character in text[:length])
    return shown + "…" * (len(text) > length)


class Faults:
    """Groups places by cause, and keeps only as many as a person would read."""

    def __init__(self) -> None:
        self.count = 0
        self._places: dict[str, list[str]] = {}

    def add(self, where: str, cause: str) -> None:
        self.count += 1
        if cause in self._places or len(self._places) < _CAUSES_SHOWN:
            places = self._places.setdefault(cause, [])
            if len(places) < _PLACES_SHOWN:
                places.append(where)

    def add_or_stop(self, where: str, cause: str) -> None:
        """As `add`, but a large file that is wrong throughout is not read to its end."""
        self.add(where, cause)
        if self.count >= _ENOUGH:
            self.raise_if_any(_("The rest of the file was not checked."))

    def describe(self) -> list[str]:
        lines = [f"{'; '.join(places)}: {cause}" for cause, places in self._places.items()]
        if more := self.count - sum(map(len, self._places.values())):
            lines.append(ngettext("There is %(count)s more.", "There are %(count)s more.", more) % {"count": more})
        return lines

    def write_notes(self) -> list[str]:
        """For places that were passed over rather than refused."""
        heading = ngettext("%(count)s row was skipped.", "%(count)s rows were skipped.", self.count)
        return [" ".join([heading % {"count": self.count}, *self.describe()])] if self.count else []

    def raise_if_any(self, *closing: str) -> None:
        if self.count:
            heading = ngettext(
                "Nothing was stored. Fix this fault and try again:",
                "Nothing was stored. Fix these faults and try again:",
                self.count,
            )
            raise InputError("\n".join([heading, *self.describe(), *closing]))
