"""One answer, which gets a score on its criterion's scale."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from judging.kinds.scales import Scale, write_score
from judging.kinds.score_asking import ScoreAsking
from judging.kinds.single import SingleSpec
from judging.kinds.spec import Button, KindSpec
from judging.kinds.values import FAILED, UNSURE


class ScoreSpec(ScoreAsking, SingleSpec):
    """Verdicts and labels are numbers on the scale. An outcome is the nearest level, and its score is exact."""

    scale: Scale
    question = _("How good is this answer?")

    def __init__(self, scale: Scale) -> None:
        self.scale, self.span = scale, (scale.low, scale.high)
        self.scores = {str(level): scale.share_of(level) for level in scale.levels}

    def outcomes(self) -> list[str]:
        return [*self.scores, FAILED]

    def score(self, value: str) -> float:
        return self.scale.share_of(float(value)) if value[:1].isdigit() else 0.5

    def read_value(self, text: str, size: int) -> str | None:
        return self.scale.read_score(text)

    def read_choice(self, text: str, size: int) -> str | None:
        return self.scale.read_score(text)

    def describe_values(self, words: Sequence[str]) -> str:
        return gettext("a number from %(low)s to %(high)s") % vars(self.scale)

    def choose_gold(self, votes: Sequence[str]) -> str:
        """The mean, if most of the votes are scores and none are over half the scale apart."""
        scores = [float(vote) for vote in votes if vote != UNSURE]
        if 2 * len(scores) <= len(votes):
            return super().choose_gold(votes) if len(scores) < len(votes) else ""
        return write_score(fmean(scores)) if round(2 * (max(scores) - min(scores)), 6) <= self.scale.length else ""

    def write_ballot(self, gold: str, votes: Sequence[str], ruled: bool) -> str:
        return super().write_ballot(gold if ruled or gold == UNSURE else "", votes, ruled)

    def backs(self, vote: str, outcome: str) -> float:
        """A score between two levels is shared between them."""
        return max(0.0, 1 - abs(float(vote) - float(outcome))) if outcome[:1].isdigit() else 0.0

    def buttons(self, size: int) -> list[Button]:
        words = dict(self.scale.words)
        return [
            Button(str(level), self._keys(level), words.get(level, ""), primary=False) for level in self.scale.levels
        ]

    def _keys(self, level: int) -> tuple[str, ...]:
        """Ten follows nine on the keyboard, unless the scale has a 0 of its own."""
        if level < 10:
            return (str(level),)
        return ("0", "T") if self.scale.low else ("T",)


@lru_cache(maxsize=256)
def find_spec(spec: KindSpec, scale: Scale | None) -> KindSpec:
    """That of a criterion with this scale, in a batch with that spec."""
    return ScoreSpec(scale) if scale else spec
