"""One reading of an item for all its criteria."""

import re
from collections import Counter

import pytest
from django.urls import reverse

from calibration.goals.settling import set_goal
from judging.batches.criteria import add_criterion, archive_criterion
from judging.errors import InputError, NotFoundError
from judging.kinds.orders import stable_key
from reviews.models import Entry, Label
from reviews.queue.leases import serve_next
from reviews.queue.readings import Answer, save_reading, serve_reading, undo_reading
from reviews.queue.status import read_status
from reviews.sampling import shared_draws
from reviews.sampling.samples import set_audit_size, set_overlap
from tests.support.batches import make_pairs
from tests.support.queues import expire_leases, in_key_order
from tests.support.results import record
from tests.support.scales import judge_by, make_answers, read_report, vote_on

pytestmark = pytest.mark.django_db(transaction=True)

SAID = {"clarity": "4", "true": "pass", "tone": "2"}


@pytest.fixture
def batch():
    """Three criteria whose strata have nothing to do with each other, beside the unjudged first."""
    batch = make_answers(60, models=lambda at: ["secret-model"])
    judge_by(batch, "clarity", lambda at: 1 + at % 5)
    judge_by(batch, "true", lambda at: "fail" if at % 7 == 0 else "pass", scale="")
    judge_by(batch, "tone", lambda at: 1 + stable_key(at) % 3, scale="1-3")
    return batch


def named(batch, name):
    return batch.criteria.get(name=name)


def asked(reading):
    return [ask.lease.sample.criterion.name for ask in reading]


def answer(reading, **notes):
    return {
        ask.lease.pk: Answer(SAID.get(name, "left"), notes.get(name, ""))
        for ask, name in zip(reading, asked(reading), strict=True)
    }


def read_items(batch, user, count=1000):
    items = []
    while len(items) < count and (reading := serve_reading(batch, user)):
        items.append(reading[0].lease.entry.item)
        save_reading(batch, user, answer(reading))
    return items


def standing():
    return sorted(Label.objects.filter(standing=True).values_list("entry__sample__criterion__name", "value", "note"))


def check_samples(batch):
    """Each stratum's drawn entries are its first in the random order."""
    for criterion in batch.criteria.filter(sample__isnull=False):
        for stratum in criterion.sample.strata.all():
            drawn = list(stratum.entries.order_by("key").values_list("drawn", flat=True))
            assert drawn == [True] * stratum.drawn + [False] * (stratum.size - stratum.drawn)


@pytest.fixture
def left_to_chance(monkeypatch):
    monkeypatch.setattr(shared_draws, "_LEFT_TO_CHANCE", 100)


def test_each_item_is_shown_once_and_every_label_counts(batch, reviewer, left_to_chance):
    assert read_items(batch, reviewer, 20) == in_key_order(batch)[:20]
    check_samples(batch)
    assert Counter(Label.objects.values_list("source", "entry__drawn")) == {("queue", True): 60}
    assert [read_report(named(batch, name))["labels"] for name in SAID] == [20] * 3


def test_it_ends_with_the_audits_and_asks_the_others_about_what_one_criterion_draws(batch, reviewer, left_to_chance):
    for name, size in zip(SAID, (12, 8, 8), strict=True):
        set_audit_size(named(batch, name), size)
    assert len(read_items(batch, reviewer)) == 12
    check_samples(batch)
    statuses = [read_status(named(batch, name)) for name in SAID]
    assert [(each.done, each.labelled, each.picked) for each in statuses] == [
        (True, 12, 0),
        (True, 12, 4),
        (True, 12, 4),
    ]
    set_audit_size(named(batch, "true"), 12)
    assert serve_reading(batch, reviewer) == [] and read_status(named(batch, "true")).picked == 0


def test_labels_on_another_criterions_conflicts_stay_out_of_the_estimate(reviewer):
    batch = make_pairs(count=40)
    record(batch, lambda item: "conflict" if int(item.external_id) % 4 == 0 else "a")
    record(batch, lambda item: "b", criterion=(other := add_criterion(batch, "style")))
    for criterion in batch.criteria.all():
        set_audit_size(criterion, 6)
    items = read_items(batch, reviewer)
    check_samples(batch)
    assert len(set(items)) == len(items) == 16 and (read_status(other).labelled, read_status(other).picked) == (16, 10)
    assert Label.objects.values("entry__item", "order", "value").distinct().count() == 16


def test_a_stratum_that_chance_leaves_out_gets_its_labels(reviewer):
    batch = make_answers(80)
    last = {int(item.external_id) for item in in_key_order(batch)[-2:]}
    judge_by(batch, "clarity", lambda at: 3)
    judge_by(batch, "true", lambda at: "fail" if at in last else "pass", scale="")
    assert {int(item.external_id) for item in read_items(batch, reviewer, 12)[10:]} == last
    check_samples(batch)


