"""A proof in words, and as programs get it."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate
from calibration.proofs.gains import Proof, Saving, Verdict
from calibration.stats.estimates import Estimate
from judging.batches.lookups import find_judge
from judging.models import Run
from judging.runs.cost_forecast import write_cost
from judging.runs.descriptions import count_failures
from judging.runs.strategies import STRATEGIES
from judging.runs.unit_costs import UnitCost, measure_unit_cost


@dataclass(frozen=True)
class ProofSummary:
    batch: str
    criterion: str
    judge: str
    judge_version: int
    baseline_judge: str
    baseline_judge_version: int
    result: Verdict
    difference: Estimate | None  # in agreement with people, new minus old, from -1 to 1
    matched: int
    changed: int  # the judges differ, and the item can be evidence
    labels: int  # on those, and in the estimate
    mended: int
    broken: int
    seen: int
    held_out: int
    quoted: int
    exhausted: bool
    queue: str  # "open", "settled", or empty where reviewers have not been asked
    cost: UnitCost
    baseline_cost: UnitCost
    saving: Saving | None
    simulated: bool
    headline: str
    notes: list[str]


def summarise_proof(proof: Proof) -> ProofSummary:
    new, old, evidence = proof.rivals.new, proof.rivals.old, proof.evidence
    return ProofSummary(
        batch=new.criterion.batch.name,
        criterion=new.criterion.name,
        judge=new.judge.name,
        judge_version=new.judge.version,
        baseline_judge=old.judge.name,
        baseline_judge_version=old.judge.version,
        result=proof.result,
        difference=proof.difference,
        matched=proof.matched,
        changed=len(proof.differing),
        labels=proof.labels,
        mended=sum(gain > 0 for gain in proof.gains.values()),
        broken=sum(gain < 0 for gain in proof.gains.values()),
        seen=len(evidence.seen),
        held_out=len(evidence.held_out),
        quoted=len(evidence.quoted),
        exhausted=proof.is_exhausted,
        queue=proof.comparison.goal if proof.comparison else "",
        cost=measure_unit_cost(new),
        baseline_cost=measure_unit_cost(old),
        saving=proof.saving,
        simulated=proof.simulated,
        headline=_write_headline(proof),
        notes=list(_list_notes(proof)),
    )


def name_rivals(proof: Proof) -> dict[str, str]:
    """With the strategy, where the judge is the same."""
    new, old = proof.rivals.new, proof.rivals.old
    runs = {"new": new, "old": old}.items()
    return {
        side: str(run.judge) + f" · {STRATEGIES[run.strategy].label}" * (new.judge == old.judge) for side, run in runs
    }


def _write_headline(proof: Proof) -> str:
    change = write_estimate(proof.difference, "points") if proof.difference else ""
    if proof.result == "better":
        text = _("%(new)s is better than %(old)s: its agreement with people changes by %(change)s points.")
    elif proof.result == "worse":
        text = _("%(new)s is worse than %(old)s: its agreement with people changes by %(change)s points.")
    elif proof.is_exhausted and not proof.differing:
        text = _("%(new)s is not shown to be better than %(old)s: they differ on no item that can be evidence.")
    elif change and proof.labels:
        text = _("It is not yet known whether %(new)s is better than %(old)s. So far the change is %(change)s points.")
    else:
        text = _("It is not yet known whether %(new)s is better than %(old)s.")
    return text % (name_rivals(proof) | {"change": change})


def write_counts(summary: ProofSummary) -> str:
    return _(
        "Items that both have judged: %(matched)s. They differ on %(changed)s that can be evidence, of which "
        "%(labels)s are labelled: %(mended)s mended, %(broken)s broken."
    ) % {name: f"{getattr(summary, name):,}" for name in ("matched", "changed", "labels", "mended", "broken")}


def write_saving(proof: Proof) -> str:
    if not (saving := proof.saving):
        return _("The labels saved are not known until the batch's own audit has more labels.") * proof.spec.has_rate
    if saving.labels.low > 0:
        text = _("%(new)s would save about %(saved)s of them.")
    elif saving.labels.high < 0:
        text = _("%(new)s would need about %(more)s more.")
    else:
        text = _("Whether %(new)s would save any is not yet known: %(saved)s.")
    saved = saving.labels
    parts = name_rivals(proof) | {
        "width": proof.spec.write_points(saving.half_width),
        "need": f"{round(saving.baseline_labels, -1):,.0f}",
        "saved": write_estimate(saved, "rating"),
        "more": write_estimate(Estimate(-saved.value, -saved.high, -saved.low), "rating"),
    }
    need = _("For ±%(width)s on a large batch, %(old)s needs about %(need)s labels.")
    return f"{need % parts} {text % parts}"


def list_lines(proof: Proof, summary: ProofSummary) -> list[str]:
    """For a terminal."""
    costs = zip(name_rivals(proof).values(), (summary.cost, summary.baseline_cost), strict=True)
    lines = [summary.headline, write_counts(summary), *(f"{name}: {_write_cost(cost)}" for name, cost in costs)]
    return [*filter(None, [*lines, write_saving(proof)]), *(f"Note: {note}" for note in summary.notes)]


def _write_cost(cost: UnitCost) -> str:
    tokens = f", {cost.tokens_per_item:,.0f} tokens" if cost.tokens_per_item else ""
    money = f"; {write_cost(cost.cost_per_thousand)} for 1,000 items" if cost.cost_per_thousand else ""
    return f"{cost.calls_per_item:.1f} calls{tokens} an item{money}."


def _list_notes(proof: Proof) -> Iterator[str]:
    evidence, runs = proof.evidence, (proof.rivals.new, proof.rivals.old)
    if proof.simulated:
        yield _("A judge or some of the labels are simulated.")
    if proof.may_grow:
        yield _("A run has not finished, so more items may come.")
    elif proof.is_exhausted and proof.result == "undecided":
        yield _("Nothing is left to label. Only another batch, or a larger one, can tell these two apart.")
    # A period is judged in the order of time, so until the end it has only its early rows.
    if any(not run.is_representative or (run.covers_period and run.concluded < run.total) for run in runs):
        yield _("A run covers a chosen part of the batch, and the result holds for that part alone.")
    newest = find_judge(proof.rivals.new.judge.name)
    if newest not in (run.judge for run in runs):
        yield _("This is about version %(version)s. The judge has since been edited, and is now %(judge)s.") % {
            "version": proof.rivals.new.judge.version,
            "judge": newest,
        }
    if proof.unknown:
        yield _(
            "Items that had a label when a judge was written or imported: %(count)s. None was held out, so the "
            "interval allows for any change on them."
        ) % {"count": f"{proof.unknown:,}"}
    elif evidence.seen:
        yield _(
            "Items that had a label when a judge was written or imported: %(count)s. They are no evidence, and the "
            "%(held)s that were held out stand for them."
        ) % {"count": f"{len(evidence.seen):,}", "held": f"{len(evidence.held_out):,}"}
    if evidence.quoted:
        yield _("Items that a prompt quotes, and that are left out: %(count)s.") % {
            "count": f"{len(evidence.quoted):,}"
        }
    if proof.uncounted:
        text = _("Labels from elsewhere, which count once this draw reaches their items: %(count)s.")
        yield text % {"count": f"{proof.uncounted:,}"}
    failures = count_failures(runs)
    yield from (_explain_failures(run, failures[run.pk]) for run in runs if run.pk in failures)


def _explain_failures(run: Run, count: int) -> str:
    text = _(
        "Items on which %(judge)s gave no verdict: %(count)s. They count against it, "
        "so retry them if its server was at fault."
    )
    return text % {"judge": run.judge, "count": f"{count:,}"}
