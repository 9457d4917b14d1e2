"""One answer, which gets a score on its criterion's scale."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING, TypeVar

from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from judging.errors import InputError
from judging.kinds.scales import Scale, write_score
from judging.kinds.score_asking import ScoreAsking, are_far_apart, gather_scores
from judging.kinds.single import SingleSpec
from judging.kinds.spec import SAMPLE_METHOD, Button, KindSpec
from judging.kinds.values import FAILED, UNSURE

if TYPE_CHECKING:
    from judging.models import Batch


_T = TypeVar("_T")
_TARGETS = (0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.03, 0.02, 0.01)


class ScoreSpec(ScoreAsking, SingleSpec):
    """Verdicts and labels are numbers on the scale. An outcome is the nearest level, and its score is exact."""

    scale: Scale
    figure, style, points, uncounted, value_type = "mean", "plain", 1, (FAILED,), float
    lends = False
    difference_style, button_style = "signed", "levels"
    question = _("How good is this answer?")
    headlines = {
        "corrected": _(
            "%(subject)s scores %(rate)s out of %(top)s by people's standard. The judge alone says %(judged)s."
        ),
        "judged": _(
            "The judge alone says that %(subject)s scores %(judged)s out of %(top)s. People have not confirmed it yet."
        ),
    }
    overall_headlines = {
        "corrected": _(
            "The answers score %(rate)s out of %(top)s by people's standard. The judge alone says %(judged)s."
        ),
        "judged": _(
            "The judge alone says that the answers score %(judged)s out of %(top)s. People have not confirmed it yet."
        ),
    }
    model_headlines = {
        "corrected": _("%(model)s scores highest, with %(rate)s."),
        "judged": _("By the judge alone, %(model)s scores highest, with %(judged)s."),
    }
    no_result = ""
    models_caption = _("Each model's mean score")
    noun = _("mean score")
    needs_labels = _("corrected mean")
    corrected_name = _("Corrected mean")
    rate_name = _("Judge's mean")
    unadjusted_name = _("By strata alone")
    unadjusted_help = _(
        "From the judge's levels alone, without the help of exact scores, length, models and other judges."
    )
    judged_help = _("Uncorrected. An item with no score is left out.")
    pooling_note = ""
    consistency_help = _("The scores that one item gets are within half the scale of each other.")
    failures_note = _(
        "Items with no score from the judge: %(count)s. They are left out of its mean, and not of people's."
    )
    alpha_name = _("Krippendorff's alpha, ordinal")
    in_points = pgettext_lazy("on a scale", "%(points)s points")
    in_one_point = pgettext_lazy("on a scale", "%(points)s point")
    width_goal = _("The mean score to ± so many points")
    goal_field = _("Score, or points")
    goal_error = _("Give a bar within the scale, or a half-width of less than half the scale.")
    method = (
        SAMPLE_METHOD,
        _(
            "The strata are the levels nearest to the judge's scores, with thin neighbours merged. An item's label is "
            "a ruling, or else the mean of its votes, and the corrected mean is the weighted mean of the labels. From "
            "50 labels on, it is adjusted by a regression on all judges' exact scores, answer length and the models. "
            "Its interval allows for the choice of prompts and for the choice of labels."
        ),
    )

    def __init__(self, scale: Scale) -> None:
        self.scale, self.span = scale, (scale.low, scale.high)
        self.scores = {str(level): scale.share_of(level) for level in scale.levels}
        self.ordered = tuple(self.scores)
        self.ticks = scale.length
        self.targets = tuple(width for width in _TARGETS if width <= 0.06 * scale.length)[:4]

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
        if not (scores := gather_scores(votes)):
            return super().choose_gold(votes)
        return "" if are_far_apart(scores, self.length) else write_score(fmean(scores))

    def write_ballot(self, gold: str, votes: Sequence[str], ruled: bool) -> str:
        return super().write_ballot(gold if ruled or gold == UNSURE else "", votes, ruled)

    def backs(self, vote: str, outcome: str) -> float:
        """A score between two levels is shared between them."""
        return max(0.0, 1 - abs(float(vote) - float(outcome))) if outcome[:1].isdigit() else 0.0

    def as_rate_and_mean(self, figure: _T) -> tuple[_T | None, _T | None]:
        return None, figure

    def choose_bar(self, min_rate: float | None, min_score: float | None) -> float | None:
        if min_rate is not None or (min_score is not None and not self.scale.low <= min_score <= self.scale.high):
            cause = gettext("This criterion has a scale, so its bar is a minimum score from %(low)s to %(high)s.")
            raise InputError(cause % vars(self.scale))
        return min_score

    def explain_goal_limits(self) -> tuple[str, str]:
        return (
            gettext("The bar is a score between %(low)s and %(high)s.") % vars(self.scale),
            gettext("The half-width is in points of the scale, between 0 and %(most)s.")
            % {"most": f"{self.length / 2:g}"},
        )

    def write_outcomes(self, values: list[str], scores: list[float]) -> Sequence[float | None]:
        exact = (round(self.in_units(score), 4) for score in scores)
        return [None if value == FAILED else score for value, score in zip(values, exact, strict=True)]

    def write_gold(self, gold: str) -> float | None:
        return float(gold) if gold[:1].isdigit() else None

    def name_outcome(self, value: str | None, score: float | None) -> str:
        return self.name_value(value if value in (None, FAILED) else write_score(self.in_units(score or 0)))

    def name_value(self, value: str | None) -> str:
        return f"{round(float(value), 2):g}" if value and value[:1].isdigit() else super().name_value(value)

    def name_score(self, score: float) -> str:
        return f"{round(self.in_units(score), 2):g}"

    def name_choice(self, value: str, size: int) -> str:
        if value not in self.scores:
            return self.name_value(value) if value[:1].isdigit() else super().name_choice(value, size)
        return f"{value} · {dict(self.scale.words).get(int(value), '')}".removesuffix(" · ")

    def name_stratum(self, stratum: str, batch: "Batch") -> str:
        return super().name_stratum(stratum, batch).replace("-", "–")

    def spell_scale(self) -> str:
        # “1-5” would be a date to a spreadsheet.
        return "\n".join(
            [f"{self.scale.low} to {self.scale.high}", *(f"{level}: {said}" for level, said in self.scale.words)]
        )

    def sheet_words(self) -> list[str]:
        return list(self.scores)

    def buttons(self, size: int) -> list[Button]:
        """Ten follows nine on the keyboard, unless the scale has a 0 of its own."""
        words = {str(level): said for level, said in self.scale.words}
        buttons = [Button(level, (level,), words.get(level, ""), primary=False) for level in self.scores]
        if self.scale.high == 10:
            buttons[-1] = buttons[-1]._replace(keys=("0", "T") if self.scale.low else ("T",), level="10")
        return buttons


@lru_cache(maxsize=256)
def find_spec(spec: KindSpec, scale: Scale | None) -> KindSpec:
    """That of a criterion with this scale, in a batch with that spec."""
    return ScoreSpec(scale) if scale else spec
