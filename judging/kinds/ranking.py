"""Several answers to one prompt, of which one is the best."""

from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

from judging.kinds.spec import SAMPLE_COLUMNS, SAMPLE_METHOD, Button, KindSpec
from judging.kinds.values import CONFLICT, EQUAL, FAILED, LETTERS, POOLED, RANKED_LETTERS, Kind, is_letter

if TYPE_CHECKING:
    from judging.models import Batch

# With more, the audit would be spread too thin over the winning models, so the winning place is the stratum.
_MOST_MODELS = 12


class RankingSpec(KindSpec):
    kind, sizes, has_rate, ranks = Kind.RANKING, range(3, len(RANKED_LETTERS) + 1), False, True
    lends = False
    columns = {"answers": list, "models": list}
    result_columns = {"ranking": list, "best": str, "best_answer": object, **SAMPLE_COLUMNS}
    task = {
        "en": "You are an impartial judge. Score each answer to a prompt on the criterion, and name the best.",
        "zh": "你是一位公正的评审。请按评判标准给每个回答打分，并选出最好的一个。",
    }
    verdict_format = {
        "en": "`verdict` is the letter of the best answer, one of: {}.",
        "zh": "`verdict` 填最好的回答的字母，只能是以下之一：{}。",
    }
    fixed_parameters = {"letter_only": False, "scores": True}
    hidden_tabs = ("leaderboard", "biases", "comparison", "versions")
    button_style = "many"
    question = _("Which answer is the best?")
    model_headlines = {
        "corrected": _("%(model)s is best most often: %(rate)s by people's standard. The judge alone says %(judged)s."),
        "judged": _(
            "The judge alone says that %(model)s is best most often: %(judged)s. People have not confirmed it yet."
        ),
    }
    models_caption = _("How often each model's answer is the best")
    no_rate_note = _("A ranking has no single rate, q1 or q0: each model has its own rate of being best.")
    failures_note = pooling_note = ""
    results_help = _("A row per item, with the judge's ranking, people's label and the chosen answer.")
    method = (
        SAMPLE_METHOD,
        _("A model's corrected rate is the weighted share of the labels that name its answer the best."),
    )

    def write_cells(self, answers: list[Any], models: list[str], claim: str, correct: str) -> list[Any]:
        return [answers, models]

    def buttons(self, size: int) -> list[Button]:
        return [Button(place, (place,), _("Answer %(number)s") % {"number": place}) for place in self.places[:size]]

    def choose_stratum(self, outcome: str, models: list[str], batch: "Batch") -> str:
        winner = models[LETTERS.index(outcome)] if models and is_letter(outcome) else ""
        return (
            outcome
            if winner in ("", CONFLICT, EQUAL, FAILED, POOLED) or len(batch.model_names) > _MOST_MODELS
            else winner
        )
