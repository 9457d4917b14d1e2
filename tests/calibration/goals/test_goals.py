"""Labelling until a goal is settled."""

import json

import pytest
from django.core.management import CommandError

from calibration.gate.decision import run_gate
from calibration.goals.settling import find_goal, set_goal
from calibration.results import updates
from calibration.tasks import refresh_reports
from reviews.offline.draws import draw_items
from reviews.queue.leases import serve_next, undo_label
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size
from tests.support.api import Api
from tests.support.batches import make_choices, make_pairs, make_rankings
from tests.support.queues import vote
from tests.support.results import label, label_all, label_drawn, record, report_on, run_command, truth

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def batch():
    made = make_pairs(count=300)
    record(made)
    return made


def work(criterion, user, most=1000):
    count, lease = 0, serve_next(criterion, user)
    while lease and count < most:
        count, lease = count + 1, vote(lease, truth(lease.entry.item))
    return count


@pytest.mark.parametrize(("bar", "result"), [(0.25, "pass"), (0.75, "fail")])
def test_a_clear_case_ends_after_a_few_dozen_labels_and_says_so(batch, admin, admin_client, webhook, bar, result):
    criterion = batch.criteria.get()
    set_audit_size(criterion, 5)
    assert "until that is settled" in run_command("goal", "pairs", "--min-rate", bar)
    assert 10 <= work(criterion, admin) <= 60
    assert run_gate(criterion, bar).result == report_on(batch)["goal"]["result"] == result
    assert (read_status(criterion).waiting, draw_items(criterion, 5)) == (0, [])
    assert "The goal is settled" in admin_client.post(f"/review/{criterion.pk}/").text
    assert "The queue draws no new items" in admin_client.get(f"/batches/{batch.pk}/").text
    refresh_reports(), run_command("goal", "pairs", "--min-rate", bar), refresh_reports()
    [text] = [text for text in webhook.texts if "goal" in text]
    assert "is settled" in text and "the rate of new" in text

    run_command("goal", "pairs", "--remove")
    assert read_status(criterion).conflicts_left > 0 and serve_next(criterion, admin)


def test_a_half_width_is_reached_past_the_audit_by_files_alone(batch):
    set_audit_size(batch.criteria.get(), 10)
    run_command("goal", "pairs", "--half-width", 0.08)
    while items := draw_items(batch.criteria.get(), 10):
        label(batch, items)
    goal = json.loads(run_command("goal", "pairs", "--json"))
    assert (goal["settled"], goal["result"], goal["interval"]) == (True, "reached", report_on(batch)["corrected_rate"])
    assert 0.07 < (goal["interval"]["high"] - goal["interval"]["low"]) / 2 <= 0.08 and goal["labels"] < 200


def test_rulings_that_unsettle_it_open_the_queue_again(batch):
    criterion, items = batch.criteria.get(), label_drawn(batch, 60)
    set_goal(criterion, 0.25)
    assert read_status(criterion).goal == "settled"
    label(batch, [item for item in items if truth(item) == "a"][::2], lambda item: "b", overrule=True)
    assert read_status(criterion).goal == "open" and draw_items(criterion, 1)


def test_a_goal_that_every_label_leaves_open_says_that(batch, webhook):
    set_goal(batch.criteria.get(), half_width=0.01)
    label_all(batch)
    refresh_reports()
    assert find_goal(batch.criteria.get()).result == "exhausted"
    assert any("cannot be settled" in text for text in webhook.texts)


def test_a_large_batchs_goal_is_the_workers_job(batch, admin, monkeypatch):
    monkeypatch.setattr(updates, "INLINE_ITEMS", 10)
    criterion = batch.criteria.get()
    set_goal(criterion, 0.1)
    assert work(criterion, admin, 40) == 40
    refresh_reports()
    assert work(criterion, admin) == 1  # the item that was on screen


def test_the_page_and_the_api_set_and_remove_it(batch, admin, admin_client):
    api, path, url = Api(admin), f"/batches/{batch.pk}/goal", f"/batches/{batch.pk}/goal/"
    assert api.get(path) is None
    admin_client.post(url, {"aim": "min_rate", "percent": "55"})
    assert api.get(path)["min_rate"] == 0.55 and api.get(f"/batches/{batch.pk}/queue")["goal"] == "open"
    assert "Give a bar" in admin_client.post(url, {"aim": "half_width", "percent": "nan"}, follow=True).text
    assert api.post(path, half_width=0.05, model="old")["model"] == "old"
    assert "one of the two" in api.post(path, 400, half_width=0.05, min_rate=0.5)["detail"]
    api.delete(path)
    assert api.get(path) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pairs", "--min-rate=55"], "0 (and|to) 1"),
        (["pairs", "--half-width=5"], "between 0 and 0.5"),
        (["pairs", "--half-width=nan"], "between 0 and 0.5"),
        (["pairs", "--min-rate=0.5", "--model=x"], "a result for: new, old"),
        (["rankings", "--min-rate=0.5", "--model=A"], "a result for: new, old, small"),
        (["choices", "--min-rate=0.5"], "take no labels"),
    ],
)
def test_a_bad_goal_is_refused(arguments, cause):
    make_pairs(count=2), make_choices(count=2), make_rankings(count=2)
    with pytest.raises(CommandError, match=cause):
        run_command("goal", *arguments)


def test_undoing_the_labels_that_settled_it_opens_it_again(batch, admin):
    criterion, shown = batch.criteria.get(), None
    set_goal(criterion, 0.25)
    for _ in range(work(criterion, admin) - 3):
        shown = undo_label(criterion, admin, "queue", shown).pk
    assert find_goal(criterion).result == "" and run_gate(criterion, 0.25).result == "undecided"


def test_a_run_over_a_chosen_part_sends_nobody_through_the_whole_batch():
    batch = make_pairs(count=150)
    criterion = record(batch, lambda item: item.external_id != "1" and "a").criterion
    set_audit_size(criterion, 20)
    assert "Judge all of it" in run_command("goal", "pairs", "--min-rate", 0.1)
    assert read_status(criterion).waiting == 20
    record(batch, judge="whole")
    assert read_status(criterion).goal == "open"
