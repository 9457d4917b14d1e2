"""A rubric as a TOML file. Reading what was written gives the same rubric."""

import tomllib
from pathlib import Path
from typing import IO

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _

from judging.answers.texts import clean_values
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote
from judging.rubrics.contents import Contents, read_contents, write_criterion

MEDIA_TYPE = "application/toml"
_MEGABYTES = 8  # holds the longest rubric with every character escaped
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\t": "\\t", "\n": "\n"}


def read_rubric(file: IO[bytes], name: str = "") -> Contents:
    """`name` takes the place of the file's own."""
    data = file.read(_MEGABYTES * limits.MB + 1)
    if len(data) > _MEGABYTES * limits.MB:
        raise InputError(_("A rubric's file may have up to %(limit)s MB.") % {"limit": _MEGABYTES})
    try:
        document = clean_values(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(_("A rubric's file must be UTF-8 text. Save it as UTF-8 and try again.")) from None
    except (ValueError, RecursionError) as error:
        cause = _(
            'The file is not valid TOML: %(cause)s. Each line is a key and text in quotes, such as scale = "1-5".'
        )
        raise InputError(cause % {"cause": quote(error, 200)}) from None
    return read_contents(document | ({"name": name} if name else {}))


def open_rubric(path: Path, name: str = "") -> Contents:
    try:
        with path.open("rb") as file:
            return read_rubric(file, name)
    except OSError as error:
        cause = _("“%(name)s” cannot be read (%(cause)s).")
        raise InputError(cause % {"name": quote(path, 200), "cause": error.strerror}) from None


def write_rubric(rubric: Contents) -> bytes:
    lines = [f"name = {_write_text(rubric.name)}"]
    if rubric.description:
        lines.append(f"description = {_write_text(rubric.description)}")
    for table in map(write_criterion, rubric.criteria):
        levels = {f"levels.{level}": said for level, said in table.pop("levels", {}).items()}
        lines += ["", "[[criteria]]", *(f"{key} = {_write_text(text)}" for key, text in (table | levels).items())]
    return "\n".join([*lines, ""]).encode()


def _write_text(text: str) -> str:
    """What a terminal would act on is escaped too, though TOML does not ask for that."""
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _escape(char)) for char in text)
    return f'"""\n{escaped}"""' if "\n" in text else f'"{escaped}"'


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def send_rubric(rubric: Contents) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(rubric.name, allow_unicode=True) or 'rubric'}.toml")
    headers = {"Content-Disposition": str(disposition), "Cache-Control": "private, no-store"}
    return HttpResponse(write_rubric(rubric), content_type=f"{MEDIA_TYPE}; charset=utf-8", headers=headers)
