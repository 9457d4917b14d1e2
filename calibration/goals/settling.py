"""Setting a criterion's goal, and opening or closing its queue as the goal stands."""

from dataclasses import asdict

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from calibration.models import Goal
from calibration.reports.building import MIN_EVIDENCE
from calibration.reports.gated_rates import GatedRate, choose_model, read_gated_rate
from calibration.stats.sequential import hold_against
from judging.batches.lookups import find_run
from judging.errors import InputError
from judging.models import Criterion, Run
from judging.signals import log_change
from reviews.models import Sample
from reviews.sampling.samples import catch_up, check_reviewable, lock_sample


def find_goal(criterion: Criterion) -> Goal | None:
    return Goal.objects.filter(criterion=criterion).select_related("criterion__batch").first()


def set_goal(
    criterion: Criterion,
    min_rate: float | None = None,
    half_width: float | None = None,
    model: str | None = None,
    min_score: float | None = None,
) -> None:
    """It replaces any other goal. Setting the same one again changes nothing."""
    check_reviewable(criterion)
    spec = criterion.spec
    bar, (bad_bar, bad_width) = spec.choose_bar(min_rate, min_score), spec.explain_goal_limits()
    if (bar is None) == (half_width is None):
        raise InputError(_("A goal is either a bar or a half-width. Give one of the two."))
    if bar in spec.span:
        raise InputError(bad_bar)
    if half_width is not None and not 0 < half_width < spec.length / 2:
        raise InputError(bad_width)
    chosen = choose_model(criterion, model)
    aim = {"min_rate": bar, "half_width": half_width, "model": chosen if model else ""}
    with lock_sample(criterion) as sample:
        if not Goal.objects.filter(criterion=criterion, **aim).exists():
            Goal.objects.filter(criterion=criterion).delete()
            Goal.objects.create(criterion=criterion, **aim)
            Sample.objects.filter(pk=sample.pk).update(goal=Sample.Goal.OPEN)
            log_change(gettext_noop("Set a goal"), criterion)
    check_goal(criterion)


def remove_goal(criterion: Criterion) -> None:
    """The queue goes back to its audit."""
    with lock_sample(criterion) as sample:
        if Goal.objects.filter(criterion=criterion).delete()[0]:
            Sample.objects.filter(pk=sample.pk).update(goal=Sample.Goal.NONE)
            log_change(gettext_noop("Removed a goal"), criterion)


def check_goal(criterion: Criterion) -> None:
    """A goal says what the gate says now, so a label that unsettles it opens the queue again."""
    if (goal := find_goal(criterion)) is None:
        return
    before, run = catch_up(criterion), find_run(criterion)
    gated = read_gated_rate(run, goal.model or criterion.batch.subject) if run else GatedRate()
    interval, goal.result = gated.rate if goal.min_rate is None else gated.interval, _judge_goal(goal, run, gated)
    state = {
        "result": goal.result,
        "revision": before.revision,
        "labels": gated.labels,
        "simulated": before.entries.filter(labelled=True, labels__simulated=True, labels__standing=True).exists(),
        "interval": interval and asdict(interval),
    }
    with lock_sample(criterion) as sample:
        # Meanwhile the goal may have been changed, or checked on newer labels.
        same = Goal.objects.filter(pk=goal.pk, min_rate=goal.min_rate, half_width=goal.half_width, model=goal.model)
        if same.filter(revision__lte=before.revision).update(**state):
            unsettled = Sample.Goal.NONE if goal.result == Goal.Result.PARTIAL else Sample.Goal.OPEN
            Sample.objects.filter(pk=sample.pk).update(goal=Sample.Goal.SETTLED if goal.is_settled else unsettled)


def _judge_goal(goal: Goal, run: Run | None, gated: GatedRate) -> str:
    if run and not gated.speaks and not (run.is_representative and run.has_work):
        return Goal.Result.PARTIAL
    if goal.min_rate is not None and (result := hold_against(gated.interval, goal.min_rate)) != "undecided":
        return result
    # A handful of labels can agree by luck, and stopping there would keep just those intervals.
    is_enough = gated.labels >= MIN_EVIDENCE or gated.is_complete
    if goal.half_width and gated.rate and gated.rate.half_width <= goal.half_width and is_enough:
        return Goal.Result.REACHED
    return Goal.Result.EXHAUSTED if gated.is_complete else Goal.Result.OPEN
