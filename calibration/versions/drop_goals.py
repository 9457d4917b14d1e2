"""Labelling changed prompts until it is settled whether a version has dropped by more than is allowed."""

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from calibration.reports.cache import INLINE_ITEMS
from calibration.stats.sequential import Result
from calibration.versions.measuring import Measurement, measure_difference
from judging.errors import InputError
from judging.kinds import KindSpec
from judging.signals import log_change
from reviews.models import Comparison, Sample
from reviews.versions.blind_queue import list_comparisons
from reviews.versions.changed_prompts import lock_comparison, open_comparison
from reviews.versions.matching import match_items
from reviews.versions.sides import Sides


def check_drop(spec: KindSpec, max_drop: float) -> None:
    if not 0 <= max_drop < spec.length:
        cause = _("The largest drop allowed is from 0 to under %(most)s, such as %(usual)s for %(points)s.")
        usual = suggest_drop(spec)
        raise InputError(
            cause % {"most": f"{spec.length:g}", "usual": f"{usual:g}", "points": spec.write_points(usual)}
        )


def suggest_drop(spec: KindSpec) -> float:
    return round(spec.length / 20, 2)


def decide_drop(found: Measurement, max_drop: float) -> Result:
    """Only people's labels count, and the share of the answers that have not changed."""
    if found.anytime and found.anytime.low >= -max_drop:
        return "undecided" if found.matching.lacks_many else "pass"
    return "fail" if found.anytime and found.anytime.high < -max_drop else "undecided"


def explain_lack() -> str:
    return _("Over a fifth of the baseline has no match, so the gate cannot pass. Upload the same prompts in both.")


def set_drop_goal(sides: Sides, max_drop: float) -> None:
    """Open the queue of changed prompts. Setting the same goal again changes nothing."""
    check_drop(sides.new.criterion.spec, max_drop)
    if match_items(sides).lacks_many:
        raise InputError(explain_lack())
    comparison = open_comparison(sides)
    with lock_comparison(comparison):
        if comparison.max_drop != max_drop:
            Comparison.objects.filter(pk=comparison.pk).update(max_drop=max_drop, goal=Sample.Goal.OPEN)
            comparison.max_drop = max_drop
            log_change(gettext_noop("Set a goal"), comparison)
    check_drop_goal(comparison)


def remove_drop_goal(sides: Sides) -> None:
    """The labels stay, and count as before."""
    if (comparison := sides.find_comparison()) and comparison.goal:
        with lock_comparison(comparison):
            Comparison.objects.filter(pk=comparison.pk).update(max_drop=None, goal=Sample.Goal.NONE)
            log_change(gettext_noop("Removed a goal"), comparison)


def check_drop_goal(comparison: Comparison) -> None:
    """A goal says what the gate says now, so a label that unsettles it opens the queue again."""
    if comparison.max_drop is None:
        return
    samples = (Sample.objects.get(criterion=each) for each in (comparison.criterion_id, comparison.baseline_id))
    revision = sum(sample.revision for sample in samples)
    result = decide_drop(measure_difference(Sides.of(comparison)), comparison.max_drop)
    # Meanwhile the goal may have been changed, or checked on newer labels.
    same = Comparison.objects.filter(pk=comparison.pk, max_drop=comparison.max_drop, checked__lte=revision)
    same.update(goal=Sample.Goal.OPEN if result == "undecided" else Sample.Goal.SETTLED, checked=revision)


def list_unchecked(criterion_id: int | None = None) -> QuerySet[Comparison]:
    """The goals that labels have come in for since their last check; all, or those that the criterion is in."""
    revision = F("criterion__sample__revision") + F("baseline__sample__revision")
    due = list_comparisons().exclude(max_drop=None).filter(checked__lt=revision)
    return due.filter(Q(criterion=criterion_id) | Q(baseline=criterion_id)) if criterion_id else due


def check_small_goal(comparison_id: int) -> None:
    """A reviewer waits for this, so a large batch's goal is left to a worker."""
    small = Q(criterion__batch__item_count__lte=INLINE_ITEMS, baseline__batch__item_count__lte=INLINE_ITEMS)
    for comparison in list_unchecked().filter(small, pk=comparison_id):
        check_drop_goal(comparison)
