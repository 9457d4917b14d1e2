"""Which labels enter the estimate, and whose rate it is."""

import json
import re

import pytest

from calibration.reports.allocation import size_audit
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from reviews.models import Stratum
from reviews.queue.status import read_status
from tests.support.batches import make_pairs
from tests.support.results import (
    holds,
    label,
    label_all,
    label_drawn,
    record,
    report_on,
    run_command,
    truth,
)

pytestmark = pytest.mark.django_db

ESTIMATES = ("consistency", "position_bias", "judge_rate", "corrected_rate", "q1", "q0")


def true_rate(batch):
    return sum(truth(item) == "a" for item in batch.items.select_related("text")) / batch.item_count


def test_a_batch_with_no_run_reports_nulls_with_a_reason():
    make_pairs()
    found = json.loads(run_command("report", "pairs", "--json"))
    assert [found[key] for key in ESTIMATES] == [None] * 6
    assert (found["items"], found["labels"], found["subject"], found["alerts"]) == (40, 0, "new", [])
    assert "Nothing has been judged" in found["notes"][0]


@pytest.mark.parametrize("outcome", ["a", "b", "tie", "conflict", "failed"])
@pytest.mark.parametrize("people", ["a", "tie"])
def test_a_constant_judge_and_unanimous_people_give_open_intervals(outcome, people, admin_client):
    batch = make_pairs()
    record(batch, lambda item: outcome)
    label_drawn(batch, 30, lambda item: people)
    found = json.loads(run_command("report", "pairs", "--json"))
    assert found["corrected_rate"]["value"] == {"a": 1, "tie": 0.5}[people]
    assert all(found[key]["low"] < found[key]["high"] for key in ESTIMATES if found[key])
    missing, reasons = {
        "tie": ({"position_bias"}, ["Every verdict was a tie, so there is no position bias."]),
        "failed": (
            {"consistency", "position_bias", "judge_rate", "q1", "q0"},
            ["No item has a verdict, so there is no consistency and no position bias."],
        ),
    }.get(outcome, (set(), []))
    if people == "a" and outcome != "failed":
        missing.add("q0")
        reasons.insert(0, "There is no q0 yet, because people have not labelled any item a loss or a fail.")
    assert {key for key in ESTIMATES if found[key] is None} == missing
    assert [note for note in found["notes"] if "there is no " in note.lower()] == reasons
    for page in ("", "biases/", "comparison/"):
        response = admin_client.get(f"/batches/{batch.pk}/{page}")
        assert (response.status_code, re.findall(r"\b(?:nan|inf)\b", response.text.lower())) == (200, [])


def test_the_rate_is_the_subjects_whichever_side_it_sits_on():
    rows = [ItemRow(str(n), f"Question {n}", ["x", "y"], ["new", "old"][:: 1 - 2 * (n % 2)]) for n in range(60)]
    batch = create_batch("mixed", "pair", rows)

    def new_wins(item):
        return "ab"[item.model_names.index("new")]

    def new_mostly_wins(item):
        return new_wins(item) if int(item.external_id) < 45 else "ba"[item.model_names.index("new")]

    record(batch, new_wins)
    label_all(batch, new_mostly_wins)
    found = report_on(batch)
    assert found["subject"] == "new"
    assert [found[key]["value"] for key in ("judge_rate", "corrected_rate", "q1", "q0")] == [1, 0.75, 1, 0]


def test_picked_labels_stay_out_of_the_estimate():
    batch = make_pairs(count=400)
    record(batch)
    drawn = label_drawn(batch, 40)
    before = report_on(batch)
    assert holds(before["corrected_rate"], true_rate(batch))
    losses = [item for item in batch.items.select_related("text") if truth(item) == "b" and item not in drawn]
    label(batch, losses[:60])
    after = report_on(batch)
    assert (after["labels"], after["corrected_rate"]) == (100, before["corrected_rate"])
    assert any("another criterion: 60" in note for note in after["notes"])


def test_a_disputed_item_counts_as_the_mean_of_its_votes():
    batch = make_pairs()
    record(batch)
    label_all(batch, lambda item: "a", reviewer="first")
    label_all(batch, lambda item: "b" if int(item.external_id) <= 8 else "a", reviewer="second")
    found = report_on(batch)
    assert found["corrected_rate"]["value"] == pytest.approx(0.9)
    assert any("disagree: 8" in note for note in found["notes"])


def test_many_cannot_tell_labels_widen_the_interval():
    batch = make_pairs(count=200)
    record(batch)
    label_all(batch, lambda item: "unsure" if int(item.external_id) <= 60 else "a")
    found = report_on(batch)
    assert (found["labels"], found["cannot_tell"]) == (140, 60)
    assert found["corrected_rate"]["low"] < 0.7
    assert any("widened" in note for note in found["notes"])


def test_a_later_judge_is_scored_on_the_same_labels():
    batch = make_pairs(count=400)
    record(batch)
    label_drawn(batch, 80)
    record(batch, truth, "perfect")
    first, second = report_on(batch, "judge"), report_on(batch, "perfect")
    assert second["corrected_rate"] == first["corrected_rate"]
    assert holds(first["corrected_rate"], true_rate(batch))
    assert (second["q1"]["value"], second["q0"]["value"]) == (1, 1)
    assert first["q0"]["value"] < 1


def test_criteria_and_categories_share_no_labels():
    batch = make_pairs(count=80)
    tone = batch.criteria.create(name="tone")
    record(batch), record(batch, criterion=tone)
    label_all(batch, lambda item: "a" if item.category == "maths" else "b")
    assert json.loads(run_command("report", "pairs", "--criterion", "tone", "--json"))["corrected_rate"] is None
    categories = report_on(batch)["categories"]
    assert {name: row["corrected_rate"]["value"] for name, row in categories.items()} == {"maths": 1, "writing": 0}


def test_a_run_over_chosen_items_says_so():
    batch = make_pairs()
    record(batch, lambda item: item.category == "maths" and "a")
    assert any("only the 20 chosen items of 40" in note for note in report_on(batch)["notes"])


def test_the_plan_sizes_an_audit_that_reaches_its_target():
    batch = make_pairs(count=1500)
    criterion = record(batch).criterion
    label_drawn(batch, 100)
    plan = {target["half_width"]: target["more"] for target in report_on(batch)["label_plan"]}
    assert plan[0.01] is None
    size_audit(criterion, plan[0.03])
    status = read_status(criterion)
    assert status.audit_left < plan[0.03] <= status.waiting
    label_drawn(batch, plan[0.03])
    rate = report_on(batch)["corrected_rate"]
    assert (rate["high"] - rate["low"]) / 2 == pytest.approx(0.03, abs=0.003)


def test_the_queue_turns_to_the_strata_where_people_split(django_capture_on_commit_callbacks):
    batch = make_pairs(count=600)
    record(batch, lambda item: "a" if truth(item) == "a" and int(item.external_id) % 2 else "b")
    with django_capture_on_commit_callbacks(execute=True):
        label_drawn(batch, 90)
    spreads = dict(Stratum.objects.values_list("outcome", "spread"))
    assert spreads["b"] > 1.3 * spreads["a"]


def test_the_text_report_keeps_control_characters_out_of_the_terminal():
    batch = make_pairs(models=("new\x1b[2J", "old"))
    record(batch)
    label_all(batch)
    text = run_command("report", "pairs")
    assert "\x1b" not in text
    assert "by people's standard" in text.splitlines()[0]
    assert "Corrected rate" in text
