"""Several people on one item: overlap, the gold rule, adjudication and assignments."""

import pytest

from judging.errors import InputError
from judging.kinds import SPECS
from reviews.labels.gold import choose_gold
from reviews.models import Entry
from reviews.offline.draws import draw_items
from reviews.queue.assignments import BOTH, LABELS, assign_reviewers, open_criteria
from reviews.queue.leases import pick_item, serve_next, undo_label
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size, set_overlap
from tests.support.batches import make_choices, make_pairs
from tests.support.queues import judged, label_ids, vote, work_through


@pytest.mark.parametrize(
    ("votes", "ruling", "gold"),
    [
        ("", "", ""),
        ("a", "", "a"),
        ("a b", "", ""),
        ("a a b", "", "a"),
        ("a b tie", "", ""),
        ("a a b tie", "", ""),
        ("a unsure", "", ""),
        ("a unsure unsure", "", "unsure"),
        ("a a a", "b", "b"),
        ("", "tie", "tie"),
    ],
)
def test_gold_is_a_ruling_else_a_strict_majority_else_nothing(votes, ruling, gold):
    assert choose_gold(SPECS["pair"], votes.split(), ruling) == gold


def test_the_chosen_share_goes_to_several_people(db):
    criterion = judged(make_pairs(count=2000))
    set_overlap(criterion, 25, 3)
    draw_items(criterion, 2000)
    assert set(Entry.objects.values_list("wanted", flat=True)) == {1, 3}
    assert Entry.objects.filter(wanted=3).count() == pytest.approx(500, abs=60)


def test_a_shared_item_is_held_by_as_many_people_as_it_wants(criterion, people):
    set_overlap(criterion, 100, 2)
    first, second, third = (serve_next(criterion, person).entry for person in people)
    assert first == second != third


def test_overlap_can_be_raised_and_lowered_after_labelling(criterion, people):
    set_audit_size(criterion, 0)
    work_through(criterion, people[0])
    set_overlap(criterion, 100, 2)
    assert serve_next(criterion, people[0]) is None
    assert (read_status(criterion).waiting, read_status(criterion).done) == (10, False)
    set_overlap(criterion, 0, 2)
    assert read_status(criterion).done


def test_a_deadlock_waits_for_all_votes_and_then_for_an_adjudicator(criterion, people, admin):
    set_audit_size(criterion, 0)
    set_overlap(criterion, 100, 3)
    work_through(criterion, people[0], "a")
    work_through(criterion, people[1], "b")
    assert serve_next(criterion, admin, "ruling") is None
    work_through(criterion, people[2], "tie")
    assert (read_status(criterion).disputed, read_status(criterion).done) == (10, False)

    assign_reviewers(criterion.batch, {people[0].pk: BOTH})
    lease = serve_next(criterion, admin, "ruling")
    assert serve_next(criterion, people[0], "ruling").entry != lease.entry
    following = vote(lease, "b")
    assert read_status(criterion).disputed == 9
    undo_label(criterion, admin, "ruling", following.pk)
    assert read_status(criterion).disputed == 10
    vote(lease, "a")
    assert list(lease.entry.labels.values_list("gold", flat=True)) == ["a", "", "", "b", "", "a"]
    assert Entry.objects.get(pk=lease.entry_id).votes == ["a", "b", "tie"]


def test_a_ruling_outlasts_later_votes_and_gives_way_to_a_later_ruling(criterion, admin, people):
    item = criterion.batch.items.get(external_id="1")
    vote(pick_item(criterion, admin, item, "ruling"), "b")
    label_ids(criterion, [1], "a")
    assert item.entries.values_list("gold", "drawn").get() == ("b", False)
    lease = pick_item(criterion, people[0], item, "ruling")
    with pytest.raises(InputError, match="no longer adjudicate"):
        vote(lease, "tie")
    assign_reviewers(criterion.batch, {people[0].pk: BOTH})
    vote(lease, "tie")
    assert item.entries.get().gold == "tie"


def test_an_assignment_limits_the_reviewer_and_the_batch(db, people, admin, viewer):
    assigned, _other, _choices = make_pairs("assigned"), make_pairs("other"), make_choices()
    assign_reviewers(assigned, {people[0].pk: LABELS, people[1].pk: BOTH})

    def rights(user):
        return {criterion.batch.name: each.adjudicates for criterion, each in open_criteria(user)}

    assert [rights(person) for person in people] == [{"assigned": False}, {"assigned": True}, {"other": False}]
    assert (rights(admin), rights(viewer)) == ({"assigned": True, "other": True}, {})
    assign_reviewers(assigned, {})
    assert rights(people[0]) == {"assigned": False, "other": False}
