"""The kinds of batch, and the words in which verdicts, outcomes and labels are stored."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Kind(TextChoices):
    PAIR = "pair", _("Pairs")
    SINGLE = "single", _("Pass or fail")
    RANKING = "ranking", _("Rankings")
    CHOICE = "choice", _("Multiple choice")


# An answer is named by its place in the upload: "a" is the first, whatever order it is shown in.
LETTERS = "abcdefgh"
TIE = "tie"
PASS = "pass"
FAIL = "fail"

# Outcomes only.
CONFLICT = "conflict"
FAILED = "failed"

# What a verdict, outcome or label adds to side A's rate or to the pass rate.
SCORES = {"a": 1.0, "b": 0.0, TIE: 0.5, PASS: 1.0, FAIL: 0.0, CONFLICT: 0.5, FAILED: 0.5}
