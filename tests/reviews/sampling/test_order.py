"""The order in which the queue serves items."""

import pytest

from reviews.models import Entry
from reviews.offline.draws import draw_items
from reviews.queue.leases import serve_next
from reviews.queue.status import read_status
from reviews.sampling.allocation import next_stratum
from reviews.sampling.samples import catch_up, set_audit_size
from tests.support.batches import make_pairs
from tests.support.queues import expire_leases, judged, label_ids, strata_of, vote, work_through


def order_in_memory(sample, count, new_spreads=None):
    """What the coverage simulations do: next_stratum over strata that are each in a random order."""
    strata = list(sample.strata.all())
    waiting = [list(each.entries.order_by("key").values_list("item", flat=True)) for each in strata]
    drawn, spreads, order = [0] * len(strata), [each.spread for each in strata], []
    for turn in range(count):
        spreads = (new_spreads or {}).get(turn, spreads)
        index = next_stratum([len(items) for items in waiting], drawn, spreads)
        order.append(waiting[index][drawn[index]])
        drawn[index] += 1
    return order


def test_the_page_serves_the_simulated_order_also_when_the_spreads_adapt(criterion, reviewer):
    sample = catch_up(criterion)
    expected = order_in_memory(sample, 100, {20: [0.3, 2.0, 1.0]})
    lease, served = serve_next(criterion, reviewer), []
    while lease:
        served.append(lease.entry.item_id)
        if len(served) == 20:
            for stratum, spread in zip(sample.strata.all(), [0.3, 2.0, 1.0], strict=True):
                sample.strata.filter(pk=stratum.pk).update(spread=spread)
        lease = vote(lease, "a")
    assert served == expected


def test_offline_draws_follow_the_same_order_in_any_portions(db):
    criterion = judged(make_pairs(count=1500))
    set_audit_size(criterion, 1500)
    expected = order_in_memory(catch_up(criterion), 1400)
    assert [item.pk for count in (1, 7, 1392) for item in draw_items(criterion, count)] == expected


def test_the_queue_is_the_audit_and_every_conflict_and_failure(db, reviewer):
    criterion = judged(make_pairs(count=100), lambda number: ["conflict", "failed", "a", "a", "b"][number % 5])
    set_audit_size(criterion, 12)
    status = read_status(criterion)
    assert (status.audit_left, status.conflicts_left, status.waiting) == (12, 40, 52)
    outcomes = [entry.stratum.outcome for entry in work_through(criterion, reviewer)]
    assert strata_of(criterion) == {"a": (40, 8), "b": (20, 4), "conflict": (20, 20), "failed": (20, 20)}
    assert set(outcomes[:8]) == {"a", "b", "conflict", "failed"}
    assert set(outcomes[-20:]) == {"conflict", "failed"}
    assert read_status(criterion).done

    set_audit_size(criterion, 15)
    assert read_status(criterion).waiting == len(work_through(criterion, reviewer)) == 3


def test_draw_goes_past_the_audit_after_the_conflicts(criterion):
    set_audit_size(criterion, 5)
    draw_items(criterion, 15)
    assert strata_of(criterion)["conflict"] == (10, 10)
    assert len(draw_items(criterion, 500)) == 85
    assert draw_items(criterion, 1) == []


def test_an_abandoned_item_comes_before_new_ones(criterion, people):
    abandoned = serve_next(criterion, people[0]).entry
    assert serve_next(criterion, people[1]).entry != abandoned
    people[1].leases.all().delete()
    expire_leases()
    assert abandoned in {serve_next(criterion, person).entry for person in people[1:]}
    assert Entry.objects.filter(drawn=True).count() == 2


@pytest.mark.parametrize("offline", [False, True])
def test_a_picked_label_is_drawn_only_when_its_turn_comes(criterion, reviewer, offline):
    order = order_in_memory(catch_up(criterion), 50)
    picked = criterion.batch.items.filter(pk__in=[order[0], order[1], order[49]])
    label_ids(criterion, [item.external_id for item in picked], sampling="picked")
    assert not Entry.objects.filter(drawn=True).exists()
    revision = catch_up(criterion).revision

    served = draw_items(criterion, 1)[0].pk if offline else serve_next(criterion, reviewer).entry.item_id
    assert served == order[2]
    assert set(Entry.objects.filter(drawn=True).values_list("item", flat=True)) == set(order[:3])
    assert catch_up(criterion).revision > revision
    assert (read_status(criterion).picked, read_status(criterion).waiting) == (1, 97)
