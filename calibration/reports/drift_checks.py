"""Judging a fixed labelled set again, on a schedule or on demand, and measuring what changed."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import TypeAdapter

from calibration.models import DriftCheck, Watch
from calibration.reports.building import MIN_EVIDENCE, list_served_models
from calibration.reports.frames import HEAD, Frame, load_frame
from calibration.stats.drift import Change, paired_change
from calibration.stats.estimates import rescale
from judging.batches.lookups import not_archived
from judging.errors import InputError
from judging.kinds.values import FAILED
from judging.models import Provider, Run
from judging.runs.starting import start_run
from judging.signals import log_change
from reviews.sampling.samples import catch_up

logger = logging.getLogger(__name__)

SET_SIZE = 200
MAX_DAYS = 365


@dataclass(frozen=True)
class CheckResult:
    items: int  # that failed in neither run
    changes: dict[str, Change]
    served_models: list[str]

    @property
    def p_values(self) -> dict[str, float]:
        """Of the changes that are significant, each with Bonferroni's correction for their number."""
        corrected = {topic: change.p_value * len(self.changes) for topic, change in self.changes.items()}
        return {topic: p_value for topic, p_value in corrected.items() if p_value < 0.05}


_RESULTS = TypeAdapter(CheckResult)


def can_watch(run: Run) -> bool:
    return run.criterion.spec.has_rate and run.judge.provider != Provider.RECORDED


def set_watch(run: Run, every_days: int | None) -> Watch:
    """Check the run every so many days, or only on demand. The first call fixes the set of items."""
    if every_days is not None and not 1 <= every_days <= MAX_DAYS:
        raise InputError(_("Drift can be checked every 1 to %(most)s days.") % {"most": MAX_DAYS})
    watch = Watch.objects.filter(run=run).first()
    if watch is None:
        watch = Watch.objects.get_or_create(run=run, defaults={"item_ids": _choose_items(run)})[0]
    if watch.every_days != every_days:
        watch.every_days = every_days
        watch.save(update_fields=["every_days"])
        log_change(gettext_noop("Changed the drift checks"), run)
    return watch


def _choose_items(run: Run) -> list[int]:
    """Take labelled items from each stratum in proportion to its size.

    The queue favours conflicts, and a set chosen for being conflicts looks better next time by chance alone.
    """
    if not can_watch(run):
        raise InputError(_("Drift checks need pairs or single answers, and a judge that Evalsite can call."))
    frame = load_frame(run, catch_up(run.criterion), HEAD)
    frame = frame[frame.testing & ~frame.outcomes.equals(FAILED)]
    strata = [frame.strata == stratum for stratum in np.unique(frame.strata[frame.labelled])]
    shares = [(frame.labelled & stratum).sum() / stratum.sum() for stratum in strata]
    share = min(*shares, SET_SIZE / len(frame)) if strata else 0
    chosen = [frame.ids[frame.labelled & stratum][: round(share * stratum.sum())] for stratum in strata]
    covered = sum(stratum.sum() for stratum in strata)
    if sum(map(len, chosen)) < MIN_EVIDENCE or covered < 0.9 * len(frame):
        raise InputError(
            _("A drift check needs %(least)s labelled items, in the batch's own mix of outcomes. Label more first.")
            % {"least": MIN_EVIDENCE}
        )
    return sorted(np.concatenate(chosen).tolist())


def start_check(watch: Watch) -> Run:
    """Start the next check, unless the last has not ended: a judge that is down must not pile up runs."""
    run = watch.run
    with transaction.atomic():
        Watch.objects.filter(pk=watch.pk).update(checked_at=timezone.now())  # also locks the row
        if unfinished := watch.checks.filter(run__state__in=[Run.State.RUNNING, Run.State.PAUSED]).first():
            return unfinished.run
        panel = list(run.panel.all())
        check = start_run(
            run.criterion,
            **run.method,
            panel=panel,
            briefing=run.briefing,
            median_length=run.median_length,
            recheck=watch.item_ids,
        )
        DriftCheck.objects.create(watch=watch, run=check)
    return check


def start_due_checks() -> None:
    now = timezone.now()
    current = Watch.objects.filter(not_archived("run__criterion__"), run__judge__archived=False)
    for watch in current.filter(every_days__isnull=False, run__criterion__batch__ready=True):
        last = watch.checked_at or watch.run.created_at
        due = now - last >= timedelta(days=watch.every_days or 0)
        # Whoever moves the date has the check, should this task arrive twice.
        if due and Watch.objects.filter(pk=watch.pk, checked_at=watch.checked_at).update(checked_at=now):
            try:
                start_check(watch)
            except InputError as error:
                logger.warning("The drift check of run %s could not start: %s", watch.run_id, error)


def list_checks(run: Run) -> Iterator[tuple[Run, CheckResult]]:
    """The run's finished checks, newest first."""
    finished = DriftCheck.objects.filter(watch__run=run, run__state=Run.State.FINISHED).select_related("run")
    return ((check.run, _read_result(check, run)) for check in finished)


def find_last_check(run: Run) -> tuple[Run, CheckResult] | None:
    """The newest check with verdicts on 30 items or more. One whose calls failed says nothing about drift."""
    return next((check for check in list_checks(run) if check[1].items >= MIN_EVIDENCE), None)


def last_measured(run: Run, check: tuple[Run, CheckResult] | None) -> datetime:
    """When the judge gave the verdicts that the labels are held against, or passed this check on them."""
    if check and not check[1].p_values:
        return check[0].finished_at or check[0].created_at
    return run.progressed_at or run.created_at


def _read_result(check: DriftCheck, baseline: Run) -> CheckResult:
    if check.result and check.revision == check.run.revision:
        return _RESULTS.validate_json(check.result)
    sample = catch_up(baseline.criterion)
    before, after = load_frame(baseline, sample, HEAD), load_frame(check.run, sample)
    shared = np.intersect1d(before.ids[~before.outcomes.equals(FAILED)], after.ids[~after.outcomes.equals(FAILED)])
    before, after = before[np.isin(before.ids, shared)], after[np.isin(after.ids, shared)]
    result = CheckResult(len(shared), compare_frames(before, after), list_served_models(check.run))
    check.result, check.revision = _RESULTS.dump_json(result).decode(), check.run.revision
    check.save(update_fields=["result", "revision"])
    return result


def compare_frames(before: Frame, after: Frame) -> dict[str, Change]:
    if not len(before):
        return {}
    known = before.labelled
    changes = {
        "verdicts": paired_change(before.scores, after.scores, before.prompts),
        "agreement": paired_change(
            before.support(before.outcomes)[known], before.support(after.outcomes)[known], before.prompts[known]
        ),
        "consistency": paired_change(~before.flipped, ~after.flipped, before.prompts),
    }
    if moved := changes["verdicts"]:
        changes["verdicts"] = replace(moved, difference=rescale(moved.difference, 0, before.spec.length))
    return {name: change for name, change in changes.items() if change}
