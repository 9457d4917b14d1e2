"""Two answers to one prompt, of which one wins."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

from judging.kinds.spec import Button, KindSpec
from judging.kinds.values import EQUAL, TIE, Kind

if TYPE_CHECKING:
    from judging.models import Batch

OTHER_SIDE = {"a": "b", "b": "a"}


class PairSpec(KindSpec):
    kind, sizes, has_sides = Kind.PAIR, range(2, 3), True
    columns = {"answer_a": object, "answer_b": object, "model_a": str, "model_b": str, "claim": str}
    task = {
        "en": "You are an impartial judge. Decide which of two answers to a prompt better meets the criterion.",
        "zh": "你是一位公正的评审。请判断同一问题的两个回答中，哪一个更符合评判标准。",
    }
    verdict_format = {
        "en": "`verdict` is A or B for the better answer, or tie if neither is better.",
        "zh": "`verdict` 填更好的回答 A 或 B；不分高下则填 tie。",
    }
    placeholders = frozenset({"answer_a", "answer_b"})
    scores = {"a": 1.0, TIE: 0.5, "b": 0.0}
    score_names = {1: _("win"), 0.5: _("tie or conflict"), 0: _("loss")}
    hidden_tabs = ()
    question = _("Which answer is better?")
    headlines = {
        "corrected": _("%(subject)s wins %(rate)s by people's standard. The judge alone says %(judged)s."),
        "borrowed": _("%(subject)s wins %(rate)s by a borrowed calibration. The judge alone says %(judged)s."),
        "judged": _("The judge alone says that %(subject)s wins %(judged)s. People have not confirmed it yet."),
    }
    model_headlines = {
        "corrected": _("%(model)s wins most often: %(rate)s by people's standard. The judge alone says %(judged)s."),
        "judged": _(
            "The judge alone says that %(model)s wins most often: %(judged)s. People have not confirmed it yet."
        ),
    }
    pooling_note = _(
        "With several models, q1, q0 and the overall rates are side A's. Compare the models' own win rates."
    )
    models_caption = _("How often each model wins the pairs that it is in")

    def write_cells(self, answers: list[Any], models: list[str], claim: str, correct: str) -> list[Any]:
        return [*answers, *(models or ["", ""]), claim]

    def verdicts(self, size: int) -> list[str]:
        return ["a", "b", TIE]

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return TIE if abs(merits[0] - merits[1]) <= tie_margin else super().simulate_verdict(merits, tie_margin)

    def spell_verdict(self, position: str) -> str:
        return {"a": "first", "b": "second"}.get(position, position)

    def buttons(self, size: int) -> list[Button]:
        return [
            Button("left", ("1", "ArrowLeft"), _("Left is better"), _("First is better")),
            Button("right", ("2", "ArrowRight"), _("Right is better"), _("Second is better")),
            Button(TIE, ("T",), _("Tie"), primary=False),
        ]

    def read_choices(self, size: int) -> dict[str, str]:
        return {"left": "a", "right": "b"} | super().read_choices(size)

    def sheet_columns(self, size: int) -> list[str]:
        return ["left", "right"]

    def choose_stratum(self, outcome: str, models: list[str], batch: "Batch") -> str:
        """Stratum "a" holds the subject's wins, whichever side the subject is on."""
        return OTHER_SIDE.get(outcome, outcome) if batch.subject and models[1:] == [batch.subject] else outcome

    def name_stratum(self, stratum: str, batch: "Batch") -> str:
        if stratum == EQUAL:
            return str(_("equal answers"))
        if stratum not in OTHER_SIDE:
            return super().name_stratum(stratum, batch)
        other = next((name for name in batch.model_names if name != batch.subject), "") if batch.subject else ""
        return _("%(model)s wins") % {"model": self.name_subject(batch) if stratum == "a" else other or _("Side B")}

    def name_subject(self, batch: "Batch") -> str:
        return batch.subject or str(_("Side A"))
