"""What is still open on the batches of a series: alerts, paused runs and disputes. A newer batch settles none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.alerts.findings import read_finding
from calibration.alerts.lifecycle import list_alerts
from calibration.models import Alert, Severity
from judging.batches.scope import Scope
from judging.models import Criterion, Run
from judging.runs.engine.states import CAP_HELD, CAP_REACHED
from reviews.models import AWAITED, DEADLOCKED, Entry


class LooseEnd(NamedTuple):
    """One of an alert, a paused run and a number of disputes. It holds only ids, since there may be thousands."""

    criterion_id: int
    severity: str  # empty if it only waits for someone
    alert_id: int = 0
    run_id: int = 0
    disputes: int = 0


@dataclass(frozen=True)
class Notice:
    """A loose end in words."""

    severity: str
    text: str
    url: str
    alert: Alert | None


def list_loose_ends(criteria: QuerySet[Criterion]) -> list[LooseEnd]:
    """The most severe first, and then those of the newest batches."""
    alerts = Alert.objects.filter(run__criterion__in=criteria, state=Alert.State.OPEN)
    paused = Run.objects.filter(criterion__in=criteria, purpose=Run.Purpose.EVALUATION, state=Run.State.PAUSED)
    # A period that has used its cap has ended as it was meant to.
    paused = paused.exclude(criterion__batch__starts_on__isnull=False, pause_reason__in=[CAP_HELD, CAP_REACHED])
    disputed = Entry.objects.filter(DEADLOCKED, sample__criterion__in=criteria).exclude(AWAITED)
    disputes = disputed.values_list("sample__criterion").annotate(Count("pk"))
    ends = [
        *(LooseEnd(*row) for row in alerts.values_list("run__criterion", "severity", "pk")),
        *(LooseEnd(each, Severity.WARNING, run_id=pk) for each, pk in paused.values_list("criterion", "pk")),
        *(LooseEnd(each, "", disputes=n) for each, n in disputes),
    ]
    newest_first = criteria.order_by("-batch__starts_on", "-batch_id", "pk").values_list("pk", flat=True)
    ages = {pk: age for age, pk in enumerate(newest_first if ends else [])}
    return sorted(ends, key=lambda end: (not end.severity, end.severity, ages.get(end.criterion_id, 0)))


def describe_loose_ends(ends: Sequence[LooseEnd]) -> list[Notice]:
    criteria = Criterion.objects.select_related("batch").in_bulk([end.criterion_id for end in ends])
    alerts = list_alerts().in_bulk([end.alert_id for end in ends if end.alert_id])
    runs = Run.objects.select_related("judge").in_bulk([end.run_id for end in ends if end.run_id])
    notices = []
    for end in (end for end in ends if end.criterion_id in criteria):
        criterion, alert, run = criteria[end.criterion_id], alerts.get(end.alert_id), runs.get(end.run_id)
        if alert:
            said, url = read_finding(alert).message, Scope(criterion.batch, criterion, alert.run).url("batch")
        elif run:
            said, url = describe_pause(run), reverse("run", args=[run.pk])
        elif end.disputes:
            said = _("Items that wait for an adjudicator: %(count)s.") % {"count": end.disputes}
            url = Scope(criterion.batch, criterion).url("labelling")
        else:
            continue  # It has just been deleted.
        text = _("%(batch)s: %(sentence)s") % {"batch": criterion.title, "sentence": said}
        notices.append(Notice(end.severity, text, url, alert))
    return notices


def describe_pause(run: Run) -> str:
    names = {"judge": run.judge, "done": f"{run.concluded:,}", "total": f"{run.total:,}"}
    return _("The run of %(judge)s is paused at %(done)s of %(total)s items.") % names


def count_loose_ends(ends: Sequence[LooseEnd]) -> str:
    counts = {
        _("Open alerts: %(count)s."): sum(bool(end.alert_id) for end in ends),
        _("Paused runs: %(count)s."): sum(bool(end.run_id) for end in ends),
        _("Items that wait for an adjudicator: %(count)s."): sum(end.disputes for end in ends),
    }
    said = [text % {"count": f"{count:,}"} for text, count in counts.items() if count]
    return " ".join([_("There is more on earlier batches."), *said])
