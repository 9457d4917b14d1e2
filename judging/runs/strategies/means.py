"""Rounds and panels that conclude with the mean of their scores."""

from collections.abc import Sequence
from statistics import fmean

from judging.kinds import KindSpec
from judging.kinds.score_asking import are_far_apart, gather_scores
from judging.kinds.values import FAILED
from judging.models import Call, Item
from judging.runs.strategies.rounds import plan_rounds
from judging.runs.strategies.steps import Conclusion, Step, still_to_ask


def ask_all_rounds(spec: KindSpec, item: Item, calls: Sequence[Call], count: int) -> Step:
    return still_to_ask(plan_rounds(item, count), calls) or take_mean(spec, [call.verdict for call in calls])


def take_mean(spec: KindSpec, verdicts: Sequence[str]) -> Conclusion:
    """A call that failed adds nothing to the mean, but counts against the majority that must have given a score."""
    if not (scores := gather_scores(verdicts)):
        return Conclusion(FAILED)
    return Conclusion(f"{fmean(scores):.12f}", flipped=are_far_apart(scores, spec.length))
