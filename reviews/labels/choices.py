"""What a person may say about an item, and how what they say of the shown sides becomes a label."""

import random
from collections.abc import Callable

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds import KindSpec
from judging.kinds.orders import name_answer
from judging.kinds.values import LETTERS, UNSURE, is_letter

MAX_NOTE = 2_000


def shuffle_order(size: int) -> str:
    return "".join(random.SystemRandom().sample(LETTERS[:size], size))


def read_label(spec: KindSpec, size: int, text: str) -> str:
    """Read a label that names an answer by its letter in the upload."""
    return _look_up(spec, text, lambda word: spec.read_value(word, size), spec.verdicts(size))


def read_choice(spec: KindSpec, order: str, text: str) -> str:
    """Read a choice among answers shown in this order. Letters are refused: they could mean a side or an answer."""
    size = len(order)
    return name_answer(
        order, _look_up(spec, text, lambda word: spec.read_choice(word, size), [*spec.read_choices(size)])
    )


def _look_up(spec: KindSpec, text: str, read: Callable[[str], str | None], words: list[str]) -> str:
    word = text.strip().lower()
    if word in (UNSURE, "cannot tell"):
        return UNSURE
    if value := read(word):
        return value
    known = f"{spec.describe_values(words)}, {UNSURE}"
    if not word:
        raise InputError(_("The label is empty. It must be one of: %(known)s.") % {"known": known})
    raise InputError(_("The label “%(label)s” is not one of: %(known)s.") % {"label": quote(text), "known": known})


def check_note(note: str) -> None:
    if len(note) > MAX_NOTE:
        raise InputError(_("A note may have up to %(limit)s characters.") % {"limit": f"{MAX_NOTE:,}"})


def describe_choice(spec: KindSpec, value: str, order: str) -> str:
    """Put a label into the words of a page that shows the answers in this order, or with none into a file's."""
    if is_letter(value) and not order:
        return _("Answer %(number)s") % {"number": value.upper()}
    if is_letter(value):
        return _("Answer %(number)s") % {"number": order.index(value) + 1}
    return spec.name_choice(value, len(order) or spec.sizes[0])
