"""Runs and draws that have stopped half-way must not pass for a random sample."""

import pytest

from calibration.analysis.comparison import compare_runs
from calibration.gate.decision import run_gate
from calibration.reports.borrowing import list_lenders
from judging.batches.saving import add_item, create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.runs.control import cancel_run, resume_run, retry_failed
from judging.runs.engine import work_until_done
from reviews.offline.draws import draw_items
from tests.support.batches import make_pairs
from tests.support.judge_server import Said
from tests.support.results import holds, label, label_all, label_drawn, record, report_on, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def test_picked_labels_do_not_speak_for_a_draw_that_is_still_out():
    batch = make_pairs(count=400)
    criterion = record(batch, lambda item: "a").criterion
    wins = [item for item in batch.items.select_related("text") if truth(item) == "a"]
    label(batch, wins)
    drawn = draw_items(criterion, 100)
    assert run_gate(criterion, 0.7).result == "undecided"
    assert any(f"another criterion: {len(wins)}" in note for note in report_on(batch)["notes"])

    label(batch, drawn[:33])
    assert report_on(batch)["corrected_rate"]["value"] == pytest.approx(len(wins) / 400, abs=0.15)
    label(batch, drawn)
    reached = batch.items.filter(entries__drawn=True).count()
    assert report_on(batch)["unadjusted_rate"]["value"] == pytest.approx(1 - 100 / reached)


def test_a_retry_does_not_let_the_items_that_never_failed_speak_for_all(judge_server):
    batch = make_pairs(count=100)
    hard = {f"Question {n} of" for n in range(1, 41)}
    usual = judge_server.respond
    judge_server.respond = lambda asked: Said("Hm.") if any(text in str(asked) for text in hard) else usual(asked)
    run = judge_batch(batch, judge_server.add_judge("served", concurrency=16))
    label_all(batch, lambda item: "b" if int(item.external_id) <= 40 else "a")
    assert run_gate(run.criterion, 0.8).result == "fail"
    assert retry_failed(run) == 40
    cancel_run(run)
    assert run_gate(run.criterion, 0.8).result == "undecided"
    assert any("only the 60 items judged so far, not all 100" in note for note in report_on(batch)["notes"])


def test_a_run_does_not_speak_for_what_a_live_batch_took_in_later():
    batch = create_batch("live", "pair", [ItemRow(str(n), f"Question {n}", ["x", "y"]) for n in range(60)], live=True)
    criterion = record(batch, lambda item: "a").criterion
    label_drawn(batch, 60, lambda item: "a")
    assert (before := run_gate(criterion, 0.8)).result == "pass"
    for number in range(60, 62):
        add_item(batch, ItemRow(str(number), f"Question {number}", ["x", "y"]))
    batch.refresh_from_db()
    decision = run_gate(batch.criteria.get(), 0.8)
    assert (decision.result, decision.interval.low) == ("pass", pytest.approx(before.interval.low * 60 / 62))
    for number in range(62, 120):
        add_item(batch, ItemRow(str(number), f"Question {number}", ["x", "y"]))
    batch.refresh_from_db()
    assert run_gate(batch.criteria.get(), 0.8).result == "undecided"
    assert any("only the 60 items judged so far, not all 120" in note for note in report_on(batch)["notes"])


@pytest.mark.parametrize("options", [{"pilot": 40}, {"sample": 40}])
def test_a_pilot_or_a_sample_is_a_random_part(options):
    batch = make_pairs(count=200)
    run = judge_batch(batch, save_judge("sim", provider="simulated", concurrency=64), **options)
    label_drawn(batch, 40, lambda item: "a")
    assert any("a random 40 of" in note for note in report_on(batch)["notes"])
    assert run_gate(run.criterion, 0.7).rate.low == report_on(batch)["corrected_rate"]["low"] > 0.7


def test_the_first_item_judged_does_not_choose_the_category_to_borrow_from():
    judge = save_judge("sim", provider="simulated", parameters={"noise": 0.4}, concurrency=64)
    old, new = make_pairs("old", 120), make_pairs("new", 60)
    judge_batch(old, judge)
    label_all(old)
    run = judge_batch(new, judge, pilot=1)
    assert report_on(new)["borrowed"] is None
    resume_run(run)
    work_until_done(run)
    assert report_on(new)["borrowed"]["category"] is None


def test_cannot_tell_widens_each_models_win_rate():
    pairs = [["x", "y"], ["z", "x"], ["y", "z"]]
    batch = create_batch("three", "pair", [ItemRow(str(n), f"Q {n}", ["1", "2"], pairs[n % 3]) for n in range(300)])

    def x_wins(item):
        return "b" if item.model_names[1] == "x" else "a"

    criterion = record(batch, x_wins).criterion
    label_all(batch, lambda item: "unsure" if int(item.external_id) % 2 else x_wins(item))
    assert holds(report_on(batch)["models"]["x"]["corrected_rate"], 0.5)
    assert run_gate(criterion, 0.6, model="x").result == "undecided"
    assert "side A's" in run_gate(criterion, 0.6).message


def test_cannot_tell_on_picked_items_widens_nothing():
    batch = make_pairs(count=200)
    record(batch)
    drawn = label_drawn(batch, 40)
    label(batch, [item for item in batch.items.all() if item not in drawn][:10], lambda item: "unsure")
    assert not any("widened" in note for note in report_on(batch)["notes"])


def test_every_page_says_when_a_run_covers_only_chosen_items(admin_client):
    batch = make_pairs(count=100)
    part = record(batch, lambda item: item.category == "maths" and "a", "part")
    label_all(batch)
    for address in ("/", f"/batches/{batch.pk}/biases/"):
        assert "only the 50 chosen items of 100" in admin_client.get(address).text
    whole = record(batch)
    page = admin_client.get(f"/batches/{batch.pk}/comparison/?run={whole.pk}").text
    assert f"On {compare_runs(part)[0].open.labels} open labels" in page


def test_a_judge_that_saw_other_columns_lends_nothing():
    judge = save_judge("sim", provider="simulated", concurrency=64)
    old, new = make_pairs("old"), make_pairs("new")
    lender = judge_batch(old, judge, context_columns=["category"])
    label_all(old)
    assert list(list_lenders(judge_batch(new, judge))) == []
    assert list(list_lenders(judge_batch(new, judge, context_columns=["category"]))) == [lender]
