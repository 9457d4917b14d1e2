"""The user's own choice of columns, for all of an upload's files or for one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.known import LAYOUTS
from judging.formats.readers.columns import list_columns
from judging.formats.readers.sources import Source

_MAPPABLE = {field for layout in LAYOUTS for field in layout.fields}
_PAIR = re.compile(r"(?:(.+?):)??\s*([^:=]+?)\s*=(.*)", re.DOTALL)


def spell_key(file: int | str, field: str) -> str:
    """A mapping's key for one file's field. The file goes by its number, from 1, or by its name."""
    return f"{file}:{field}"


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Read a mapping that is given as FIELD=COLUMN, or for one file as FILE:FIELD=COLUMN."""
    columns: dict[str, str] = {}
    for pair in pairs:
        if not (found := _PAIR.fullmatch(pair)):
            cause = _("“%(text)s” is not a mapping. Write FIELD=COLUMN, such as prompt=Question.")
            raise InputError(cause % {"text": quote(pair)})
        field, column = found[2].lower(), found[3].strip()
        if columns.setdefault(spell_key(found[1].strip(), field) if found[1] else field, column) != column:
            cause = _("“%(field)s” is mapped twice. To map it for one file, write FILE:FIELD=COLUMN.")
            raise InputError(cause % {"field": quote(field)})
    return columns


def split_mapping(mapping: Mapping[str, str], sources: Sequence[Source]) -> tuple[dict[str, str], list[dict[str, str]]]:
    """Return the part that serves all the files, and each file's own."""
    shared: dict[str, str] = {}
    own: list[dict[str, str]] = [{} for _source in sources]
    for key, column in mapping.items():
        file, _colon, field = key.rpartition(":")
        if field not in _MAPPABLE:
            cause = _(
                "There is no field “%(name)s”. The usual ones are id, prompt, answer, answer_a, answer_b, answers, "
                "model, model_a, model_b, options, correct, chosen, rejected, category and reference."
            )
            raise InputError(cause % {"name": quote(field)})
        for part in [own[at] for at in _find_files(file, sources)] if file else [shared]:
            part[field] = column
    return shared, own


def _find_files(file: str, sources: Sequence[Source]) -> list[int]:
    numbers, names = [str(at + 1) for at in range(len(sources))], [source.name for source in sources]
    for spellings in (numbers, names, [str(source.path) for source in sources]):
        if found := [at for at, spelling in enumerate(spellings) if spelling in (file, str(PurePath(file)))]:
            return found
    cause = _("The mapping names a file “%(name)s”, but the files are: %(files)s.")
    raise InputError(cause % {"name": quote(file), "files": list_columns(source.name for source in sources)})
