"""A multiple-choice question, which the model under test answers."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from judging.kinds.spec import KindSpec
from judging.kinds.values import CONFLICT, FAIL, FAILED, LETTERS, PASS, Kind


class ChoiceSpec(KindSpec):
    kind, sizes, has_rate, exact_match = Kind.CHOICE, range(2, len(LETTERS) + 1), False, True
    lends = takes_rubric = False
    columns = {"options": list, "correct": str}
    result_columns = {"judge_score": float}
    call_columns = {"mapping": dict, "original_answer": str, "new_answer": str, "original_choice": str}
    task = {
        "en": "Answer the multiple-choice question. Exactly one option is right, and it may be in any place.",
        "zh": "请回答下面的单项选择题。正确选项只有一个，可能出现在任何位置。",
    }
    verdict_format = {
        "en": "`verdict` is the letter of the right option, one of: {}.",
        "zh": "`verdict` 填正确选项的字母，只能是以下之一：{}。",
    }
    rules = "{task}"
    fixed_parameters = {"scores": False, "length_penalty": False, "strip_markdown": False}
    hidden_tabs = ("leaderboard", "biases", "comparison", "versions", "workbench", "labelling")
    places = LETTERS.upper()
    value_names = KindSpec.value_names | {PASS: _("right"), FAIL: _("wrong"), CONFLICT: _("right in some orders")}
    headlines = {"judged": _("%(model)s answers %(rate)s correctly.")}
    judge_role = _("Model under test")
    rate_name = _("Accuracy")
    rate_help = _("Right answers, over all orders shown.")
    no_rate_note = _("Answers are marked by exact match, so there is nothing to correct and no q1 or q0.")
    failures_note = _("Questions with an unreadable reply: %(count)s. Such a reply counts as wrong.")
    conflicts_title = _("Right in some orders")
    positions_title = _("Picks per letter")
    results_help = _("A row per question, with its outcome and the share of orders in which the model was right.")
    calls_help = _(
        "Every call, with the original answer, the new answer, the letter mapping and the original option that the "
        "model chose."
    )
    method = (
        _(
            "The model answered each question in the orders of the strategy below, and each answer was marked by "
            "exact match. Accuracy is the mean, over the questions, of the share of right answers."
        ),
    )

    def write_cells(self, answers: list[Any], models: list[str], claim: str, correct: str) -> list[Any]:
        return [answers, correct.upper()]

    def outcomes(self) -> list[str]:
        return [PASS, FAIL, CONFLICT, FAILED]
