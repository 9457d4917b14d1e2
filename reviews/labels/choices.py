"""What a person may say about an item, and how what they say of the shown sides becomes a label."""

import random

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
    return _look_up(text, {value: value for value in spec.verdicts(size)})


def read_choice(spec: KindSpec, order: str, text: str) -> str:
    """Read a choice among answers shown in this order. Letters are refused: they could mean a side or an answer."""
    return name_answer(order, _look_up(text, spec.read_choices(len(order))))


def _look_up(text: str, known: dict[str, str]) -> str:
    word, known = text.strip().lower(), known | {UNSURE: UNSURE}
    if word == "cannot tell":
        return UNSURE
    if not word:
        raise InputError(_("The label is empty. It must be one of: %(known)s.") % {"known": ", ".join(known)})
    if word not in known:
        raise InputError(
            _("The label “%(label)s” is not one of: %(known)s.") % {"label": quote(text), "known": ", ".join(known)}
        )
    return known[word]


def check_note(note: str) -> None:
    if len(note) > MAX_NOTE:
        raise InputError(_("A note may have up to %(limit)s characters.") % {"limit": f"{MAX_NOTE:,}"})


def describe_choice(spec: KindSpec, value: str, order: str) -> str:
    """Put a label into the words of a page that shows the answers in this order, or with none into a file's."""
    if is_letter(value) and not order:
        return _("Answer %(number)s") % {"number": value.upper()}
    if is_letter(value):
        return _("Answer %(number)s") % {"number": order.index(value) + 1}
    return next(
        (str(button.text) for button in spec.buttons(len(order) or spec.sizes[0]) if button.word == value),
        _("Cannot tell"),
    )
