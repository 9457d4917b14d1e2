"""One answer, which passes or fails."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from judging.kinds.spec import Button, KindSpec
from judging.kinds.values import FAIL, PASS, Kind


class SingleSpec(KindSpec):
    kind, sizes, takes_scale = Kind.SINGLE, range(1, 2), True
    columns = {"answer": object, "model": str}
    task = {
        "en": "You are an impartial judge. Decide whether an answer to a prompt meets the criterion.",
        "zh": "你是一位公正的评审。请判断这个回答是否达到评判标准。",
    }
    verdict_format = {
        "en": "`verdict` is pass if the answer meets the criterion, and fail if it does not.",
        "zh": "回答达到标准时 `verdict` 填 pass，否则填 fail。",
    }
    rules = "{task}\n\n{rules}\n\n{fence_rule}"
    placeholders = frozenset({"answer"})
    scores = {PASS: 1.0, FAIL: 0.0}
    hidden_tabs = ("leaderboard",)
    question = _("Does this answer pass?")
    headlines = {
        "corrected": _("%(subject)s passes %(rate)s by people's standard. The judge alone says %(judged)s."),
        "borrowed": _("%(subject)s passes %(rate)s by a borrowed calibration. The judge alone says %(judged)s."),
        "judged": _("The judge alone says that %(subject)s passes %(judged)s. People have not confirmed it yet."),
    }
    model_headlines = {
        "corrected": _("%(model)s passes most often: %(rate)s by people's standard. The judge alone says %(judged)s."),
        "judged": _(
            "The judge alone says that %(model)s passes most often: %(judged)s. People have not confirmed it yet."
        ),
    }
    models_caption = _("How often each model's answers pass")

    def write_cells(self, answers: list[Any], models: list[str], claim: str, correct: str) -> list[Any]:
        return [*answers, *(models or [""])]

    def verdicts(self, size: int) -> list[str]:
        return list(self.scores)

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return PASS if merits[0] > 0 else FAIL

    def buttons(self, size: int) -> list[Button]:
        return [Button(PASS, ("P",), _("Pass")), Button(FAIL, ("F",), _("Fail"))]

    def sheet_columns(self, size: int) -> list[str]:
        return ["answer"]
