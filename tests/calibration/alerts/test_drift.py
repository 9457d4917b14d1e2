"""Drift checks, a changed served model, a changed mix, stale calibrations and automatic loans."""

from datetime import timedelta

import pytest
from django.utils import timezone

from calibration.gate.decision import run_gate
from calibration.models import DriftCheck, Watch
from calibration.reports.borrowing import borrow_calibration
from calibration.reports.drift_checks import set_watch, start_check
from calibration.tasks import start_drift_checks
from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.models import Run
from judging.runs.control import resume_run
from judging.runs.engine import work_until_done
from tests.support.batches import make_pairs
from tests.support.judge_server import Said, verdict
from tests.support.results import alerts_of, holds, label_all, label_drawn, record, report_on, truth
from tests.support.runs import judge_batch, longest_answers

pytestmark = pytest.mark.django_db(transaction=True)


def drift_messages(batch):
    return [alert["message"] for alert in report_on(batch)["alerts"] if alert["kind"] == "drift"]


def age(run, days):
    then = timezone.now() - timedelta(days=days)
    Run.objects.filter(pk=run.pk).update(created_at=then, progressed_at=then, finished_at=then)


@pytest.fixture
def watched(judge_server):
    batch = make_pairs(count=80)
    run = judge_batch(batch, judge_server.add_judge("served", concurrency=16))
    longest = longest_answers(batch)
    label_drawn(batch, 50, lambda item: longest[item.external_id])
    return batch, run


def test_a_planted_drift_raises_its_alert_which_resolves_once_the_judge_recovers(watched, judge_server):
    batch, run = watched
    watch, usual, asked = set_watch(run, None), judge_server.respond, len(judge_server.requests)
    work_until_done(start_check(watch))
    assert len(judge_server.requests) - asked == 2 * len(watch.item_ids) >= 60
    assert drift_messages(batch) == []

    judge_server.respond = lambda asked: verdict("A")
    work_until_done(start_check(watch))
    assert alerts_of(batch)["drift"] == "critical"
    assert any("agreement with people has moved by −1.00" in message for message in drift_messages(batch))
    assert report_on(batch)["conflicts"] == 0

    judge_server.respond = usual
    work_until_done(start_check(watch))
    assert drift_messages(batch) == []
    assert set(run.alerts.filter(kind="drift").values_list("state", flat=True)) == {"resolved"}


def test_checks_start_only_when_opted_in_and_due_and_only_once(watched, admin_client):
    batch, run = watched
    age(run, 8)
    start_drift_checks()
    assert not Watch.objects.exists()
    admin_client.post(f"/batches/{batch.pk}/watch/", {"days": 9})
    start_drift_checks()
    assert not DriftCheck.objects.exists()
    admin_client.post(f"/batches/{batch.pk}/watch/", {"days": 7})
    start_drift_checks(), start_drift_checks()
    work_until_done(DriftCheck.objects.get().run)
    assert "Change in agreement" in admin_client.get(f"/batches/{batch.pk}/").text


def test_a_check_needs_labels_and_a_judge_that_can_be_called(judge_server):
    batch = make_pairs(count=80)
    with pytest.raises(InputError, match="30 labelled items"):
        set_watch(judge_batch(batch, judge_server.add_judge("served")), 7)
    label_all(batch)
    with pytest.raises(InputError, match="can call"):
        set_watch(record(batch), 7)


def test_a_changed_served_model_is_noticed(watched, judge_server):
    batch, run = watched
    assert drift_messages(batch) == []
    judge_server.respond = lambda asked: Said('{"verdict": "A"}', model="snapshot-2")
    later = make_pairs("later", 10)
    judge_batch(later, run.judge)
    [message] = drift_messages(later)
    assert "changed the model" in message
    assert "snapshot-2" in message


def test_a_moved_mix_is_noticed_until_the_batch_has_its_own_labels():
    first, same, moved = (make_pairs(name, 200) for name in ("first", "same", "moved"))
    record(first)
    label_drawn(first, 40)
    report_on(first)
    record(same), record(moved, lambda item: "b")
    assert drift_messages(same) == []
    [message] = drift_messages(moved)
    assert "mix of outcomes differs from that of “first”" in message
    label_drawn(moved, 40)
    assert drift_messages(moved) == []


def test_a_calibration_goes_stale_after_30_days_and_a_passed_check_renews_it(watched):
    batch, run = watched
    age(run, 29)
    assert "stale_calibration" not in alerts_of(batch)
    age(run, 31)
    assert alerts_of(batch)["stale_calibration"] == "warning"
    work_until_done(start_check(set_watch(run, None)))
    assert "stale_calibration" not in alerts_of(batch)


def test_a_new_batch_borrows_at_once_but_passes_no_gate_until_it_has_labels():
    judge = save_judge("sim", provider="simulated", parameters={"noise": 0.4}, concurrency=64)
    old, new = make_pairs("old", 240), make_pairs("new", 200)
    judge_batch(old, judge)
    label_drawn(old, 120)
    criterion = judge_batch(new, judge).criterion
    found = report_on(new)
    assert (found["borrowed"]["batch"], found["borrowed"]["state"], found["corrected_rate"]) == (
        "old",
        "unchecked",
        None,
    )
    assert holds(found["borrowed"]["rate"], sum(truth(item) == "a" for item in new.items.all()) / 200)
    assert "by a borrowed calibration" in found["headline"]
    assert run_gate(criterion, 0.1).result == "undecided"
    label_drawn(new, 30)
    assert report_on(new)["borrowed"]["state"] == "checked"
    assert run_gate(criterion, 0.1).result == "pass"


def test_only_the_same_judge_on_the_same_question_can_lend(admin_client):
    old, new = make_pairs("old", 100), make_pairs("new", 60)
    lender, other_judge, run = record(old), record(old, judge="other"), record(new)
    label_all(old)
    with pytest.raises(InputError, match="same judge version"):
        borrow_calibration(run, other_judge)
    with pytest.raises(InputError, match="too few labels"):
        borrow_calibration(run, lender, "poetry")
    admin_client.post(f"/batches/{new.pk}/borrow/", {"lender": lender.pk, "category": "maths"})
    assert report_on(new)["borrowed"]["category"] == "maths"
    new.criteria.update(question="Which is funnier?")
    with pytest.raises(InputError, match="criterion"):
        borrow_calibration(Run.objects.get(pk=run.pk), lender)


def test_a_check_with_no_verdicts_does_not_clear_a_drift_alert(watched, judge_server):
    batch, run = watched
    watch = set_watch(run, None)
    judge_server.respond = lambda asked: verdict("A")
    work_until_done(start_check(watch))
    judge_server.respond = lambda asked: Said("Hm.")
    check = work_until_done(start_check(watch))
    while check.state == "paused":
        resume_run(check)
        check = work_until_done(check)
    assert check.state == "finished"
    assert alerts_of(batch)["drift"] == "critical"


def test_a_later_run_does_not_silence_the_checks_that_follow_it(watched, judge_server):
    batch, run = watched
    judge_batch(batch, run.judge, strategy="single")
    judge_server.respond = lambda asked: verdict("A")
    work_until_done(start_check(set_watch(run, None)))
    start_drift_checks()
    assert run.alerts.filter(kind="drift", state="open").exists()
