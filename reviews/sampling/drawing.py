"""The draw: which entries chance reaches next. Whoever changes anything holds the sample's lock."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from judging.batches.lookups import in_pieces
from judging.runs.engine.states import CAP_REACHED
from judging.sql import execute, fetch, select, slots
from reviews.models import Sample, Stratum
from reviews.sampling.allocation import next_stratum

# Well under the least that adaptive allocation gives a stratum, so that only a latecomer falls short of it.
_LEAST_PART_OF_SHARE = 0.25
# For `NOT drawn`, SQLite could not use the index.
_UNDRAWN = """
    SELECT id, labelled, key FROM reviews_entry WHERE stratum_id = %s AND drawn = %s AND key > %s ORDER BY key LIMIT %s
"""
# A period's rows are judged in the order of time. A draw must wait until the run has made up for that.
_GROWING = """
    SELECT 1 FROM judging_run r WHERE r.id = reviews_stratum.run_id AND r.last_item IS NOT NULL
    AND (r.state = 'running' OR (r.state = 'paused' AND (r.live OR r.pause_reason <> %s)))
"""


def select_fixed_strata(sample_ids: Sequence[int]) -> list[Stratum]:
    """The strata that can be drawn from."""
    fixed = f"WHERE sample_id IN {slots(sample_ids)} AND NOT EXISTS ({_GROWING}) ORDER BY id"
    return select(Stratum, fixed, *sample_ids, CAP_REACHED) if sample_ids else []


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


def list_open_sizes(strata: Sequence[Stratum], audit_size: int) -> list[int]:
    """Each stratum's size, or 0 if the queue wants no more of it."""
    if sum(stratum.drawn for stratum in strata if stratum.audited) < audit_size:
        return [stratum.size for stratum in strata]
    owed = _count_shortfalls(strata, audit_size)
    return [each.size if each.unsettled or debt else 0 for each, debt in zip(strata, owed, strict=True)]


def _choose_stratum(strata: Sequence[Stratum], audit_size: int, past_audit: bool) -> Stratum | None:
    drawn, spreads = [stratum.drawn for stratum in strata], [stratum.spread for stratum in strata]
    index = next_stratum(list_open_sizes(strata, audit_size), drawn, spreads)
    if index is None and past_audit:
        index = next_stratum([stratum.size for stratum in strata], drawn, spreads)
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


class Undrawn(NamedTuple):
    pk: int
    labelled: bool
    key: int


def _walk(stratum: Stratum, page: int) -> Iterator[Undrawn]:
    after = -1
    while rows := fetch(_UNDRAWN, stratum.pk, False, after, page):
        yield from map(Undrawn._make, rows)
        after, page = rows[-1][2], min(page * 8, 5_000)


class Drawing:
    """One draw from a sample. Whatever chooses the strata, each gives up its entries in key order."""

    def __init__(self, sample: Sample, expected: int) -> None:
        self.sample, self._page = sample, min(expected, 500)
        is_open = sample.goal != Sample.Goal.SETTLED
        self.strata = select_fixed_strata([sample.pk]) if is_open else []
        self._walks: dict[Stratum, Iterator[Undrawn]] = {}
        self._heads: dict[Stratum, Undrawn] = {}
        self._reached: list[tuple[Stratum, Undrawn]] = []

    def peek(self, stratum: Stratum) -> Undrawn:
        if stratum not in self._heads:
            self._heads[stratum] = next(self._walks.setdefault(stratum, _walk(stratum, self._page)))
        return self._heads[stratum]

    def take(self, stratum: Stratum) -> Undrawn:
        """A picked label is drawn like any other entry, which is how it enters the estimate."""
        entry = self.peek(stratum)
        del self._heads[stratum]
        stratum.drawn += 1
        self._reached.append((stratum, entry))
        return entry

    def save(self) -> None:
        drawn_before = sum(stratum.drawn for stratum in self.strata) - len(self._reached)
        mark_drawn(self.sample, [entry.pk for _stratum, entry in self._reached], drawn_before)
        for stratum in dict(self._reached):
            execute("UPDATE reviews_stratum SET drawn = %s WHERE id = %s", stratum.drawn, stratum.pk)
        if any(entry.labelled for _stratum, entry in self._reached):
            self.sample.revision += 1
            self.sample.save(update_fields=["revision"])


def draw_entries(sample: Sample, count: int, *, past_audit: bool = False) -> list[int]:
    """Draw until `count` entries without a label have come up, and return their ids in the order drawn."""
    drawing, fresh = Drawing(sample, count), list[int]()
    while len(fresh) < count and (stratum := _choose_stratum(drawing.strata, sample.audit_limit, past_audit)):
        if not (entry := drawing.take(stratum)).labelled:
            fresh.append(entry.pk)
    drawing.save()
    return fresh
