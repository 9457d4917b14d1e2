"""Reports on single answers, rankings and multiple choice."""

import pytest

from calibration.gate.decision import run_gate
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.results import alerts_of, assess_batch, holds, label_all, label_drawn, report_on, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def simulate(**parameters):
    return save_judge("sim", provider="simulated", parameters=parameters, concurrency=64)


def test_labels_correct_a_lenient_judge_of_single_answers():
    batch = make_singles(count=300)
    judge_batch(batch, simulate(leniency=0.8))
    label_drawn(batch, 100)
    found, people = report_on(batch), sum(truth(item) == "pass" for item in batch.items.all()) / 300
    assert holds(found["corrected_rate"], people)
    assert not holds(found["judge_rate"], people)
    assert (found["consistency"], found["position_bias"], found["simulated"]) == (None, None, True)
    assert found["headline"].startswith("new passes")


def test_one_call_a_pair_claims_no_consistency():
    batch = make_pairs()
    judge_batch(batch, simulate(position_bonus=3), strategy="single")
    found = report_on(batch)
    assert (found["consistency"], found["position_bias"], found["alerts"]) == (None, None, [])
    assert any("one order only" in note for note in found["notes"])


def test_a_ranking_reports_each_models_rate_of_being_best_and_the_favoured_slot():
    batch = make_rankings(count=90)
    criterion = judge_batch(batch, simulate(position_bonus=1.2)).criterion
    assert alerts_of(batch)["position_bias"] == "critical"
    places = assess_batch(batch).report.stability.positions
    assert places[0].mean_score > places[1].mean_score + 1
    assert sum(place.share.value for place in places) == pytest.approx(1)
    assert [row["corrected_rate"] for row in report_on(batch)["models"].values()] == [None] * 3

    label_all(batch)
    best = [item.model_names["abc".index(truth(item))] for item in batch.items.all()]
    rates = {model: row["corrected_rate"]["value"] for model, row in report_on(batch)["models"].items()}
    assert rates == pytest.approx({model: best.count(model) / 90 for model in batch.model_names})
    assert run_gate(criterion, 0.1, model="small").result == "pass"
    with pytest.raises(InputError, match="Name the model"):
        run_gate(criterion, 0.1)


def test_a_model_that_always_says_a_scores_one_in_four():
    batch = make_choices()
    judge_batch(batch, simulate(position_bonus=100))
    found = report_on(batch)
    assert (found["judge_rate"]["value"], found["always_right"]["value"]) == (0.25, 0)
    assert {letter: share["value"] for letter, share in found["positions"].items()} == {"A": 1, "B": 0, "C": 0, "D": 0}
    assert {name: row["judge_rate"]["value"] for name, row in found["categories"].items()} == {
        "maths": 0.25,
        "writing": 0.25,
    }
    assert any("picks the letter A in 100%" in alert["message"] for alert in found["alerts"])


@pytest.mark.parametrize("strategy", ["single", "derange"])
def test_a_lopsided_answer_key_is_not_taken_for_a_letter_bias(strategy):
    rows = [ItemRow(str(n), f"Question {n}", ["one", "two", "three", "four"], correct="a") for n in range(120)]
    batch = create_batch(
        "lopsided", "choice", [*rows, ItemRow("x", "Which?", ["one", "All of the above"], correct="b")]
    )
    judge_batch(batch, simulate(noise=1), strategy=strategy)
    found = report_on(batch)
    assert found["alerts"] == []
    assert any("1 question kept its order" in note for note in found["notes"]) == (strategy == "derange")


@pytest.mark.parametrize("make", [make_pairs, make_singles, make_rankings, make_choices])
@pytest.mark.parametrize("failure_rate", [None, 0.3, 1])
def test_pages_open_before_a_run_and_whatever_fails(make, failure_rate, admin_client):
    batch = make(count=6)
    if failure_rate:
        judge_batch(batch, simulate(failure_rate=failure_rate))
    if failure_rate and make is not make_choices:
        label_drawn(batch, 4)
    headline = report_on(batch)["headline"].replace("'", "&#x27;")
    assert headline.endswith(".")
    assert headline in admin_client.get("/").text
    assert headline in admin_client.get(f"/batches/{batch.pk}/").text
    assert "Question 1 of" in admin_client.get(f"/batches/{batch.pk}/items/").text
    assert "Reply 1.1" in admin_client.get(f"/batches/{batch.pk}/items/{batch.items.get(external_id='1').pk}/").text
