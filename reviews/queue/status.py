"""How a queue stands."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from judging.kinds.values import UNSURE
from judging.models import Criterion, Run
from reviews.models import AWAITED, DEADLOCKED, Entry, Sample
from reviews.sampling.drawing import count_audit_left
from reviews.sampling.samples import catch_up


@dataclass(frozen=True)
class Status:
    """Counts of items. What is left includes those that are leased, reserved or waiting for a second vote."""

    audit_size: int
    audit_left: int = 0
    conflicts_left: int = 0  # with the failed items
    judged: int = 0
    labelled: int = 0
    picked: int = 0  # labelled, and not reached by the draw
    unsure: int = 0
    leased: int = 0
    reserved: int = 0
    disputed: int = 0
    running: bool = False  # a run is going or paused, so more may come

    @property
    def waiting(self) -> int:
        return self.audit_left + self.conflicts_left

    @property
    def done(self) -> bool:
        return bool(self.judged) and not (self.waiting or self.leased or self.disputed or self.running)


def disputed_entries(sample: Sample) -> QuerySet[Entry]:
    """The entries that have all of their votes and no majority."""
    return sample.entries.filter(DEADLOCKED).exclude(AWAITED)


def read_status(criterion: Criterion) -> Status:
    sample = catch_up(criterion)
    strata = list(sample.strata.all())
    unsettled = Q(stratum__in=[stratum.pk for stratum in strata if stratum.unsettled])
    audited = Q(stratum__in=[stratum.pk for stratum in strata if not stratum.unsettled])
    labels = sample.entries.filter(labelled=True).aggregate(
        count=Count("pk"),
        picked=Count("pk", filter=Q(drawn=False)),
        picked_unsettled=Count("pk", filter=Q(drawn=False) & unsettled),
        picked_audited=Count("pk", filter=Q(drawn=False) & audited),
        unsure=Count("pk", filter=Q(gold=UNSURE)),
    )
    awaited = sample.entries.filter(AWAITED).aggregate(
        count=Count("pk"), unsettled=Count("pk", filter=unsettled), offline=Count("pk", filter=Q(reserved=True))
    )
    undrawn_unsettled = sum(stratum.size - stratum.drawn for stratum in strata if stratum.unsettled)
    undrawn_audited = sum(stratum.size - stratum.drawn for stratum in strata if not stratum.unsettled)
    audit_to_draw = min(count_audit_left(strata, sample.audit_size), undrawn_audited - labels["picked_audited"])
    unfinished = [Run.State.RUNNING, Run.State.PAUSED]
    return Status(
        audit_size=sample.audit_size,
        audit_left=max(0, audit_to_draw) + awaited["count"] - awaited["unsettled"],
        conflicts_left=max(0, undrawn_unsettled - labels["picked_unsettled"]) + awaited["unsettled"],
        judged=sum(stratum.size for stratum in strata),
        labelled=labels["count"],
        picked=labels["picked"],
        unsure=labels["unsure"],
        leased=sample.leases.filter(expires_at__gt=timezone.now()).values("entry").distinct().count(),
        reserved=awaited["offline"],
        disputed=disputed_entries(sample).count(),
        running=criterion.runs.filter(purpose=Run.Purpose.EVALUATION, state__in=unfinished).exists(),
    )
