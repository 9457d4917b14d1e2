"""Lending a stream's period the q1 and q0 of the periods before it. Each has too few labels alone."""

from django.db import transaction

from calibration.models import Loan
from calibration.reports.building import MIN_EVIDENCE
from calibration.reports.predecessors import Predecessor, list_predecessors
from calibration.stats.accuracy import Accuracy, pool_accuracy
from judging.models import Provider, Run

_LENDING_PERIODS = 14


def borrow_from_periods(run: Run) -> None:
    """The loan follows the labels as they come in. One that a person chose stays."""
    # A name given to imported verdicts is no proof that the same judge gave them.
    if not run.criterion.spec.lends or run.judge.provider == Provider.RECORDED:
        return
    if (current := Loan.objects.filter(run=run).first()) and not current.periods:
        return
    wanted = _pool(run)
    if (current and _outline(current)) != (wanted and _outline(wanted)):
        with transaction.atomic():  # A report knows its loan by the id, so the row is replaced.
            Loan.objects.filter(run=run, periods__gt=0).delete()
            Loan.objects.bulk_create([wanted] if wanted else [], ignore_conflicts=True)


def _outline(loan: Loan) -> tuple[object, ...]:
    return loan.batch_name, loan.periods, loan.q1, loan.q0, loan.m1, loan.m0, loan.simulated


def _pool(run: Run) -> Loan | None:
    lenders, parts = list[Predecessor](), []
    for each in list_predecessors(run, wait=True):
        rates = each.report.rates_to_lend("")
        is_real_enough = run.judge.simulated or not each.report.labels.simulated
        if rates.corrected and (rates.q1 or rates.q0) and is_real_enough and len(lenders) < _LENDING_PERIODS:
            lenders.append(each)
            parts.append((Accuracy(rates.q1, rates.q0, rates.m1, rates.m0), rates.corrected.value, rates.labels))
    pooled = pool_accuracy(parts)
    if not (pooled.q1 and pooled.q0 and sum(labels for *_rest, labels in parts) >= MIN_EVIDENCE):
        return None
    newest, oldest = lenders[0].run, lenders[-1].run
    return Loan(
        run=run,
        batch_name=" … ".join(dict.fromkeys(each.criterion.batch.name for each in (oldest, newest))),
        periods=len(lenders),
        q1=pooled.q1.value,
        q0=pooled.q0.value,
        m1=pooled.m1,
        m0=pooled.m0,
        simulated=any(each.report.labels.simulated for each in lenders),
        measured_at=newest.progressed_at or newest.created_at,
    )
