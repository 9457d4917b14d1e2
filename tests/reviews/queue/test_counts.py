"""The Review list counts what the queue will serve, and the queue serves only what is still wanted."""

import random
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from judging.errors import InputError
from reviews.offline.draws import draw_items
from reviews.queue.assignments import ADJUDICATES, LABELS, assign_reviewers, read_rights
from reviews.queue.leases import pick_item, serve_next, undo_label
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size, set_overlap
from tests.support.batches import make_pairs
from tests.support.queues import judged, label_ids, vote, work_through


def dispute(criterion, *ids):
    for name, label in [("one", "a"), ("two", "b")]:
        label_ids(criterion, ids, label, reviewer=name)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_the_list_says_how_many_items_the_queue_then_serves(criterion, people, client, seed):
    chance, me = random.Random(seed), people[0]
    set_audit_size(criterion, chance.choice([0, 12, 30, 200]))
    set_overlap(criterion, chance.choice([0, 50, 100]), chance.choice([2, 3]))
    for name in ("outsider", me.username):
        label_ids(criterion, chance.sample(range(1, 101), chance.randrange(1, 25)), reviewer=name)
    for person in chance.sample(people, 3):
        lease = serve_next(criterion, person)
        for _ in range(chance.randrange(4)):
            lease = lease and vote(lease, "a")
    draw_items(criterion, chance.randrange(1, 5))
    client.force_login(me)
    listed = re.search(r"(\d+) waiting", client.get(reverse("queues")).text)[1]
    assert int(listed) == len(work_through(criterion, me))
    assert "Start labelling" not in client.get(reverse("queues")).text


def test_the_list_takes_the_same_queries_for_any_number_of_batches(db, reviewer, client):
    client.force_login(reviewer)
    counts = []
    for names in ("a", "bcdef"):
        for name in names:
            set_audit_size(criterion := judged(make_pairs(name, 20)), 5)
            label_ids(criterion, [1, 2])
            serve_next(criterion, reviewer)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("queues"))
        counts.append(len(queries))
    assert counts == [14, 14]


@pytest.mark.parametrize("settle", ["ruling", "vote"])
def test_a_dispute_that_has_been_settled_is_not_served_again(criterion, admin, people, settle):
    assign_reviewers(criterion.batch, {people[0].pk: ADJUDICATES})
    dispute(criterion, 1)
    item = serve_next(criterion, people[0], "ruling").entry.item
    if settle == "ruling":
        vote(pick_item(criterion, admin, item, "ruling"), "a")
    else:
        label_ids(criterion, [1], "a", reviewer="three")
    assert read_status(criterion).leased == 0
    assert serve_next(criterion, people[0], "ruling") is None


def test_an_item_labelled_offline_meanwhile_is_not_served_again(criterion, reviewer):
    first = serve_next(criterion, reviewer).entry
    label_ids(criterion, [first.item.external_id], reviewer=reviewer.username)
    assert serve_next(criterion, reviewer).entry != first


def test_an_adjudicator_who_turns_to_the_disputes_lets_go_of_their_item(criterion, admin, reviewer):
    held = serve_next(criterion, admin).entry
    serve_next(criterion, admin, "ruling")
    assert serve_next(criterion, reviewer).entry == held


def test_naming_an_adjudicator_shuts_no_reviewer_out_and_takes_no_seat(criterion, people, client):
    lease = serve_next(criterion, people[0])
    assign_reviewers(criterion.batch, {people[0].pk: ADJUDICATES})
    assert [read_rights(person, criterion.batch) for person in people[:2]] == [ADJUDICATES, LABELS]
    client.force_login(people[0])
    assert [client.post(reverse(name, args=[criterion.pk])).status_code for name in ("review", "adjudicate")] == [
        403,
        200,
    ]
    with pytest.raises(InputError, match="no longer label"):
        vote(lease, "a")


def test_an_undone_item_counts_even_if_others_have_labelled_it_since(criterion, reviewer):
    set_audit_size(criterion, 0)
    first = serve_next(criterion, reviewer)
    undo_label(criterion, reviewer, "queue", vote(first, "a").pk)
    label_ids(criterion, [first.entry.item.external_id])
    assert read_status(criterion, reviewer).open_items == len(work_through(criterion, reviewer)) == 10
