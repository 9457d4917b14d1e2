"""What the rest of Evalsite may ask about a kind."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from judging.errors import InputError
from judging.kinds.asking import Asking
from judging.kinds.scales import Scale
from judging.kinds.values import (
    CONFLICT,
    FAIL,
    FAILED,
    PASS,
    POOLED,
    TIE,
    UNSETTLED,
    UNSURE,
    WITHDRAWN,
    Kind,
    is_letter,
)

if TYPE_CHECKING:
    from judging.models import Batch

_T = TypeVar("_T")
Words = Any  # text that may be translated lazily
SAMPLE_COLUMNS: dict[str, type] = {"votes": list, "held_out": bool, "stratum": str, "weight": float, "unsure": bool}
SAMPLE_METHOD = _(
    "The judge saw each item in the orders of the strategy below. Items were grouped into strata by their first "
    "outcome, and drawn for people at random within each stratum, in an order that follows from the seed. Labels "
    "imported as a random sample count as drawn. A drawn label stands for as many items as its stratum has items "
    "per label."
)


class Button(NamedTuple):
    """A choice on the review page. `word` is what it posts, and what a sheet takes for the same choice."""

    word: str
    keys: tuple[str, ...]
    text: Words
    stacked_text: Words = ""  # for a narrow screen, where the answers stand one above the other
    primary: bool = True
    level: str = ""  # where the key is not the level itself


class KindSpec(Asking):
    """Ask `batch.spec` about items and files, and `criterion.spec` about verdicts, labels and figures.

    The defaults describe a kind with one rate that people's labels correct.
    """

    kind: Kind
    sizes: range  # how many answers an item has
    has_sides = False  # two answers compete: there are biases, a leaderboard and a preference set
    has_rate = True  # one rate or mean, which can be checked for drift
    lends = True  # its q1 and q0 can correct another batch
    ranks = False  # the outcome is an order of all the answers
    exact_match = False  # the right answer is known, so the model is marked and nobody labels
    scores: dict[str, float] = {}  # what a verdict or a label adds to the rate
    takes_rubric = True
    takes_scale = False  # a criterion may have one
    scale: Scale | None = None

    # Figures. Labels and outcomes are scored from 0 to 1, and reported in the units of `span`.
    figure = "rate"  # or "mean": which figures a report has, and how reviewers' agreement is measured
    span: tuple[float, float] = (0, 1)
    style = "percent"  # see calibration.display.formatting
    difference_style = "points"
    points = 100  # in one unit
    ticks = 4  # the steps of an axis over the whole span
    targets: tuple[float, ...] = (0.05, 0.03, 0.02, 0.01)  # the half-widths that are planned for
    uncounted: tuple[str, ...] = ()  # outcomes that stay out of the judge's own figure
    ordered: tuple[str, ...] = ()  # strata that may be merged with their neighbours

    # Files
    columns: dict[str, type]  # of an item, beside those that every item has
    value_type: type = str  # of an outcome and a gold label
    result_columns: dict[str, type] = {**SAMPLE_COLUMNS, "label_score": float, "judge_score": float, "predictors": list}
    call_columns: dict[str, type] = {"answer": str, "scores": list, "probability": float}

    # Pages
    hidden_tabs: tuple[str, ...] = ("leaderboard", "biases")
    question: Words  # put to reviewers when the criterion has none
    button_style = ""  # a class in the stylesheet
    places = "12345678"  # the positions in which answers are shown
    value_names = {
        TIE: _("tie"),
        PASS: _("pass"),
        FAIL: _("fail"),
        CONFLICT: _("conflict"),
        FAILED: _("no verdict"),
        UNSURE: _("cannot tell"),
        WITHDRAWN: _("withdrawn"),
        POOLED: _("any outcome"),
        UNSETTLED: _("conflict or no verdict"),
    }
    score_names: dict[float, Words] = {1: _("pass"), 0: _("fail")}
    # By what the figure rests on: "corrected", "borrowed" or "judged".
    headlines: dict[str, Words] = {}
    model_headlines: dict[str, Words] = {}
    overall_headlines: dict[str, Words] = {}  # for all the models together, ahead of their own
    no_result: Words = _("No ranking has come back yet.")  # for the model that is named
    models_caption: Words = ""
    noun: Words = _("rate")
    needs_labels: Words = _("corrected rate, q1 or q0")
    corrected_name: Words = _("Corrected rate")
    unadjusted_name: Words = _("Rogan-Gladen")
    unadjusted_help: Words = _(
        "From q1 and q0 alone, without the help of length, models, probabilities and other judges."
    )
    judged_help: Words = _("Uncorrected. A tie or a conflict counts as half.")
    pooling_note: Words = _(
        "With several models, q1, q0 and the overall rates take in all of them. Compare the models' own rates."
    )
    consistency_help: Words = _("The verdict holds when the item is asked again in another order.")
    alpha_name: Words = _("Krippendorff's alpha")
    in_points: Words = _("%(points)s points")
    in_one_point: Words = _("%(points)s point")
    width_goal: Words = _("The rate to ± so many points")
    goal_field: Words = _("Percent, or points")
    goal_error: Words = _("Give a bar between 0 and 100 percent, or a half-width between 0 and 50 points.")
    judge_role: Words = _("Judge")
    rate_name: Words = _("Judge's rate")
    rate_help: Words = _("What the judge says, uncorrected.")
    no_rate_note: Words = ""
    failures_note: Words = _("Items with no verdict: %(count)s. Each counts as half in the judge's rate.")
    conflicts_title: Words = _("Conflicts")
    positions_title: Words = _("Wins per position")
    results_help: Words = _(
        "A row per item, with its outcome, label, stratum and weight: all that it takes to recompute the estimate."
    )
    calls_help: Words = _(
        "Every call of the run, with the order shown, the verdict, the tokens and the judge's whole reply."
    )
    method: tuple[Words, ...] = (
        SAMPLE_METHOD,
        _(
            "A win or a pass counts 1, a tie 0.5 and a loss or a fail 0. The weighted mean of the labels equals the "
            "Rogan-Gladen correction of the judge's rate by the weighted q1 and q0. From 50 labels on, the corrected "
            "rate adjusts that by a regression on answer length, the models and all judges' verdicts. Its interval "
            "allows for the choice of prompts and for the choice of labels."
        ),
    )

    def write_cells(self, answers: list[Any], models: list[str], claim: str, correct: str) -> list[Any]:
        """An item's values for `columns`."""
        raise NotImplementedError

    def outcomes(self) -> list[str]:
        return [*self.verdicts(self.sizes[-1]), CONFLICT, FAILED]

    def score(self, value: str) -> float:
        """From 0 to 1. A conflict or a failure counts as half."""
        return self.scores.get(value, 0.5)

    def read_value(self, text: str, size: int) -> str | None:
        """A file's label, which names an answer by its letter in the upload, as it is stored."""
        return text if text in self.verdicts(size) else None

    def read_choice(self, text: str, size: int) -> str | None:
        """The position or verdict that a word on a page or a sheet stands for."""
        return self.read_choices(size).get(text)

    def describe_values(self, words: Sequence[str]) -> str:
        """For an error, what could have been said."""
        return ", ".join(words)

    def choose_gold(self, votes: Sequence[str]) -> str:
        """What more than half of the votes say, or else nothing. “Cannot tell” is a vote like any other."""
        return next((value for value, count in Counter(votes).items() if 2 * count > len(votes)), "")

    def write_ballot(self, gold: str, votes: Sequence[str], ruled: bool) -> str:
        """The labels whose mean an item counts as. Leaving disputed items out would bias the figures."""
        return gold or " ".join(sorted(vote for vote in votes if vote != UNSURE)) or UNSURE

    def backs(self, vote: str, outcome: str) -> float:
        """How far a vote agrees with an outcome, from 0 to 1."""
        return float(vote == outcome)

    def in_units(self, score: float) -> float:
        return self.span[0] + score * self.length

    @property
    def length(self) -> float:
        return self.span[1] - self.span[0]

    @property
    def middle(self) -> float:
        return self.in_units(0.5)

    def write_points(self, width: float, digits: int = 6) -> str:
        return self.name_points(f"{float(f'{self.points * width:.{digits}g}'):g}")

    def name_points(self, number: str) -> str:
        return str(self.in_one_point if number.lstrip("+−") == "1" else self.in_points) % {"points": number}

    def as_rate_and_mean(self, figure: _T) -> tuple[_T | None, _T | None]:
        """Programs get a rate and a mean under different keys, so that neither can be taken for the other."""
        return figure, None

    def choose_bar(self, min_rate: float | None, min_score: float | None) -> float | None:
        if min_score is not None:
            raise InputError(gettext("This criterion has no scale, so its bar is a minimum rate, such as 0.55."))
        if min_rate is not None and not 0 <= min_rate <= 1:
            raise InputError(gettext("The bar is a rate from 0 to 1, such as 0.55."))
        return min_rate

    def explain_goal_limits(self) -> tuple[str, str]:
        """For a bar, and for a half-width."""
        return (
            gettext("The bar is a rate between 0 and 1, such as 0.55."),
            gettext("The half-width is between 0 and 0.5, such as 0.05 for ±5 points."),
        )

    def write_outcomes(self, values: list[str], scores: list[float]) -> Sequence[Any]:
        """As a file has them."""
        return values

    def write_gold(self, gold: str) -> Any:
        return gold or None

    def name_outcome(self, value: str | None, score: float | None) -> str:
        return self.name_value(value)

    def name_score(self, score: float) -> str:
        """A verdict or a label by its score, which for a pair is the subject's."""
        return str(self.score_names.get(score, _("disputed")))

    def name_choice(self, value: str, size: int) -> str:
        """A label that names no answer, in the words of its button."""
        return next((str(each.text) for each in self.buttons(size) if each.word == value), gettext("Cannot tell"))

    def buttons(self, size: int) -> list[Button]:
        return []

    def read_choices(self, size: int) -> dict[str, str]:
        verdicts = self.verdicts(size)
        return {self.places[at] if is_letter(verdict) else verdict: verdict for at, verdict in enumerate(verdicts)}

    def sheet_columns(self, size: int) -> list[str]:
        return [f"option_{place}" for place in self.places[:size]]

    def spell_scale(self) -> str:
        """For a file that goes to reviewers."""
        return ""

    def sheet_words(self) -> list[str]:
        return [button.word for button in self.buttons(self.sizes[0])] + ["…"] * (len(self.sizes) > 1)

    def choose_stratum(self, outcome: str, models: list[str], batch: "Batch") -> str:
        return outcome

    def name_stratum(self, stratum: str, batch: "Batch") -> str:
        return str(self.value_names.get(stratum, stratum))

    def name_value(self, value: str | None) -> str:
        """A verdict, an outcome or a label, with an answer named by its letter in the file."""
        return str(self.value_names.get(value, value.upper())) if value else ""

    def name_subject(self, batch: "Batch") -> str:
        return batch.subject or batch.name
