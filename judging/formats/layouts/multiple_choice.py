"""A multiple-choice question's options, and which of them is right."""

import re
import unicodedata

from django.utils.translation import gettext as _

from judging.answers.texts import Text
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.readers.cells import is_blank, read_list, read_string, unpack
from judging.formats.readers.messages import read_text
from judging.kinds.values import LETTERS

KEY_FIELDS = ("correct_index", "correct_number", "correct_text", "correct")

_MARK = re.compile(r"\(?(\w)[.):、]?")
_NUMBER = re.compile(r"(\d{1,2})(?:\.0)?")
# “A. Red” or “(A)Red”, but not “A.D. 100”.
_LETTERED = re.compile(r"\s*[(（\[]?([A-Za-z])(?:[)）\]:：、]|[.．](?![A-Za-z]\.))\s*(\S.*)", re.DOTALL)


class NoAnswerError(InputError):
    """The question is sound but cannot be scored, so it is skipped."""


def read_question(fields: dict[str, object], *, flat: bool) -> tuple[list[Text], str]:
    """Return the options and the right one's letter. If every option opens with its letter, those are taken off."""
    options, marks = _read_options(fields, flat=flat)
    found = [match for option in options if isinstance(option, str) and (match := _LETTERED.fullmatch(option))]
    letters, bare = [match[1].lower() for match in found], options
    if sorted(letters) == list(LETTERS[: len(options)]):
        bare = [match[2] for match in found]
        marks = letters if marks == list(LETTERS) else marks
    return bare, _find_correct(fields, [options, bare], marks)


def _read_options(fields: dict[str, object], *, flat: bool) -> tuple[list[Text], list[str]]:
    """Return the options, and the marks that the file gives them."""
    if "options" not in fields:
        cells = [fields.get(f"option_{letter}") for letter in [*LETTERS, len(LETTERS) + 1]]
        while cells and is_blank(cells[-1]):
            cells.pop()
        return [read_text(cell, flat=flat) for cell in cells], list(LETTERS)
    value = unpack(fields["options"])
    if isinstance(value, dict):
        if isinstance(value.get("text"), list) and isinstance(value.get("label"), list):  # ARC
            return list(map(read_text, value["text"])), list(map(_read_mark, value["label"]))
        return list(map(read_text, value.values())), list(map(_read_mark, value))
    listed = read_list(value, "options")
    objects = [option for option in listed if isinstance(option, dict) and "text" in option]
    if len(objects) < len(listed):
        return list(map(read_text, listed)), list(LETTERS)
    marks = [_read_mark(option.get("letter", option.get("label"))) for option in objects]
    return [read_text(option["text"]) for option in objects], marks if all(marks) else list(LETTERS)


def _read_mark(value: object) -> str:
    text = unicodedata.normalize("NFKC", read_string(value)[:20]).strip().lower()
    return match[1] if (match := _MARK.fullmatch(text)) else ""


def _find_correct(fields: dict[str, object], spellings: list[list[Text]], marks: list[str]) -> str:
    """Return the letter of the right option's place. `spellings` are the options with their letters and without."""
    size = len(spellings[0])
    if size > len(LETTERS):
        raise InputError(_("A question may have up to %(limit)s options.") % {"limit": len(LETTERS)})
    field = next((field for field in KEY_FIELDS if field in fields), "correct")
    key = read_string(fields.get(field)).strip()
    if not key or read_string(fields.get("has_answer")).lower() == "false":
        raise NoAnswerError(_("The question has no right answer."))
    number = int(match[1]) if (match := _NUMBER.fullmatch(key)) else None
    by_mark = [at for at, mark in enumerate(marks[:size]) if mark and mark == _read_mark(key)]
    by_text = [at for at in range(size) if any(str(options[at]).strip() == key for options in spellings)]
    if (field, number) == ("correct_index", size):
        raise InputError(
            _("A right answer equals the number of options, so they count from 1. Map the column to correct_number.")
        )
    if (field, number) == ("correct_number", 0):
        raise InputError(_("A right answer is 0, so they count from 0. Map the column to correct_index."))
    if field in ("correct_index", "correct_number"):
        places = [] if number is None else [number - (field == "correct_number")]
    elif field == "correct_text":
        places = by_text
    elif by_mark or number is None or number > size:
        places = by_mark or by_text
    else:
        raise InputError(
            _(
                "The right answer is a number, which could count from 0, count from 1 or be an option's text. "
                "Say which: map its column to correct_index (from 0), correct_number (from 1) or correct_text."
            )
        )
    if len(places) != 1 or not 0 <= places[0] < size:
        raise NoAnswerError(_("The right answer, “%(value)s”, is not one of the options.") % {"value": quote(key)})
    return LETTERS[places[0]]
