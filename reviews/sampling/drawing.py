"""The draw: which entries chance reaches next. Whoever changes anything holds the sample's lock."""

from collections.abc import Iterator, Sequence
from copy import copy

from judging.batches.lookups import in_pieces
from judging.sql import execute, fetch, select, slots
from reviews.models import Sample, Stratum
from reviews.sampling.allocation import next_stratum

# Well under the least that adaptive allocation gives a stratum, so that only a latecomer falls short of it.
_LEAST_PART_OF_SHARE = 0.25
# For `NOT drawn`, SQLite could not use the index.
_UNDRAWN = """
    SELECT id, labelled, key FROM reviews_entry WHERE stratum_id = %s AND drawn = %s AND key > %s ORDER BY key LIMIT %s
"""


def mark_drawn(sample: Sample, entry_ids: Sequence[int], drawn_before: int) -> None:
    changes = spell_drawn(sample, drawn_before)
    for piece in in_pieces(entry_ids):
        execute(f"UPDATE reviews_entry SET {changes} WHERE id IN {slots(piece)}", *piece)


def spell_drawn(sample: Sample, drawn_before: int) -> str:
    return f"drawn = TRUE, draw_serial = {drawn_before + 1:d}, wanted = {spell_wanted(sample)}"


def spell_wanted(sample: Sample) -> str:
    """SQL for how many people an entry goes to: by digits of the key that neither draw nor held-out share uses."""
    return f"CASE WHEN key / 100 %% 100 < {sample.overlap_percent:d} THEN {sample.overlap_reviewers:d} ELSE 1 END"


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


def foresee_draws(strata: Sequence[Stratum], audit_size: int) -> dict[int, int]:
    """How many more entries the queue will draw from each stratum, if the allocation stays as it is."""
    if audit_size >= sum(stratum.size for stratum in strata if stratum.audited):
        return {stratum.pk: stratum.size - stratum.drawn for stratum in strata}
    copies = [copy(stratum) for stratum in strata]
    for stratum in copies:
        stratum.drawn = stratum.drawn if stratum.audited else stratum.size
    while chosen := _choose_stratum(copies, audit_size, False):
        chosen.drawn += 1
    return {after.pk: after.drawn - before.drawn for before, after in zip(strata, copies, strict=True)}


def _walk(stratum: Stratum, page: int) -> Iterator[tuple[int, bool]]:
    """Yield the ids of the undrawn entries in key order, each with whether it has a label."""
    after = -1
    while rows := fetch(_UNDRAWN, stratum.pk, False, after, page):
        for pk, labelled, after in rows:  # noqa: B007
            yield pk, labelled
        page = min(page * 8, 5_000)


def draw_entries(sample: Sample, count: int, *, past_audit: bool = False) -> list[int]:
    """Draw until `count` entries without a label have come up, and return their ids in the order drawn.

    Picked labels on the way are drawn too, which is how they enter the estimate.
    """
    if sample.goal == Sample.Goal.SETTLED:
        return []
    strata = select(Stratum, "WHERE sample_id = %s ORDER BY id", sample.pk)
    walks: dict[Stratum, Iterator[tuple[int, bool]]] = {}
    reached: list[int] = []
    fresh: list[int] = []
    while len(fresh) < count and (stratum := _choose_stratum(strata, sample.audit_limit, past_audit)):
        if stratum not in walks:
            walks[stratum] = _walk(stratum, min(count, 500))
        pk, labelled = next(walks[stratum])
        stratum.drawn += 1
        reached.append(pk)
        if not labelled:
            fresh.append(pk)
    mark_drawn(sample, reached, sum(stratum.drawn for stratum in strata) - len(reached))
    for stratum in walks:
        execute("UPDATE reviews_stratum SET drawn = %s WHERE id = %s", stratum.drawn, stratum.pk)
    if len(reached) > len(fresh):
        sample.revision += 1
        sample.save(update_fields=["revision"])
    return fresh
