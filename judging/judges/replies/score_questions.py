"""Reading a reply against a scale. A score that is off the scale is no verdict, and is never moved onto it."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from judging.judges.replies.logprobs import read_level_probabilities
from judging.judges.replies.score_patterns import ScoreForm, find_planted_scores, find_score_marks, name_score
from judging.judges.replies.verdict_patterns import Mark, Phrasing, lead_in
from judging.judges.replies.verdicts import Question, UnreadableError
from judging.kinds.scales import Scale, write_score

_LABELLED = re.compile(r":[ *]{0,4}\[\[[ *]*$")
_FINAL = re.compile(r"\b(?:final|overall)\b|最终|综合|总", re.IGNORECASE)


class ScoreQuestion(Question):
    """`verdicts` are the scale's levels."""

    __slots__ = ()
    fields = ("verdict", "score", "rating")
    field_form, bracket_form = ScoreForm.FIELD, ScoreForm.BRACKETS
    declares = re.compile(
        r"(?:verdict|score|rating|评分|分数|得分)\W{0,4}(?:is\b|[是为:])[^\[]{0,40}\[\[[ *]*$", re.IGNORECASE
    )

    @property
    def scale(self) -> Scale:
        return Scale(int(self.verdicts[0]), int(self.verdicts[-1]))

    def match(self, word: object) -> str | None:
        """A number that is off the scale is given back as it is, since it still rivals another score in the reply."""
        if isinstance(word, bool) or not isinstance(word, str | int | float):
            return None
        said = name_score(str(word)).replace(f"/{self.scale.low}-", "/")
        # In a reply, “3,4” may as well be two scores.
        score = None if "," in said else self.scale.read_score(said)
        return score or (f"?{said}" if any(map(str.isdigit, said)) else None)

    def match_whole(self, text: str) -> str | None:
        verdict = self.match(text) if len(text) < 200 else None
        return verdict if verdict and re.fullmatch(r"\??[-−0-9./]+", verdict) else None

    def read_word(self, form: Phrasing, word: str) -> str | None:
        return self.match(word)

    def find_marks(self, text: str) -> list[Mark]:
        return find_score_marks(text)

    def find_plants(self, form: Phrasing) -> set[str | None]:
        return set(map(self.match, find_planted_scores(form, self.material)))

    def concludes(self, text: str, last: Mark, rivals: Sequence[Mark]) -> bool:
        """Of “Accuracy: [[8]]” and “Style: [[6]]”, or of “[[3]] to [[4]]”, the last is not the score."""
        before = lead_in(text, last.start)
        is_listed = any(_LABELLED.search(lead_in(text, rival.start)) for rival in rivals)
        is_declared = self.declares.search(before) or "]]" not in before
        return super().concludes(text, last, rivals) and bool(is_declared and (not is_listed or _FINAL.search(before)))

    def check(self, verdict: str) -> None:
        if verdict.startswith("?"):
            raise UnreadableError(self.explain_unknown())

    def explain_unknown(self) -> str:
        return _("The reply's score is not a single number on the scale from %(low)s to %(high)s.") % vars(self.scale)

    def weigh(self, verdict: str, tokens: Sequence[Any]) -> tuple[str, dict[str, float] | None]:
        chances = read_level_probabilities(tokens, verdict, self.verdicts)
        if not chances:
            return verdict, None
        return write_score(
            sum(int(level) * chance for level, chance in chances.items()) / sum(chances.values())
        ), chances
