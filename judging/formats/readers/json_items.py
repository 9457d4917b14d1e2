"""The items in a request's JSON, as a file for the readers."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.readers.sources import Source


@dataclass(frozen=True)
class ItemList(Source):
    """A JSON list with an item on each line. A message names an item by its index, as in items[0]."""

    name: str = "items"

    def name_line(self, number: int) -> str:
        return f"{self.name}[{number - 1}]"


def save_items(items: Sequence[object], path: Path) -> Source:
    if not items:
        raise InputError(_("The list of items is empty."))
    # A list, since a lone line of JSON Lines can be taken for an object around the rows.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for at, item in enumerate(items):
            file.write((",\n" if at else "[") + json.dumps(item, ensure_ascii=False))
        file.write("]")
    return ItemList(path)


@contextmanager
def receive_items(items: Sequence[object]) -> Iterator[Source]:
    """Keep a request's items on disk for as long as they are being read."""
    with tempfile.TemporaryDirectory(dir=settings.EVALSITE_HOME) as folder:
        yield save_items(items, Path(folder) / "items")
