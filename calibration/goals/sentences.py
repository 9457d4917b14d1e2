"""How a goal stands, for people and for programs."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from calibration.display.formatting import write_bar, write_estimate
from calibration.models import Goal
from calibration.stats.estimates import Estimate


@dataclass(frozen=True)
class GoalSummary:
    min_rate: float | None
    min_score: float | None
    half_width: float | None
    model: str | None
    settled: bool
    result: str  # open, pass, fail, reached, exhausted or partial
    labels: int
    interval: Estimate | None
    simulated: bool
    message: str


def summarise_goal(goal: Goal) -> GoalSummary:
    min_rate, min_score = goal.criterion.spec.as_rate_and_mean(goal.min_rate)
    return GoalSummary(
        min_rate=min_rate,
        min_score=min_score,
        half_width=goal.half_width,
        model=goal.model or goal.criterion.batch.subject or None,
        settled=goal.is_settled,
        result=goal.result or "open",
        labels=goal.labels,
        interval=Estimate(**goal.interval) if goal.interval else None,
        simulated=goal.simulated,
        message=describe_goal(goal),
    )


def describe_goal(goal: Goal) -> str:
    criterion, spec = goal.criterion, goal.criterion.spec
    parts = {
        "noun": spec.noun,
        "model": goal.model or spec.name_subject(criterion.batch),
        "bar": write_bar(goal.min_rate or 0, spec.style),
        "points": spec.write_points(goal.half_width or 0),
        "rate": write_estimate(Estimate(**goal.interval), spec.style) if goal.interval else "",
        "labels": f"{goal.labels:,}",
    }
    if goal.min_rate is None:
        aim = _("The goal is to know the %(noun)s of %(model)s to ±%(points)s.")
    else:
        aim = _("The goal is to know whether the %(noun)s of %(model)s is above %(bar)s.")
    states = {
        "": _("The queue serves items until that is settled."),
        "pass": _("It is settled, and passes: %(rate)s, from %(labels)s labels. The queue draws no new items."),
        "fail": _("It is settled, and fails: %(rate)s, from %(labels)s labels. The queue draws no new items."),
        "reached": _("It is settled: %(rate)s, from %(labels)s labels. The queue draws no new items."),
        "exhausted": _("Every judged item is labelled, and that has not settled it. It takes more items."),
        "partial": _("Labels cannot settle it, because only a chosen part of the batch is judged. Judge all of it."),
    }
    simulated = " " + _("This rests on simulated data.") if goal.simulated and goal.is_settled else ""
    return f"{aim % parts} {states[goal.result] % parts}{simulated}"
