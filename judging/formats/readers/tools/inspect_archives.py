"""Inspect's .eval files: a zip of JSON files, which current versions pack with Zstandard."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.readers.sources import Source, refuse_expansion
from judging.formats.readers.tools.marks import Entry

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_FIRST_NAME = 30  # where a zip names its first file
_OPENINGS = (b"_journal/", b"samples/", b"header.json", b"summaries.json", b"reductions.json")
_SAMPLE = re.compile(r"samples/(.*)_epoch_([0-9]{1,9})\.json", re.DOTALL)


def is_archive(opening: bytes) -> bool:
    return opening.startswith(b"PK\x03\x04") and opening[_FIRST_NAME:].startswith(_OPENINGS)


def read_archive(source: Source) -> Iterator[Entry]:
    """The samples come in the order of Inspect's JSON logs. Of two with one name, the later is the retry."""
    with source.open_seekable() as file, _explaining(source), zipfile.ZipFile(file) as archive:
        names = set(archive.namelist())
        heading = "header.json" if "header.json" in names else "_journal/start.json"  # of a log that was cut short
        found = sorted(filter(None, map(_SAMPLE.fullmatch, names)), key=_order)
        parts = [archive.getinfo(name) for name in [heading, *(match[0] for match in found)]]
        sizes = [part.file_size for part in parts]
        if max(sizes) > limits.SAMPLE_BYTES or sum(sizes) > limits.expanded_bytes(source.size()):
            raise refuse_expansion(source)
        for number, part in enumerate(parts):
            with archive.open(part) as packed:
                value = json.loads(packed.read(part.file_size))
            yield Entry(number, value) if number else Entry(0, value["eval"], is_heading=True)
            if source.on_read:
                source.on_read((number + 1) / len(parts))


def _order(found: re.Match[str]) -> tuple[int, str]:
    return int(found[2]), found[1].zfill(20) if found[1].isdigit() else found[1]


def _explaining(source: Source) -> AbstractContextManager[None]:
    """zipfile passes on whatever each of its codecs raises."""
    return source.refusing(
        _("This is not a readable Inspect log (%(cause)s). Copy it again once the evaluation has ended.")
    )
