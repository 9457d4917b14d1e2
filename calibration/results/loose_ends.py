"""What is still open on the batches of a series: alerts, paused runs and disputes. A newer batch settles none."""

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class LooseEnd:
    """One of an alert, a paused run and a number of disputes."""

    criterion: Criterion
    alert: Alert | None = None
    paused: Run | None = None
    disputes: int = 0

    @property
    def severity(self) -> str:
        """Empty if it only waits for someone."""
        return self.alert.severity if self.alert else Severity.WARNING if self.paused else ""

    @property
    def url(self) -> str:
        if self.paused:
            return reverse("run", args=[self.paused.pk])
        return Scope(self.criterion.batch, self.criterion).url("batch" if self.alert else "labelling")

    def describe(self) -> str:
        if self.alert:
            said = read_finding(self.alert).message
        elif run := self.paused:
            said = _("The run of %(judge)s is paused at %(done)s of %(total)s items.")
            said %= {"judge": run.judge, "done": f"{run.concluded:,}", "total": f"{run.total:,}"}
        else:
            said = _("Items that wait for an adjudicator: %(count)s.") % {"count": self.disputes}
        return _("%(batch)s: %(sentence)s") % {"batch": self.criterion.title, "sentence": said}


def list_loose_ends(criteria: QuerySet[Criterion]) -> list[LooseEnd]:
    """The most severe first, and then the newest."""
    alerts = list_alerts().filter(run__criterion__in=criteria, state=Alert.State.OPEN)
    paused = Run.objects.filter(criterion__in=criteria, purpose=Run.Purpose.EVALUATION, state=Run.State.PAUSED)
    # A period that has used its cap has ended as it was meant to.
    paused = paused.exclude(criterion__batch__starts_on__isnull=False, pause_reason__in=[CAP_HELD, CAP_REACHED])
    disputed = Entry.objects.filter(DEADLOCKED, sample__criterion__in=criteria).exclude(AWAITED)
    disputes = dict(disputed.values_list("sample__criterion").annotate(Count("pk")))
    ends = [
        *(LooseEnd(alert.run.criterion, alert=alert) for alert in alerts),
        *(LooseEnd(run.criterion, paused=run) for run in paused.select_related("judge", "criterion__batch")),
        *(
            LooseEnd(each, disputes=disputes[each.pk])
            for each in Criterion.objects.filter(pk__in=disputes).select_related("batch")
        ),
    ]
    ends.sort(key=lambda end: end.criterion.batch.place_in_series, reverse=True)
    return sorted(ends, key=lambda end: (not end.severity, end.severity))


def count_loose_ends(ends: Sequence[LooseEnd]) -> str:
    counts = {
        _("Open alerts: %(count)s."): sum(bool(end.alert) for end in ends),
        _("Paused runs: %(count)s."): sum(bool(end.paused) for end in ends),
        _("Items that wait for an adjudicator: %(count)s."): sum(end.disputes for end in ends),
    }
    said = [text % {"count": f"{count:,}"} for text, count in counts.items() if count]
    return " ".join([_("There is more on earlier batches."), *said])
