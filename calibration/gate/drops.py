"""A release decision against a baseline: has people's figure dropped by more than is allowed?"""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from calibration.gate.pull_requests import write_markdown
from calibration.stats.estimates import Estimate
from calibration.stats.sequential import Result
from calibration.versions.drop_rules import check_drop, decide_drop
from calibration.versions.measuring import measure_difference
from calibration.versions.wording import write_counts, write_decision, write_next_step, write_remarks
from reviews.versions.sides import Sides


@dataclass(frozen=True)
class DropDecision:
    result: Result
    max_drop: float
    difference: Estimate | None  # with its 95% interval
    interval: Estimate | None  # with the one that decided
    judge_difference: Estimate | None
    batch: str
    baseline: str
    model: str | None
    baseline_model: str | None
    criterion: str
    matched: int
    changed: int
    labels: int  # the prompts in the estimate
    only_in_batch: int
    only_in_baseline: int
    simulated: bool
    message: str
    markdown: str


def run_drop_gate(sides: Sides, max_drop: float, judge: str | None = None) -> DropDecision:
    new, old = sides.new, sides.old
    check_drop(new.criterion.spec, max_drop)
    found = measure_difference(sides, judge)
    sentences = [
        write_decision(found, max_drop),
        write_next_step(found, max_drop),
        _("Tested: %(new)s against %(old)s, on “%(criterion)s”.")
        % {"new": new.name, "old": old.name, "criterion": new.criterion},
        write_counts(found),
        *write_remarks(found),
    ]
    return DropDecision(
        result=decide_drop(found, max_drop),
        max_drop=max_drop,
        difference=found.overall.difference,
        interval=found.anytime,
        judge_difference=found.overall.judge_difference,
        batch=new.batch.name,
        baseline=old.batch.name,
        model=new.subject or None,
        baseline_model=old.subject or None,
        criterion=new.criterion.name,
        matched=found.overall.matched,
        changed=found.overall.changed,
        labels=found.counted,
        only_in_batch=len(found.matching.only_new),
        only_in_baseline=len(found.matching.only_old),
        simulated=found.simulated,
        message=" ".join(filter(None, sentences)),
        markdown=write_markdown(found, max_drop),
    )
