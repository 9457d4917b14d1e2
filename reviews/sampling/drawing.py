"""The draw: which entries chance reaches next. Whoever changes anything holds the sample's lock."""

from collections.abc import Iterator, Sequence

from django.db.models import Case, Expression, F, Value, When
from django.db.models.lookups import LessThan

from judging.batches.lookups import in_pieces
from reviews.models import Entry, Sample, Stratum
from reviews.sampling.allocation import next_stratum

# Well under the least that adaptive allocation gives a stratum, so that only a latecomer falls short of it.
_LEAST_PART_OF_SHARE = 0.25


def count_wanted(sample: Sample) -> Expression:
    """How many people an entry goes to. It goes by digits of the key that neither draw nor held-out share uses."""
    if not sample.overlap_percent:
        return Value(1)
    return Case(When(LessThan(F("key") / 100 % 100, sample.overlap_percent), then=sample.overlap_reviewers), default=1)


def count_audit_left(strata: Sequence[Stratum], audit_size: int) -> int:
    """How many more draws the audit takes."""
    audited = [stratum for stratum in strata if stratum.audited]
    left = min(audit_size, sum(stratum.size for stratum in audited)) - sum(stratum.drawn for stratum in audited)
    return max(left, sum(_count_shortfalls(strata, audit_size)))


def _count_shortfalls(strata: Sequence[Stratum], audit_size: int) -> list[int]:
    """What each stratum is owed even once the audit is spent. Without it, one that came late would get no label."""
    total = sum(stratum.size for stratum in strata if stratum.audited)
    part = min(1, _LEAST_PART_OF_SHARE * audit_size / max(total, 1))
    return [max(0, int(part * stratum.size) - stratum.drawn) if stratum.audited else 0 for stratum in strata]


def _choose_stratum(strata: Sequence[Stratum], audit_size: int, past_audit: bool) -> Stratum | None:
    sizes = [stratum.size for stratum in strata]
    drawn = [stratum.drawn for stratum in strata]
    spreads = [stratum.spread for stratum in strata]
    open_sizes = sizes
    if sum(stratum.drawn for stratum in strata if stratum.audited) >= audit_size:
        owed = _count_shortfalls(strata, audit_size)
        open_sizes = [each.size if each.unsettled or debt else 0 for each, debt in zip(strata, owed, strict=True)]
    index = next_stratum(open_sizes, drawn, spreads)
    if index is None and past_audit:
        index = next_stratum(sizes, drawn, spreads)
    return None if index is None else strata[index]


def _walk(stratum: Stratum, page: int) -> Iterator[tuple[int, bool]]:
    """Yield the ids of the undrawn entries in key order, each with whether it has a label."""
    # `drawn=False` would be written as NOT drawn, for which SQLite cannot use the index.
    undrawn = Entry.objects.filter(stratum=stratum, drawn__in=[False]).order_by("key")
    after = -1
    while rows := list(undrawn.filter(key__gt=after).values_list("pk", "labelled", "key")[:page]):
        for pk, labelled, after in rows:  # noqa: B007
            yield pk, labelled
        page = min(page * 8, 5_000)


def draw_entries(sample: Sample, count: int, *, past_audit: bool = False) -> list[int]:
    """Draw until `count` entries without a label have come up, and return their ids in the order drawn.

    Picked labels on the way are drawn too, which is how they enter the estimate.
    """
    strata = list(sample.strata.all())
    walks: dict[Stratum, Iterator[tuple[int, bool]]] = {}
    reached: list[int] = []
    fresh: list[int] = []
    while len(fresh) < count and (stratum := _choose_stratum(strata, sample.audit_size, past_audit)):
        if stratum not in walks:
            walks[stratum] = _walk(stratum, min(count, 500))
        pk, labelled = next(walks[stratum])
        stratum.drawn += 1
        reached.append(pk)
        if not labelled:
            fresh.append(pk)
    for piece in in_pieces(reached):
        Entry.objects.filter(pk__in=piece).update(drawn=True, wanted=count_wanted(sample))
    for stratum in walks:
        stratum.save(update_fields=["drawn"])
    if len(reached) > len(fresh):
        sample.revision += 1
        sample.save(update_fields=["revision"])
    return fresh
