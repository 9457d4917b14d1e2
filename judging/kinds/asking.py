"""The part of a kind that concerns the judge: what it is asked, and how its verdicts are read."""

from collections.abc import Sequence

from judging.kinds.values import LETTERS, is_letter


class Asking:
    """Prompts follow the judge's language and not the reader's, so they are not in the catalogues."""

    task: dict[str, str]
    verdict_format: dict[str, str]
    rules = "{task}\n\n{rules}\n{position_rule}\n\n{fence_rule}"
    placeholders: frozenset[str] = frozenset()  # for a user's own prompt, beside those that fit every kind
    fixed_parameters: dict[str, bool] = {"letter_only": False}  # these override the judge's own

    def verdicts(self, size: int) -> list[str]:
        """What a judge or a reviewer may say about an item with this many answers."""
        return list(LETTERS[:size])

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return LETTERS[merits.index(max(merits))].upper()

    def spell_verdict(self, position: str) -> str:
        """As a file of verdicts has it."""
        return position.upper() if is_letter(position) else position
