"""What a person may say about an item, and how what they say of the shown sides becomes a label."""

import random

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds import FAIL, LETTERS, PASS, TIE, Kind
from judging.kinds.orders import name_answer
from reviews.models import UNSURE

MAX_NOTE = 2_000
_OTHER_VALUES: dict[str, list[str]] = {
    Kind.PAIR: [TIE, UNSURE],
    Kind.SINGLE: [PASS, FAIL, UNSURE],
    Kind.RANKING: [UNSURE],
}


def shuffle_order(size: int) -> str:
    return "".join(random.SystemRandom().sample(LETTERS[:size], size))


def read_label(kind: str, size: int, text: str) -> str:
    """Read a label that names an answer by its letter in the upload."""
    letters = "" if kind == Kind.SINGLE else LETTERS[:size]
    return _look_up(text, {value: value for value in [*letters, *_OTHER_VALUES[kind]]})


def read_choice(kind: str, order: str, text: str) -> str:
    """Read a choice among answers shown in this order. Letters are refused: they could mean a side or an answer."""
    places = {"left": "a", "right": "b"} if kind == Kind.PAIR else {}
    if kind != Kind.SINGLE:
        places |= {str(number): letter for number, letter in enumerate(LETTERS[: len(order)], 1)}
    return name_answer(order, _look_up(text, places | {value: value for value in _OTHER_VALUES[kind]}))


def _look_up(text: str, known: dict[str, str]) -> str:
    word = text.strip().lower()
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


def describe_choice(value: str, order: str) -> str:
    """Put a label into the words of a page that shows the answers in this order."""
    if len(value) == 1:
        return _("Answer %(number)s") % {"number": order.index(value) + 1}
    return {TIE: _("Tie"), PASS: _("Pass"), FAIL: _("Fail"), UNSURE: _("Cannot tell")}[value]
