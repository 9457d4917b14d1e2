"""Every batch's standing, with those that need attention first. A series counts as its newest batch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.alerts.findings import read_finding
from calibration.alerts.lifecycle import list_alerts
from calibration.goals.sentences import describe_goal
from calibration.models import Alert, Goal
from calibration.reports.building import MIN_EVIDENCE
from calibration.results.assessment import assess, assess_stored
from calibration.results.headline import write_headline
from calibration.results.loose_ends import (
    LooseEnd,
    count_loose_ends,
    describe_loose_ends,
    describe_pause,
    list_loose_ends,
)
from calibration.results.series_summary import PointSummary, describe_trend, summarise_point
from calibration.results.timelines import find_last_closed, list_lines, name_line, read_trends
from judging.batches.lookups import annotate_failures, choose_run, not_archived
from judging.batches.scope import Scope
from judging.models import Criterion, Run, Series
from judging.runs.following import has_spent_period
from reviews.queue.status import Status, read_statuses
from reviews.sampling.skips import count_skipped, describe_skipped

_EARLIER_REASONS = 3  # spelled out on a series' row; the rest are counted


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
    url: str = ""  # where to deal with it, if that is not the row's own batch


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
    series_id: int | None
    series: str | None  # Its row is its newest batch's.
    before: str  # a sentence with the series' figure before this one
    trend: list[PointSummary]  # the series' last few figures, oldest first


def filter_criteria(archived: bool) -> QuerySet[Criterion]:
    return Criterion.objects.filter(~not_archived() if archived else not_archived(), batch__ready=True)


def list_standings(search: str = "", archived: bool = False) -> list[Standing]:
    """A row for each criterion, and in a series for each of the newest batch's.

    Every word of `search` must be in its name, its batch's, its series' or a judge's.
    """
    found = filter_criteria(archived)
    for word in search.split()[:10]:
        judged = Run.objects.filter(judge__name__icontains=word).values("criterion")
        named = Q(name__icontains=word) | Q(batch__name__icontains=word) | Q(batch__series__name__icontains=word)
        found = found.filter(named | Q(pk__in=judged))
    latest = found.filter(batch__series=OuterRef("pk")).order_by("-batch__starts_on", "-batch_id").values("batch")[:1]
    newest = Series.objects.annotate(newest=Subquery(latest)).filter(newest__isnull=False).values("newest")
    shown = Q(batch__series=None) | Q(batch__in=newest)
    criteria = {
        each.pk: each for each in found.filter(shown).select_related("batch__series").order_by("-batch_id", "pk")
    }
    earlier = _check_earlier(found.exclude(shown), [*criteria.values()])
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
        reasons += _check_labelling(status, goals.get(pk), skipped[pk], criterion.batch.is_period)
        reasons += [*earlier.get(pk, []), *_check_last_period(criterion)]
        scope = Scope(criterion.batch, criterion, choose_run(runs[pk]))
        standings.append(Standing(scope, status, goals.get(pk), sorted(reasons, key=lambda reason: reason.urgency)))
    return sorted(standings, key=lambda standing: standing.urgency)


def summarise_standings(standings: Sequence[Standing]) -> list[StandingSummary]:
    """With current figures, as commands and the API always give them."""
    rows = []
    scopes = [each.scope for each in standings]
    trends = read_trends([scope.criterion for scope in scopes], wait=True)
    for standing, stored, trend in zip(standings, assess_stored(scopes), trends, strict=True):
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
                series_id=found.batch.series_id,
                series=found.batch.series.name if found.batch.series else None,
                before=describe_trend(trend) if trend else "",
                trend=list(map(summarise_point, trend.points)) if trend else [],
            )
        )
    return rows


def _check_earlier(earlier: QuerySet[Criterion], shown: Sequence[Criterion]) -> dict[int, list[Reason]]:
    """What is left open on a series' earlier batches, by the row of the same criterion or else the series' first."""
    first: dict[int | None, Criterion] = {
        each.batch.series_id: each for each in reversed(shown) if each.batch.series_id
    }
    if not (ends := list_loose_ends(earlier) if first else []):
        return {}
    alike = {(each.batch.series_id, name_line(each)): each for each in shown}
    rows = {pk: alike.get((series_id, line)) or first.get(series_id) for pk, series_id, line in list_lines(earlier)}
    left = defaultdict(list)
    for end in ends:
        left[rows.get(end.criterion_id)].append(end)
    return {row.pk: list(_report_loose_ends(row, own)) for row, own in left.items() if row}


def _report_loose_ends(row: Criterion, ends: Sequence[LooseEnd]) -> Iterator[Reason]:
    for notice in describe_loose_ends(ends[:_EARLIER_REASONS]):
        yield Reason(_weigh(notice.severity), notice.text, notice.alert, notice.url)
    if rest := ends[_EARLIER_REASONS:]:
        url = reverse("series", args=[row.batch.series_id]) + f"?criterion={row.pk}#open"
        yield Reason(_weigh(rest[0].severity), count_loose_ends(rest), url=url)


def _check_last_period(criterion: Criterion) -> Iterator[Reason]:
    """A period asks for its labels once it has closed, and by then the row is usually the next one's."""
    closed = find_last_closed(criterion) if criterion.batch.is_period else None
    if closed and (waiting := read_statuses([closed], join=False)[0].waiting):
        text = _("%(batch)s has closed. Items waiting for a label: %(count)s.")
        text %= {"batch": closed.batch, "count": waiting}
        yield Reason(Urgency.WAITING, text, url=Scope(closed.batch, closed).url("batch"))


def _weigh(severity: str) -> Urgency:
    return Urgency[severity.upper()] if severity else Urgency.WAITING


def _report_alert(alert: Alert) -> Reason:
    return Reason(_weigh(alert.severity), f"{alert.run.judge}: {read_finding(alert).message}", alert)


def _check_runs(runs: list[Any]) -> Iterator[Reason]:
    """`runs` are newest first."""
    if not runs:
        yield Reason(Urgency.WAITING, _("No run has been started."))
        return
    newest = runs[0]
    if newest.state == Run.State.PAUSED and not has_spent_period(newest):
        yield Reason(Urgency.WARNING, describe_pause(newest))
    elif newest.failures == newest.concluded < MIN_EVIDENCE:  # On more items, it has an alert.
        yield Reason(Urgency.WARNING, _("The run of %(judge)s has no verdicts.") % {"judge": newest.judge})


def _check_labelling(status: Status, goal: Goal | None, skipped: int, is_period: bool) -> Iterator[Reason]:
    if goal and goal.result in (Goal.Result.FAIL, Goal.Result.EXHAUSTED, Goal.Result.PARTIAL):
        yield Reason(Urgency.WARNING, describe_goal(goal))
    elif goal and not goal.is_settled:
        yield Reason(Urgency.WAITING, describe_goal(goal))
    elif not (goal or is_period) and status.waiting and status.labelled - status.picked < MIN_EVIDENCE:
        yield Reason(Urgency.WAITING, _("It has too few labels for a rate that you can rely on."))
    if skipped and not (goal and goal.is_settled):
        yield Reason(Urgency.WAITING, describe_skipped(skipped))
    if status.disputed:
        yield Reason(Urgency.WAITING, _("Items that wait for an adjudicator: %(count)s.") % {"count": status.disputed})
