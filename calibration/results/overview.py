"""Every batch's standing, with those that need attention first. The queries do not grow with the batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from calibration.alerts.findings import read_finding
from calibration.alerts.lifecycle import list_alerts
from calibration.goals.sentences import describe_goal
from calibration.models import Alert, Goal, Severity
from calibration.reports.building import MIN_EVIDENCE, Report
from calibration.reports.cache import read_stored_reports
from calibration.results.assessment import Assessment, assess
from calibration.results.headline import write_headline
from judging.batches.lookups import annotate_failures, choose_run, not_archived
from judging.batches.scope import Scope
from judging.models import Criterion, Run
from judging.runs.following import has_spent_period
from reviews.queue.status import Status, read_statuses
from reviews.sampling.skips import count_skipped, describe_skipped


class Urgency(IntEnum):
    CRITICAL = 0
    WARNING = 1
    WAITING = 2  # for someone to start a run, or to label
    NONE = 3


@dataclass(frozen=True)
class Reason:
    urgency: Urgency
    text: str
    alert: Alert | None = None


@dataclass(frozen=True)
class Standing:
    scope: Scope
    status: Status
    goal: Goal | None
    reasons: list[Reason]  # the most urgent first

    @property
    def urgency(self) -> Urgency:
        return self.reasons[0].urgency if self.reasons else Urgency.NONE


@dataclass(frozen=True)
class StandingSummary:
    """As programs get it."""

    batch_id: int
    batch: str
    criterion: str
    urgency: str  # critical, warning, waiting or none
    reasons: list[str]
    headline: str
    labels: int
    waiting: int
    simulated: bool


def filter_criteria(archived: bool) -> QuerySet[Criterion]:
    return Criterion.objects.filter(~not_archived() if archived else not_archived(), batch__ready=True)


def list_standings(search: str = "", archived: bool = False) -> list[Standing]:
    """A row for each criterion. Every word of `search` must be in its name, its batch's or a judge's."""
    found = filter_criteria(archived)
    for word in search.split()[:10]:
        judged = Run.objects.filter(judge__name__icontains=word).values("criterion")
        found = found.filter(Q(batch__name__icontains=word) | Q(name__icontains=word) | Q(pk__in=judged))
    criteria = {each.pk: each for each in found.select_related("batch").order_by("-batch_id", "pk")}
    runs, alerts = defaultdict(list), defaultdict(list)
    evaluations = Run.objects.filter(criterion__in=criteria, purpose=Run.Purpose.EVALUATION).select_related("judge")
    for run in annotate_failures(evaluations):
        run.criterion = criteria[run.criterion_id]
        runs[run.criterion_id].append(run)
    for alert in list_alerts().filter(run__criterion__in=criteria, state=Alert.State.OPEN):
        alerts[alert.run.criterion_id].append(alert)
    goals = {goal.pk: goal for goal in Goal.objects.filter(pk__in=criteria).select_related("criterion__batch")}
    standings, skipped = [], count_skipped(criteria)
    for (pk, criterion), status in zip(criteria.items(), read_statuses([*criteria.values()], join=False), strict=True):
        reasons = [*map(_report_alert, alerts[pk]), *_check_runs(runs[pk])]
        reasons += _check_labelling(status, goals.get(pk), skipped[pk])
        scope = Scope(criterion.batch, criterion, choose_run(runs[pk]))
        standings.append(Standing(scope, status, goals.get(pk), sorted(reasons, key=lambda reason: reason.urgency)))
    return sorted(standings, key=lambda standing: standing.urgency)


def read_stored_results(standings: Sequence[Standing]) -> list[Assessment]:
    """The reports as a worker or a page last left them, without their findings."""
    readings = read_stored_reports([each.scope.run for each in standings if each.scope.run])
    found = []
    for scope in (each.scope for each in standings):
        reading = readings[scope.run.pk] if scope.run and scope.run.concluded else None
        report = reading.report if reading else None
        found.append(Assessment(scope.criterion, scope.run, report or Report(), [], not reading or reading.current))
    return found


def summarise_standings(standings: Sequence[Standing]) -> list[StandingSummary]:
    """With current figures, as commands and the API always give them."""
    rows = []
    for standing, stored in zip(standings, read_stored_results(standings), strict=True):
        found = stored if stored.current else assess(stored.criterion, stored.run, wait=True)
        rows.append(
            StandingSummary(
                batch_id=found.batch.pk,
                batch=found.batch.name,
                criterion=found.criterion.name,
                urgency=standing.urgency.name.lower(),
                reasons=[reason.text for reason in standing.reasons],
                headline=write_headline(found),
                labels=standing.status.labelled,
                waiting=standing.status.waiting,
                simulated=found.is_simulated,
            )
        )
    return rows


def _report_alert(alert: Alert) -> Reason:
    urgency = Urgency.CRITICAL if alert.severity == Severity.CRITICAL else Urgency.WARNING
    return Reason(urgency, f"{alert.run.judge}: {read_finding(alert).message}", alert)


def _check_runs(runs: list[Any]) -> Iterator[Reason]:
    """`runs` are newest first."""
    if not runs:
        yield Reason(Urgency.WAITING, _("No run has been started."))
        return
    newest, names = runs[0], {"judge": runs[0].judge, "done": f"{runs[0].concluded:,}", "total": f"{runs[0].total:,}"}
    if newest.state == Run.State.PAUSED and not has_spent_period(newest):
        yield Reason(Urgency.WARNING, _("The run of %(judge)s is paused at %(done)s of %(total)s items.") % names)
    elif newest.failures == newest.concluded < MIN_EVIDENCE:  # On more items, it has an alert.
        yield Reason(Urgency.WARNING, _("The run of %(judge)s has no verdicts.") % names)


def _check_labelling(status: Status, goal: Goal | None, skipped: int) -> Iterator[Reason]:
    if goal and goal.result in (Goal.Result.FAIL, Goal.Result.EXHAUSTED, Goal.Result.PARTIAL):
        yield Reason(Urgency.WARNING, describe_goal(goal))
    elif goal and not goal.is_settled:
        yield Reason(Urgency.WAITING, describe_goal(goal))
    elif not goal and status.waiting and status.labelled - status.picked < MIN_EVIDENCE:
        yield Reason(Urgency.WAITING, _("It has too few labels for a rate that you can rely on."))
    if skipped and not (goal and goal.is_settled):
        yield Reason(Urgency.WAITING, describe_skipped(skipped))
    if status.disputed:
        yield Reason(Urgency.WAITING, _("Items that wait for an adjudicator: %(count)s.") % {"count": status.disputed})
