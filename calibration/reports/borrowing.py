"""Lending one batch's q1 and q0 to another that the same judge has judged in the same way."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from calibration.models import Loan
from calibration.reports.building import MIN_EVIDENCE, Report
from calibration.reports.cache import read_report
from calibration.reports.drift_checks import find_last_check, last_measured
from calibration.reports.figures.rates import MAX_CATEGORIES, Rates
from calibration.reports.period_loans import borrow_from_periods
from calibration.stats.borrowing import SPOT_CHECK_LABELS
from judging.errors import InputError
from judging.models import Batch, Provider, Run
from judging.signals import log_change
from reviews.models import Entry
from reviews.sampling.examples import find_studied
from reviews.sampling.samples import catch_up, set_audit_size

_LENDERS_TRIED = 3
_MOST_STUDIED = 0.05


def list_lenders(run: Run) -> QuerySet[Run]:
    """Labelled runs on other batches, newest first, in which the judge was asked just what this run asks."""
    criterion = run.criterion
    if not criterion.spec.lends or run.strategy == "panel":
        return Run.objects.none()
    labelled = Entry.objects.filter(sample__criterion=OuterRef("criterion"), labelled=True)
    alike = Run.objects.filter(
        Exists(labelled),
        criterion.same_name_in_runs(),
        purpose=Run.Purpose.EVALUATION,
        **run.method,
        **Run.briefed(run.briefing),
        criterion__question=criterion.question,
        criterion__batch__kind=criterion.batch.kind,
        criterion__batch__ready=True,
    )
    return alike.exclude(criterion__batch=criterion.batch_id).select_related("judge", "criterion__batch")


def borrow_calibration(run: Run | None, source: Batch | Run | None, category: str = "") -> None:
    """Take q1 and q0 from a run or a batch's newest, or from one of its categories, and queue the spot check."""
    if run is None:
        raise InputError(_("Judge the batch first: a calibration corrects a judge's rate."))
    named = Q(criterion__batch=source) if isinstance(source, Batch) else Q(pk=source and source.pk)
    if not (lender := list_lenders(run).filter(named).first()):
        raise InputError(
            _(
                "A calibration can be borrowed only from another labelled batch of pairs or pass-or-fail answers "
                "with the same judge version, strategy and criterion. A panel cannot borrow."
            )
        )
    if _knows_the_items(run):
        raise InputError(
            _("This judge's prompt was written from answers in this batch, so its usual q1 and q0 do not hold here.")
        )
    report = read_report(lender, wait=True).report
    assert report is not None
    if not _can_lend(rates := report.rates_to_lend(category)):
        raise InputError(
            _("“%(name)s” has too few labels to lend: it takes %(least)s, with both wins and losses among them.")
            % {"name": category or lender.criterion.batch.name, "least": MIN_EVIDENCE}
        )
    with transaction.atomic():
        Loan.objects.filter(run=run).delete()
        _lend(run, lender, report, rates, category)
        log_change(gettext_noop("Borrowed a calibration"), run)
    if catch_up(run.criterion).audit_size < SPOT_CHECK_LABELS:
        set_audit_size(run.criterion, SPOT_CHECK_LABELS)


def borrow_if_alike(run: Run) -> None:
    """Give a run with under 30 labels the newest earlier calibration of the same categories, if it has no loan."""
    if run.criterion.batch.is_period:
        borrow_from_periods(run)
        return
    # A name given to imported verdicts is no proof that the same judge gave them.
    if run.judge.provider == Provider.RECORDED or Loan.objects.filter(run=run).exists():
        return
    lenders = list(list_lenders(run).filter(pk__lt=run.pk)[:_LENDERS_TRIED])
    report = read_report(run, wait=True).report if lenders and not _knows_the_items(run) else None
    if not (report and report.judged and report.rates.labels < MIN_EVIDENCE and _has_met_its_categories(run, report)):
        return
    for lender in lenders:
        theirs = read_report(lender, wait=True).report
        if theirs is None or (theirs.labels.simulated and not run.judge.simulated):
            continue
        category, *others = report.category_sizes
        if report.category_sizes.keys() == theirs.category_sizes.keys():
            category, rates = "", theirs.rates_to_lend("")
        else:
            rates = Rates() if others or not category else theirs.rates_to_lend(category)
        if _can_lend(rates):
            _lend(run, lender, theirs, rates, category)
            return


def _knows_the_items(run: Run) -> bool:
    """q1 and q0 are measured on items that the prompt was not written from, and it errs less on the others."""
    batch = run.criterion.batch
    return len(find_studied(run.judges, batch)) > _MOST_STUDIED * batch.item_count


def _has_met_its_categories(run: Run, report: Report) -> bool:
    """A loan is for good, so the first few items of a run must not decide which categories it is for."""
    expected = 1 if "category" in run.selection else min(len(run.criterion.batch.categories), MAX_CATEGORIES)
    return run.state == Run.State.FINISHED or len(report.category_sizes) >= expected


def _can_lend(rates: Rates) -> bool:
    return rates.skill is not None and rates.labels >= MIN_EVIDENCE


def _lend(run: Run, lender: Run, report: Report, rates: Rates, category: str) -> None:
    assert rates.q1 and rates.q0
    loan = Loan(
        run=run,
        batch_name=lender.criterion.batch.name,
        category=category,
        q1=rates.q1.value,
        q0=rates.q0.value,
        m1=rates.m1,
        m0=rates.m0,
        simulated=bool(report.labels.simulated),
        measured_at=last_measured(lender, find_last_check(lender)),
    )
    Loan.objects.bulk_create([loan], ignore_conflicts=True)
