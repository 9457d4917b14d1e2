"""How a queue stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db.models import Case, Count, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.lookups import LessThan
from django.utils import timezone

from judging.batches.lookups import in_pieces
from judging.kinds.values import CONFLICT, FAILED, UNSURE
from judging.models import Criterion, Run
from judging.runs.engine.states import CAP_REACHED
from reviews.models import AWAITED, DEADLOCKED, Entry, Label, Lease, Sample, Stratum
from reviews.sampling.drawing import count_audit_left, foresee_draws, select_fixed_strata
from reviews.sampling.samples import join_runs

_Counts = dict[int, Counter[str]]  # by sample
_RULING = Label.Source.RULING
_UNSETTLED = Q(stratum__outcome__in=[CONFLICT, FAILED])
_STRATA_AT_ONCE = 300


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
    open_items: int = 0  # what the queue would now serve to the person asking
    open_disputes: int = 0
    running: bool = False  # a run is going or paused, so more may come
    goal: str = ""  # a Sample.Goal. While it is open, what is left is the most that it could take

    @property
    def waiting(self) -> int:
        return self.audit_left + self.conflicts_left

    @property
    def with_others(self) -> int:
        return max(0, self.waiting - self.open_items)

    @property
    def done(self) -> bool:
        return bool(self.judged) and not (self.waiting or self.leased or self.disputed or self.running)


def disputed_entries(sample: Sample) -> QuerySet[Entry]:
    """The entries that have all of their votes and no majority."""
    return sample.entries.filter(DEADLOCKED).exclude(AWAITED)


def read_status(criterion: Criterion, user: AbstractUser | None = None) -> Status:
    return read_statuses([criterion], user)[0]


def read_statuses(
    criteria: Sequence[Criterion], user: AbstractUser | None = None, *, join: bool = True
) -> list[Status]:
    """The number of queries does not depend on the number of criteria, but for joining new outcomes to the samples."""
    join_runs(criteria if join else [])
    samples = {sample.pk: sample for sample in Sample.objects.filter(criterion__in=criteria)}
    strata: dict[int, list[Stratum]] = defaultdict(list)
    for stratum in select_fixed_strata(list(samples)):
        strata[stratum.sample_id].append(stratum)
    votes = Label.objects.filter(standing=True, reviewer=user.get_username() if user else "").exclude(source=_RULING)
    counts: _Counts = defaultdict(Counter)
    _count_entries(counts, samples, votes)
    _count_picks(counts, samples, strata, votes)
    _count_leases(counts, samples, votes, user)
    unfinished = Run.objects.filter(purpose=Run.Purpose.EVALUATION, state__in=[Run.State.RUNNING, Run.State.PAUSED])
    unfinished = unfinished.exclude(last_item__isnull=False, pause_reason=CAP_REACHED)  # That is all for the period.
    running = set(unfinished.filter(criterion__in=criteria).values_list("criterion", flat=True))
    by_criterion = {sample.criterion_id: sample for sample in samples.values()}
    found = [by_criterion.get(criterion.pk) or Sample(criterion=criterion) for criterion in criteria]
    return [_add_up(each, strata[each.pk], counts[each.pk], each.criterion_id in running) for each in found]


def _add_up(sample: Sample, strata: Sequence[Stratum], counts: Counter[str], running: bool) -> Status:
    drawing = () if sample.goal == Sample.Goal.SETTLED else strata
    undrawn_unsettled = sum(stratum.size - stratum.drawn for stratum in drawing if stratum.unsettled)
    to_draw = max(0, count_audit_left(drawing, sample.audit_limit) - counts["audited_done"])
    audit_left = to_draw + counts["awaited_audited"]
    conflicts_left = undrawn_unsettled - counts["unsettled_done"] + counts["awaited"] - counts["awaited_audited"]
    elsewhere = counts["offline"] + counts["voted"] + counts["taken"]
    return Status(
        audit_size=sample.audit_size,
        audit_left=audit_left,
        conflicts_left=conflicts_left,
        judged=sum(stratum.size for stratum in strata),
        labelled=counts["count"],
        picked=counts["picked"],
        unsure=counts["unsure"],
        leased=counts["leased"],
        reserved=counts["offline"],
        disputed=counts["disputed"],
        open_items=max(0, audit_left + conflicts_left - elsewhere) + counts["held"],
        open_disputes=counts["disputed"] - counts["taken_disputes"],
        running=running,
        goal=sample.goal,
    )


def _count_entries(counts: _Counts, samples: Mapping[int, Sample], votes: QuerySet[Label]) -> None:
    entries = Entry.objects.filter(sample__in=samples).values("sample")
    labelled = entries.filter(labelled=True).annotate(
        count=Count("pk"),
        picked=Count("pk", filter=Q(drawn=False)),
        unsure=Count("pk", filter=Q(gold=UNSURE)),
        disputed=Count("pk", filter=DEADLOCKED & ~AWAITED),
    )
    awaited = entries.filter(AWAITED).annotate(
        awaited=Count("pk"),
        awaited_audited=Count("pk", filter=~_UNSETTLED),
        offline=Count("pk", filter=Q(reserved=True)),
        voted=Count("pk", filter=Q(Exists(votes.filter(entry=OuterRef("pk"))), reserved=False)),
    )
    _add_rows(counts, chain(labelled, awaited))


def _add_rows(counts: _Counts, rows: Iterable[Any]) -> None:
    for row in rows:
        counts[row.pop("sample")].update(row)


def _count_picks(
    counts: _Counts, samples: Mapping[int, Sample], strata: Mapping[int, list[Stratum]], votes: QuerySet[Label]
) -> None:
    """Find the labelled items that the draw is going to reach. Each takes a place in the audit and needs no label."""
    reached = []
    for sample in (
        sample for sample in samples.values() if counts[sample.pk]["picked"] and sample.goal != Sample.Goal.SETTLED
    ):
        ahead = foresee_draws(strata[sample.pk], sample.audit_limit)
        for stratum in (stratum for stratum in strata[sample.pk] if ahead[stratum.pk]):
            last = stratum.entries.filter(drawn__in=[False]).order_by("key").values("key")[ahead[stratum.pk] - 1 :][:1]
            whole = stratum.drawn + ahead[stratum.pk] == stratum.size
            reached.append(Q(stratum=stratum) if whole else Q(stratum=stratum, key__lte=Subquery(last)))
    overlaps: Any = LessThan(F("key") / 100 % 100, F("sample__overlap_percent"))
    done = Q(ruled=True) | Q(
        given__gte=Case(When(overlaps, then=F("sample__overlap_reviewers")), default=1, output_field=IntegerField())
    )
    for piece in in_pieces(reached, _STRATA_AT_ONCE):
        picks = Entry.objects.filter(reduce(or_, piece), sample__in=samples, labelled=True, drawn=False)
        rows = picks.values("sample").annotate(
            audited_done=Count("pk", filter=done & ~_UNSETTLED),
            unsettled_done=Count("pk", filter=done & _UNSETTLED),
            voted=Count("pk", filter=~done & Q(Exists(votes.filter(entry=OuterRef("pk"))))),
        )
        _add_rows(counts, rows)


def _count_leases(
    counts: _Counts, samples: Mapping[int, Sample], votes: QuerySet[Label], user: AbstractUser | None
) -> None:
    """`taken` are awaited items whose free seats others hold. `held` are the person's own that are not awaited."""
    live = Lease.objects.filter(sample__in=samples, expires_at__gt=timezone.now()).select_related("entry")
    by_entry: dict[Entry, list[Any]] = defaultdict(list)
    for lease in live.annotate(voted=Exists(votes.filter(entry=OuterRef("entry")))):
        by_entry[lease.entry].append(lease)
    for entry, leases in by_entry.items():
        own = counts[entry.sample_id]
        others = [lease for lease in leases if not user or lease.user_id != user.pk]
        own["leased"] += entry.is_awaited or entry.is_disputed
        is_counted = entry.is_awaited and not entry.reserved
        for lease in (lease for lease in leases if lease not in others and lease.source != _RULING):
            own["held"] += lease.wants_vote and not (is_counted or lease.voted)
        if entry.is_disputed:
            own["taken_disputes"] += any(lease.source == _RULING for lease in others)
        elif is_counted and others == leases and not leases[0].voted:
            own["taken"] += entry.given + len(others) >= entry.wanted