def test_only_what_is_missing_is_asked(batch, reviewer):
    first = in_key_order(batch)[0]
    vote_on(named(batch, "true"), {first.external_id: "fail"})
    archive_criterion(named(batch, "tone"))
    assert asked(serve_reading(batch, reviewer)) == ["clarity"]


def test_a_settled_goal_draws_no_more(batch, reviewer):
    for name in ("true", "tone"):
        set_audit_size(named(batch, name), 0)
    set_goal(named(batch, "clarity"), min_score=2)
    assert 5 <= len(read_items(batch, reviewer)) < 30
    assert read_report(named(batch, "clarity"))["goal"]["result"] == "pass"


def test_people_get_different_items_and_an_abandoned_one_comes_back(batch, people):
    first, second = (serve_reading(batch, user) for user in people[:2])
    assert [ask.lease for ask in serve_reading(batch, people[0])] == [ask.lease for ask in first]
    assert first[0].lease.entry.item != second[0].lease.entry.item
    assert serve_next(named(batch, "true"), people[2]).entry.item not in (
        each[0].lease.entry.item for each in (first, second)
    )
    expire_leases()
    assert serve_reading(batch, people[2])[0].lease.entry == first[0].lease.entry
    save_reading(batch, people[0], answer(first))
    assert len(standing()) == 3


def test_a_second_vote_is_asked_only_where_it_is_wanted(batch, people):
    set_overlap(named(batch, "tone"), 100, 2)
    [item] = read_items(batch, people[0], 1)
    again = serve_reading(batch, people[1])
    assert (again[0].lease.entry.item, asked(again)) == (item, ["tone"])


def test_two_people_on_one_item_share_only_the_criterion_that_wants_both(batch, people):
    set_overlap(named(batch, "tone"), 100, 2)
    assert [asked(serve_reading(batch, user)) for user in people[:2]] == [list(SAID), ["tone"]]


def test_a_criterion_that_is_archived_midway_is_neither_asked_nor_undone(batch, reviewer):
    read_items(batch, reviewer, 1)
    serve_reading(batch, reviewer)
    archive_criterion(named(batch, "tone"))
    shown = serve_reading(batch, reviewer)
    assert asked(shown) == ["clarity", "true"]
    undo_reading(batch, reviewer, answer(shown), None)
    assert [name for name, _value, _note in standing()] == ["clarity", "tone"]


def test_twenty_readings_give_every_criterion_a_result(batch, reviewer):
    read_items(batch, reviewer, 20)
    check_samples(batch)
    assert all(stratum.drawn for name in SAID for stratum in named(batch, name).sample.strata.all())


def test_all_answers_are_saved_or_none_and_once(batch, people):
    reading = serve_reading(batch, people[0])
    with pytest.raises(InputError, match="tone: The label “4” is not one of"):
        save_reading(batch, people[0], answer(reading) | {reading[2].lease.pk: Answer("4")})
    with pytest.raises(NotFoundError):
        save_reading(batch, people[1], answer(reading))
    assert standing() == [] and not Entry.objects.filter(labelled=True)
    for _ in range(2):
        save_reading(batch, people[0], answer(reading, true="Checked") | {reading[2].lease.pk: Answer("unsure")})
    assert standing() == [("clarity", "4", ""), ("tone", "unsure", ""), ("true", "pass", "Checked")]
    assert Label.objects.count() == 3


def test_undo_goes_back_a_criterion_at_a_time_and_keeps_every_note(batch, reviewer):
    first = serve_reading(batch, reviewer)
    save_reading(batch, reviewer, answer(first, tone="Curt", true="Checked"))
    second = serve_reading(batch, reviewer)
    for _ in range(2):
        back = undo_reading(batch, reviewer, answer(second, clarity="Half written"), None)
    assert [(bool(ask.label), ask.lease.note) for ask in back] == [(True, ""), (True, ""), (False, "Curt")]
    back = undo_reading(batch, reviewer, answer(back, tone="Curt"), back[1].lease.pk)
    assert standing() == [("clarity", "4", "")] and [ask.lease.note for ask in back] == ["", "Checked", "Curt"]
    assert [ask.lease for ask in serve_reading(batch, reviewer)] == [ask.lease for ask in first]
    with pytest.raises(InputError, match="no earlier label"):
        undo_reading(batch, reviewer, answer(back), None)
    save_reading(batch, reviewer, answer(back))
    lease = serve_reading(batch, reviewer)[0].lease
    assert (lease, lease.note) == (second[0].lease, "Half written")


def test_a_criterions_queue_leads_to_the_shared_page_which_is_blind(batch, admin_client):
    own, shared = reverse("review", args=[named(batch, "true").pk]), reverse("reading", args=[batch.pk])
    assert admin_client.get(own).url == shared and shared in admin_client.get(own, {"alone": 1}).text
    assert admin_client.get(reverse("queues")).text.count("Only this criterion") == 3
    page = admin_client.get(shared).text + admin_client.post(shared).text
    assert page.count('class="ask"') == 3 and len(re.findall(r"Question \d+\?", page)) == 1 and "secret" not in page
