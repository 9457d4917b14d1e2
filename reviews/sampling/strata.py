"""Putting items into strata as their outcomes arrive. The caller holds the sample's lock."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import connection
from django.db.models import F

from judging.kinds.values import CONFLICT, EQUAL, FAILED, POOLED, UNSETTLED
from judging.models import Criterion, Item, Outcome, Run
from reviews.models import Bookmark, Entry, Sample, Stratum
from reviews.sampling.allocation import default_spread
from reviews.sampling.merging import group_thin
from reviews.sampling.seen_labels import find_seen_entries

_OUTCOMES_AT_ONCE = 5_000
_FIRST_LIVE_WAVE = 200

# `failed_in` is -1 for an item without a stratum or in a superseded one, the wave for one that this run failed on
# before, and -2 for one that stays put. A failure that has been drawn stays: a stratum that took in drawn items would
# overrepresent them.
# Subqueries make each row a look-up. Given joins, PostgreSQL takes a new sample for empty and scans it for each row.
_ARRIVALS = """
    SELECT o.item_id,
        (SELECT CASE WHEN i.equal AND %s THEN 'equal' ELSE o.value END
         FROM judging_item i WHERE i.id = o.item_id) AS value,
        (SELECT i.key FROM judging_item i WHERE i.id = o.item_id) AS key,
        (SELECT i.lineup FROM judging_item i WHERE i.id = o.item_id) AS lineup,
        coalesce((
            SELECT CASE
                WHEN e.drawn OR s.outcome <> 'failed' THEN -2
                WHEN s.run_id = o.run_id THEN s.wave
                WHEN s.id IN ({superseded}) THEN -1
                ELSE -2
            END
            FROM reviews_entry e JOIN reviews_stratum s ON s.id = e.stratum_id
            WHERE e.item_id = o.item_id AND e.sample_id = %s
        ), -1) AS failed_in
    FROM judging_outcome o
    WHERE o.run_id = %s AND o.id > %s AND o.id <= %s
"""
_JOIN = """
    WITH homes (value, lineup, failed_in, stratum_id) AS (VALUES {homes}), arrivals AS MATERIALIZED ({arrivals})
    INSERT INTO reviews_entry
        (sample_id, item_id, key, stratum_id, drawn, wanted, reserved, votes, gold, labelled, given, ruled)
    SELECT %s, a.item_id, a.key, h.stratum_id, a.value = 'equal', 0, FALSE, '[]', '', FALSE, 0, FALSE
    FROM arrivals a CROSS JOIN homes h
    WHERE h.value = a.value AND h.lineup = a.lineup AND h.failed_in = a.failed_in
    ON CONFLICT (item_id, sample_id) DO UPDATE
    SET stratum_id = excluded.stratum_id, drawn = reviews_entry.drawn OR excluded.drawn
    RETURNING stratum_id, drawn
"""


def join_outcomes(sample: Sample, criterion: Criterion, run_id: int, revision: int) -> bool:
    """Join the next piece of a run's outcomes, and say whether it was the last. `revision` was read beforehand."""
    bookmark = Bookmark.objects.get_or_create(run_id=run_id)[0]
    if bookmark.revision is not None and bookmark.revision >= revision:
        return True  # Someone else did it while this caller waited for the lock.
    outcomes = Outcome.objects.filter(run_id=run_id, pk__gt=bookmark.last_outcome).order_by("pk")
    ids = list(outcomes.values_list("pk", flat=True)[:_OUTCOMES_AT_ONCE])
    if ids:
        _join_range(sample, criterion, run_id, bookmark.last_outcome, ids[-1])
        bookmark.last_outcome = ids[-1]
    done = len(ids) < _OUTCOMES_AT_ONCE
    if done:
        _merge_thin(sample, criterion.spec.ordered, run_id, revision)
    bookmark.revision = revision if done else None
    bookmark.save()
    return done


def _merge_thin(sample: Sample, ordered: Sequence[str], run_id: int, revision: int) -> None:
    """Once the run has ended, and only before its first draw: strata drawn at different rates make no one sample."""
    if not (
        ordered and Run.objects.filter(pk=run_id, revision=revision, concluded=F("total")).exclude(live=True).exists()
    ):
        return
    waves = defaultdict(list)
    for stratum in sample.strata.filter(run_id=run_id).exclude(outcome__in=[FAILED, POOLED, UNSETTLED]):
        waves[stratum.wave].append(stratum)
    for strata in waves.values():
        if any(stratum.drawn or stratum.outcome not in ordered for stratum in strata):
            continue
        strata.sort(key=lambda stratum: ordered.index(stratum.outcome))
        for group in group_thin([stratum.size for stratum in strata]):
            if len(group) > 1:
                _merge(sample, [strata[at] for at in group])


