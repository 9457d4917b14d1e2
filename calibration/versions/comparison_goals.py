"""Labelling until a comparison is settled: whether a version has dropped, or which of two judges is better."""

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_noop

from calibration.proofs.gains import measure_gain
from calibration.reports.cache import INLINE_ITEMS
from calibration.versions.drop_rules import check_drop, decide_drop, explain_lack
from calibration.versions.measuring import measure_difference
from calibration.workbench.trials import start_like
from judging.errors import InputError
from judging.models import Judge, Run
from judging.signals import log_change
from reviews.models import Comparison, Sample
from reviews.versions.blind_queue import list_comparisons
from reviews.versions.changed_prompts import lock_comparison, open_comparison
from reviews.versions.matching import match_items
from reviews.versions.prompt_draws import Compared
from reviews.versions.rivals import Rivals, check_closed, extend_proofs, open_proof
from reviews.versions.sides import Sides


def set_drop_goal(sides: Sides, max_drop: float) -> None:
    """Open the queue of changed prompts. Setting the same goal again changes nothing."""
    check_drop(sides.new.criterion.spec, max_drop)
    if match_items(sides).lacks_many:
        raise InputError(explain_lack())
    _set_goal(open_comparison(sides), max_drop)


def set_proof_goal(rivals: Rivals) -> None:
    """Open the queue of the items on which the two differ."""
    _set_goal(open_proof(rivals), None)
    if Run.State.RUNNING in (rivals.new.state, rivals.old.state):
        extend_proofs(rivals.criterion)  # It may have stopped just before there was a goal.


def prove_draft(base: Run, draft: Judge, spending_cap: float | None = None) -> Rivals:
    """Have the draft judge what the base run has, and ask reviewers where the two differ."""
    check_closed(base.criterion.batch)
    set_proof_goal(rivals := Rivals(start_like(base, draft, spending_cap=spending_cap), base))
    return rivals


def _set_goal(comparison: Comparison, max_drop: float | None) -> None:
    with lock_comparison(comparison):
        if not comparison.goal or comparison.max_drop != max_drop:
            Comparison.objects.filter(pk=comparison.pk).update(max_drop=max_drop, goal=Sample.Goal.OPEN)
            comparison.max_drop, comparison.goal = max_drop, Sample.Goal.OPEN
            log_change(gettext_noop("Set a goal"), comparison)
    check_comparison_goal(comparison)


def remove_comparison_goal(sides: Compared) -> None:
    """The labels stay, and count as before."""
    if (comparison := sides.find_comparison()) and comparison.goal:
        with lock_comparison(comparison):
            Comparison.objects.filter(pk=comparison.pk).update(max_drop=None, goal=Sample.Goal.NONE)
            log_change(gettext_noop("Removed a goal"), comparison)


def check_comparison_goal(comparison: Comparison) -> None:
    """A goal says what the labels say now, so a label that unsettles it opens the queue again."""
    if not comparison.goal:
        return
    samples = (Sample.objects.get(criterion=each) for each in (comparison.criterion_id, comparison.baseline_id))
    revision = sum(sample.revision for sample in samples)
    if comparison.max_drop is None:
        is_open = measure_gain(Rivals.of(comparison)).result == "undecided"
    else:
        is_open = decide_drop(measure_difference(Sides.of(comparison)), comparison.max_drop) == "undecided"
    # Meanwhile the goal may have been changed, or checked on newer labels.
    same = Comparison.objects.filter(pk=comparison.pk, max_drop=comparison.max_drop, checked__lte=revision)
    same.exclude(goal=Sample.Goal.NONE).update(
        goal=Sample.Goal.OPEN if is_open else Sample.Goal.SETTLED, checked=revision
    )


def list_unchecked(criterion_id: int | None = None) -> QuerySet[Comparison]:
    """The goals that labels have come in for since their last check; all, or those that the criterion is in."""
    revision = F("criterion__sample__revision") + F("baseline__sample__revision")
    due = list_comparisons().exclude(goal=Sample.Goal.NONE).filter(checked__lt=revision)
    return due.filter(Q(criterion=criterion_id) | Q(baseline=criterion_id)) if criterion_id else due


def check_small_goal(comparison_id: int) -> None:
    """A reviewer waits for this, so a large batch's goal is left to a worker."""
    small = Q(criterion__batch__item_count__lte=INLINE_ITEMS, baseline__batch__item_count__lte=INLINE_ITEMS)
    for comparison in list_unchecked().filter(small, pk=comparison_id):
        check_comparison_goal(comparison)
