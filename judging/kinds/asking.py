"""The part of a kind that concerns the judge: what it is asked, and how its verdicts are read."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from judging.kinds.score_prompts import asks_for_score
from judging.kinds.values import LETTERS, is_letter

ERROR = "error"  # a failed call, in a file of verdicts
_NUMBER = re.compile(r"[0-9][0-9.,/ ]*")


class Asking:
    """Prompts follow the judge's language and not the reader's, so they are not in the catalogues."""

    task: dict[str, str]
    verdict_format: dict[str, str]
    verdict_shape = '"..."'  # in the prompt's outline of a reply
    rules = "{task}\n\n{rules}\n{position_rule}\n\n{fence_rule}"
    placeholders: frozenset[str] = frozenset()  # for a user's own prompt, beside those that fit every kind
    fixed_parameters: dict[str, bool] = {"letter_only": False}  # these override the judge's own
    notation = "words"  # how a reply states its verdict: a key of QUESTIONS
    pooling = "majority"  # how rounds and panels conclude: a key of POOLINGS

    def verdicts(self, size: int) -> list[str]:
        """What a judge or a reviewer may say about an item with this many answers."""
        return list(LETTERS[:size])

    def write_verdict_format(self, language: str, size: int) -> str:
        return self.verdict_format[language].format(", ".join(LETTERS[:size].upper()))

    def write_verdict_schema(self, size: int) -> dict[str, Any]:
        return {"type": "string", "enum": [each.upper() if is_letter(each) else each for each in self.verdicts(size)]}

    def write_scale(self, language: str) -> str:
        """For the judge, what reviewers read on their buttons."""
        return ""

    def has_own_format(self, template: str) -> bool:
        """Say whether a user's prompt asks for a verdict such as [[A]], and so must not be held to JSON."""
        return "[[" in template

    def doubt_prompt(self, template: str) -> str:
        """Say why a user's prompt seems to be written for another criterion, if it does."""
        if self.has_own_format(template) and asks_for_score(template):
            return _("Its prompt seems to ask for a score, but this criterion has no scale.")
        return ""

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return LETTERS[merits.index(max(merits))].upper()

    def outcome_of(self, verdict: str) -> str:
        """The outcome's value for an item whose calls come to this."""
        return verdict

    def spell_verdict(self, position: str) -> str:
        """As a file of verdicts has it."""
        return position.upper() if is_letter(position) else position

    def read_verdict(self, spelled: str, size: int) -> str | None:
        """The reverse of `spell_verdict`."""
        return next((verdict for verdict in self.verdicts(size) if self.spell_verdict(verdict) == spelled), None)

    def explain_verdict(self, spelled: str, size: int) -> str:
        """Say why a file cannot have this verdict."""
        known = ", ".join([*map(self.spell_verdict, self.verdicts(size)), ERROR])
        if size == 1 and _NUMBER.fullmatch(spelled):
            return _(
                "The verdict is a number, but the criterion has no scale and takes only: %(known)s. To import scores, "
                "add a criterion with a scale, in the batch's settings or with “evalsite addcriterion --scale”."
            ) % {"known": known}
        return _("The verdict “%(verdict)s” is not one of: %(known)s.") % {"verdict": spelled, "known": known}

    def merge_verdicts(self, verdicts: Sequence[str]) -> str | None:
        """One verdict for a file's several, such as one for each turn. None if they cannot be merged."""
        return None