def _merge(sample: Sample, strata: list[Stratum]) -> None:
    kept = max(strata, key=lambda stratum: stratum.size)
    others = [stratum.pk for stratum in strata if stratum != kept]
    Entry.objects.filter(stratum__in=others).update(stratum=kept)
    Stratum.objects.filter(pk__in=others).delete()
    kept.outcome, kept.size = f"{strata[0].outcome}-{strata[-1].outcome}", sum(stratum.size for stratum in strata)
    kept.save(update_fields=["outcome", "size"])
    sample.revision += 1
    sample.save(update_fields=["revision"])


def _find_superseded(sample: Sample, run_id: int) -> list[int]:
    """The strata of failures that this run sorts afresh: those of earlier runs that failed on most of their items.

    Otherwise one badly set-up judge would send the whole batch to people for good.
    """
    earlier = sample.strata.filter(run_id__lt=run_id, outcome=FAILED, size__gt=F("drawn")).select_related("run")
    broken = [each for each in earlier if 2 * each.run.outcomes.filter(value=FAILED).count() > each.run.concluded]
    # After a run over a chosen part, items drawn from all of the failures would have to speak for the rest alone.
    if broken and Run.objects.get(pk=run_id).selection:
        return [stratum.pk for stratum in broken if not stratum.drawn]
    return [stratum.pk for stratum in broken]


def _join_range(sample: Sample, criterion: Criterion, run_id: int, after: int, last: int) -> None:
    # Where a run's first equal pairs are in ordinary strata, so must the rest be, or labels would overrepresent them.
    sets_equal_apart = not Run.objects.filter(pk=run_id, unbriefed=True).exists()
    span = [sets_equal_apart, sample.pk, run_id, after, last]
    superseded = _find_superseded(sample, run_id)
    arrivals = _ARRIVALS.format(superseded=", ".join(map(str, superseded)) or "NULL")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT value, lineup, failed_in FROM ({arrivals}) a ORDER BY 3, 1, 2", span)
        groups = [group for group in cursor.fetchall() if group[2] >= -1]
        if not groups:
            return
        homes = _find_homes(sample, criterion, run_id, groups)
        statement = _JOIN.format(homes=", ".join(["(%s, %s, %s, %s)"] * len(homes)), arrivals=arrivals)
        cursor.execute(statement, [*(cell for home in homes for cell in home), *span, sample.pk])
        joined = Counter(cursor.fetchall())
    for (stratum_id, drawn), count in joined.items():
        Stratum.objects.filter(pk=stratum_id).update(size=F("size") + count, drawn=F("drawn") + count * drawn)
    shrunk = list(sample.strata.filter(pk__in=superseded))
    if any(failed_in >= 0 for _value, _lineup, failed_in in groups):
        shrunk += sample.strata.filter(run_id=run_id, outcome=FAILED)
    for stratum in shrunk:
        Stratum.objects.filter(pk=stratum.pk).update(size=stratum.entries.count())
    # A retry empties a stratum of failures, or takes them back between the two statements above.
    if shrunk or any(value == FAILED for value, _lineup, _failed_in in groups):
        sample.strata.filter(size=0).delete()
    sample.revision += 1
    sample.save(update_fields=["revision"])


def _find_homes(
    sample: Sample, criterion: Criterion, run_id: int, groups: list[tuple[str, str, int]]
) -> list[tuple[str, str, int, int]]:
    """Add to each group the id of the stratum that it joins, making those that are new."""
    strata = {(stratum.outcome, stratum.wave): stratum for stratum in sample.strata.filter(run_id=run_id)}
    # A live batch starts a wave each time it doubles, so that early labels never speak for all later traffic.
    wave = (
        (sum(stratum.size for stratum in strata.values()) // _FIRST_LIVE_WAVE).bit_length()
        if criterion.batch.live and not criterion.batch.is_period  # Nothing is drawn from that until it closes.
        else 0
    )
    homes, pools = [], _is_pooled(sample, criterion, run_id, {name for name, _wave in strata} - {EQUAL})
    for value, lineup, failed_in in groups:
        name = criterion.spec.choose_stratum(value, Item(lineup=lineup).model_names, criterion.batch)
        name = UNSETTLED if criterion.batch.is_period and name in (CONFLICT, FAILED) else name
        name = POOLED if pools and value != EQUAL else name
        home = (name, max(wave, failed_in + 1))
        if home not in strata:
            strata[home] = sample.strata.create(run_id=run_id, outcome=name, wave=home[1], spread=default_spread(name))
        homes.append((value, lineup, failed_in, strata[home].pk))
    return homes


def _is_pooled(sample: Sample, criterion: Criterion, run_id: int, begun: set[str]) -> bool:
    """Whether the run could have been fitted to a random sample that was imported first, and so must not sort it."""
    if begun:
        return POOLED in begun
    if not 0 < sample.entries.filter(labelled=True).count() < criterion.batch.item_count:
        return False
    return find_seen_entries(sample, Run.objects.get(pk=run_id)).filter(drawn=True, stratum=None).exists()
