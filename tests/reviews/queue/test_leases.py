"""Leases, labels and undo."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import Count

from judging.errors import InputError
from judging.models import Run
from reviews.models import Entry, Label
from reviews.queue.leases import save_label, serve_next, undo_label
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size, set_overlap
from tests.support.batches import make_pairs, make_rankings, make_singles
from tests.support.queues import begin_run, conclude, expire_leases, in_key_order, judged, mixed, vote, work_through


def test_one_person_keeps_an_item_and_another_gets_a_different_one(criterion, people):
    lease = serve_next(criterion, people[0])
    assert serve_next(criterion, people[0]) == lease
    assert serve_next(criterion, people[1]).entry != lease.entry


def test_sides_are_shuffled_and_a_label_names_the_answer_not_the_side(criterion, reviewer):
    lease = serve_next(criterion, reviewer)
    for _ in range(40):
        lease = save_label(criterion, reviewer, lease.pk, "left")[1]
    assert set(Label.objects.values_list("order", "value", "entry__gold")) == {("ab", "a", "a"), ("ba", "b", "b")}
    assert all(0 <= label.seconds < 60 for label in Label.objects.all())


def test_a_ranking_is_labelled_by_the_number_of_the_best(db, reviewer):
    criterion = judged(make_rankings())
    lease = serve_next(criterion, reviewer)
    save_label(criterion, reviewer, lease.pk, "3")
    assert Label.objects.get().value == lease.order[2]


@pytest.mark.parametrize(
    ("make", "choice"),
    [
        *[(make_pairs, choice) for choice in ("", " ", "a", "3", "pass", "withdrawn", "left\0")],
        *[(make_singles, choice) for choice in ("1", "left", "tie")],
        *[(make_rankings, choice) for choice in ("4", "0", "tie", "left")],
    ],
)
def test_an_empty_or_made_up_label_is_refused(db, reviewer, make, choice):
    criterion = judged(make(), "conflict")
    with pytest.raises(InputError, match="one of"):
        save_label(criterion, reviewer, serve_next(criterion, reviewer).pk, choice)
    assert not Label.objects.exists()


def test_a_request_sent_twice_saves_once_and_leaves_the_next_item_alone(criterion, reviewer):
    lease = serve_next(criterion, reviewer)
    assert vote(lease, "a") == vote(lease, "a") == serve_next(criterion, reviewer) is not None
    assert list(Label.objects.values_list("entry", "value")) == [(lease.entry_id, "a")]


def test_another_choice_after_a_lost_response_replaces_the_first(criterion, reviewer):
    lease = serve_next(criterion, reviewer)
    vote(lease, "a")
    vote(lease, "b")
    assert Entry.objects.values_list("votes", "gold").get(labelled=True) == (["b"], "b")


def test_a_label_on_an_expired_lease_is_kept(criterion, people):
    slow = serve_next(criterion, people[0])
    expire_leases()
    vote(serve_next(criterion, people[1]), "a")
    vote(slow, "a")
    assert Entry.objects.get(labelled=True).votes == ["a", "a"]


def test_nobody_labels_under_someone_elses_lease(criterion, people):
    with pytest.raises(InputError, match="not shown to your account"):
        save_label(criterion, people[1], serve_next(criterion, people[0]).pk, "left")


def test_undo_steps_back_one_label_at_a_time_and_keeps_the_history(criterion, reviewer):
    first = serve_next(criterion, reviewer)
    second = vote(first, "a")
    third = vote(second, "a")
    assert undo_label(criterion, reviewer, "queue", third.pk) == second
    assert undo_label(criterion, reviewer, "queue", third.pk) == second
    assert read_status(criterion).labelled == 1
    assert undo_label(criterion, reviewer, "queue", second.pk) == first
    with pytest.raises(InputError, match="no earlier label"):
        undo_label(criterion, reviewer, "queue", first.pk)
    assert (vote(first, "b"), vote(second, "tie")) == (second, third)
    history = first.entry.labels.values_list("value", "standing", "gold")
    assert list(history) == [("a", False, "a"), ("withdrawn", False, ""), ("b", True, "b")]


def test_an_item_undone_and_abandoned_is_served_again(criterion, reviewer):
    set_audit_size(criterion, 0)
    last = work_through(criterion, reviewer)[-1]
    undo_label(criterion, reviewer, "queue", None)
    expire_leases()
    assert work_through(criterion, reviewer) == [last]


def test_the_queue_is_not_done_while_someone_holds_a_lease_or_a_run_is_going(criterion, people):
    set_audit_size(criterion, 0)
    held = serve_next(criterion, people[0])
    assert len(work_through(criterion, people[1])) == 9
    status = read_status(criterion)
    assert (status.done, status.leased, status.waiting) == (False, 1, 1)
    vote(held, "a")
    assert read_status(criterion).done
    criterion.runs.update(state=Run.State.RUNNING)
    assert not read_status(criterion).done


@pytest.mark.parametrize("people_per_item", [1, 2])
@pytest.mark.slow
def test_eight_reviewers_beside_a_run_get_no_item_twice_and_lose_no_label(
    transactional_db, django_user_model, people_per_item
):
    batch = make_pairs(count=160)
    run, items = begin_run(batch), in_key_order(batch)
    conclude(run, items[:40], mixed)
    set_overlap(run.criterion, 100 * (people_per_item - 1), 2)
    users = [django_user_model.objects.create_user(f"reviewer-{n}", role="reviewer") for n in range(8)]

    def judge():
        for start in range(40, 160, 10):
            conclude(run, items[start : start + 10], mixed)
        connection.close()

    def review(user):
        served = []
        while not judging.done():
            served += work_through(run.criterion, user)
        served += work_through(run.criterion, user)
        connection.close()
        return [(user.username, entry.pk) for entry in served]

    with ThreadPoolExecutor(9) as pool:
        judging = pool.submit(judge)
        given = [label for labels in pool.map(review, users) for label in labels]
    judging.result()
    assert len(given) == 160 * people_per_item
    assert sorted(given) == sorted(Label.objects.values_list("reviewer", "entry"))
    counts = Entry.objects.annotate(count=Count("labels")).values_list("count", "given")
    assert set(counts) == {(people_per_item, people_per_item)}
    assert [(each.size, each.drawn) for each in run.strata.order_by("outcome")] == [(96, 96), (48, 48), (16, 16)]
