"""The words in which kinds, verdicts, outcomes and labels are stored."""

from string import ascii_lowercase

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Kind(TextChoices):
    PAIR = "pair", _("Pairs")
    SINGLE = "single", _("Single answers")
    RANKING = "ranking", _("Rankings")
    CHOICE = "choice", _("Multiple choice")


# An answer is named by its place in the upload: "a" is the first, whatever order it is shown in.
LETTERS = ascii_lowercase
RANKED_LETTERS = LETTERS[:8]  # only a multiple-choice question may have more
TIE, PASS, FAIL = "tie", "pass", "fail"
CONFLICT, FAILED = "conflict", "failed"  # outcomes only
UNALTERED = "skipped"  # the outcome of an item that a probe cannot change
UNSURE, WITHDRAWN = "unsure", "withdrawn"  # labels only
EQUAL = "equal"  # the stratum of pairs whose answers read the same
UNSETTLED = "unsettled"  # the stratum of a period's conflicts and failures, which are audited like the rest
POOLED = "pooled"  # the one stratum of a run whose outcomes may have been fitted to the sample


def is_letter(value: str) -> bool:
    """Whether the value names an answer, and so depends on the order in which the answers were shown."""
    return len(value) == 1 and value in LETTERS
