"""The ways in which rounds and panels make one outcome of several verdicts. A kind names its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from judging.kinds import KindSpec
from judging.kinds.spec import Words
from judging.models import Call, Item
from judging.runs.strategies.means import ask_all_rounds, take_mean
from judging.runs.strategies.panels import count_votes
from judging.runs.strategies.rounds import ask_until_majority
from judging.runs.strategies.steps import Conclusion, Step


@dataclass(frozen=True)
class Pooling:
    ask_rounds: Callable[[KindSpec, Item, Sequence[Call], int], Step]
    conclude_panel: Callable[[KindSpec, Sequence[Conclusion]], Conclusion]
    can_conflict: bool
    rounds_label: Words  # of the form's field
    rounds_summary: Words
    explanations: Mapping[str, Words]  # by strategy, in place of its own


POOLINGS = {
    "majority": Pooling(
        lambda spec, item, calls, count: ask_until_majority(item, calls, count),
        lambda spec, members: count_votes(members),
        can_conflict=True,
        rounds_label=_("Rounds at most"),
        rounds_summary=_("Up to %(count)s rounds"),
        explanations={},
    ),
    "mean": Pooling(
        ask_all_rounds,
        lambda spec, members: take_mean(spec, [member.value for member in members]),
        can_conflict=False,
        rounds_label=_("Number of rounds"),
        rounds_summary=_("Mean of %(count)s rounds"),
        explanations={
            "rounds": _("Several calls an answer, and the mean of their scores. Every round is asked."),
            "panel": _("Several judges, and the mean of their scores. It guards against one judge's tastes."),
        },
    ),
}
