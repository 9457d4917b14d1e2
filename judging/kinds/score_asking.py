"""Asking a judge for a score on a scale."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from judging.kinds.asking import Asking
from judging.kinds.scales import Scale, nearest_level, write_score
from judging.kinds.score_prompts import asks_for_other_verdict, list_ranges, sets_score_format

_SCALE = {
    "en": "Scale: from {low} (the lowest score) to {high} (the highest).",
    "zh": "量表：从 {low}（最低分）到 {high}（最高分）。",
}
_TINY = re.compile(r"[0-9](?:[.,][0-9]{1,20})?e-[0-9]{1,3}")  # as JSON and spreadsheets write 0.00003


class ScoreAsking(Asking):
    scale: Scale
    task = {
        "en": "You are an impartial judge. Score an answer to a prompt on the criterion, using the given scale.",
        "zh": "你是一位公正的评审。请按评判标准，用给定的量表给这个回答打分。",
    }
    verdict_format = {
        "en": "`verdict` is your score: a whole number from {low} to {high}, without quotes.",
        "zh": "`verdict` 填你的分数：{low} 到 {high} 之间的整数，不加引号。",
    }
    verdict_shape = "..."  # An example's number would draw the scores toward it.
    # A second score from 0 to 10 would compete with the scale, and a penalty would change what a level means.
    fixed_parameters = {"letter_only": False, "scores": False, "length_penalty": False}
    notation = "numbers"
    pooling = "mean"
    call_columns: dict[str, type] = {}

    def write_verdict_format(self, language: str, size: int) -> str:
        return self.verdict_format[language].format(low=self.scale.low, high=self.scale.high)

    def write_verdict_schema(self, size: int) -> dict[str, Any]:
        return {"type": "integer", "enum": list(self.scale.levels)}

    def write_scale(self, language: str) -> str:
        heading = _SCALE[language].format(low=self.scale.low, high=self.scale.high)
        return "\n".join([heading, *(f"{level}: {words}" for level, words in self.scale.words)])

    def has_own_format(self, template: str) -> bool:
        return sets_score_format(template)

    def doubt_prompt(self, template: str) -> str:
        ranges = list(map(str, list_ranges(template)))
        if ranges and str(self.scale) not in ranges:
            doubt = _("Its prompt names the range %(theirs)s, but scores are read on the criterion's scale, %(ours)s.")
            return doubt % {"theirs": ranges[0], "ours": self.scale}
        if not ranges and self.has_own_format(template) and asks_for_other_verdict(template):
            return _("Its prompt seems to ask for a letter, pass or fail, but this criterion takes scores.")
        return ""

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return str(nearest_level(self.scale.score_at(min(1.0, max(0.0, 0.5 + merits[0] / 4)))))

    def outcome_of(self, verdict: str) -> str:
        return str(nearest_level(float(verdict))) if verdict[:1].isdigit() else verdict

    def read_verdict(self, spelled: str, size: int) -> str | None:
        plain = f"{float(spelled.replace(',', '.')):.20f}" if _TINY.fullmatch(spelled) else spelled
        return self.scale.read_score(plain)

    def explain_verdict(self, spelled: str, size: int) -> str:
        cause = _("The verdict “%(verdict)s” is neither a number from %(low)s to %(high)s nor error.")
        return cause % {"verdict": spelled, "low": self.scale.low, "high": self.scale.high}

    def merge_verdicts(self, verdicts: Sequence[str]) -> str | None:
        scores = gather_scores(verdicts)
        return write_score(fmean(scores)) if scores else ""


def gather_scores(verdicts: Sequence[str]) -> list[float]:
    """The scores among the verdicts, or none unless more than half are scores."""
    scores = [float(verdict) for verdict in verdicts if verdict[:1].isdigit()]
    return scores if 2 * len(scores) > len(verdicts) else []


def are_far_apart(scores: Sequence[float], length: float) -> bool:
    """By over half of a scale of this length."""
    return round(2 * (max(scores) - min(scores)), 6) > length
