"""Which rate the gate tests, from which run and which labels."""

import json

import pytest
from django.core.management import CommandError

from calibration.gate.decision import run_gate
from judging.batches.criteria import add_criterion
from judging.batches.lookups import find_batch, find_run
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.judges.versions import save_judge
from judging.runs.recorded import record_verdicts
from reviews.offline.draws import draw_items
from reviews.offline.reservations import release_items
from reviews.queue.leases import serve_next
from reviews.sampling.samples import set_audit_size
from tests.support.api import Api
from tests.support.batches import make_choices, make_pairs
from tests.support.exports import export_rows
from tests.support.queues import vote
from tests.support.results import holds, label, label_all, label_drawn, record, report_on, run_command, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def test_it_names_what_it_tested_and_passes_over_an_empty_first_criterion(admin, admin_client):
    batch = make_pairs(count=100)
    second = add_criterion(batch, "tone")
    record(batch, criterion=second)
    label_all(batch, criterion=second)
    label(batch, batch.items.all()[:1]), record(batch, lambda item: "failed", "broken")
    decision = json.loads(run_command("gate", "pairs", "--min-rate", 0.2, "--json"))
    assert [decision[key] for key in ("result", "model", "criterion", "judge")] == ["pass", "new", "tone", "judge"]
    assert "Tested: new, on “tone”, with the judge judge." in decision["message"]
    assert decision["interval"]["low"] < decision["rate"]["low"]
    assert Api(admin).get(f"/batches/{batch.pk}/gate", min_rate=0.2) == decision
    assert json.loads(run_command("report", "pairs", "--json"))["criterion"] == "tone"
    assert json.loads(run_command("export", "pairs").splitlines()[0])["outcome"]
    assert admin_client.get(f"/batches/{batch.pk}/").context["scope"].criterion == second


def test_the_plan_is_fixed_by_the_first_label_and_follows_the_order_of_the_draw():
    widths = {}
    for name, before, after in (("planned", 60, 500), ("unplanned", 500, 60)):
        batch = create_batch(name, "pair", [ItemRow(str(n), f"Q{n}", ["x", "y"]) for n in range(400)], seed="same")
        criterion = record(batch, lambda item: "ab"[int(item.external_id) % 2]).criterion
        set_audit_size(criterion, before)
        items = draw_items(criterion, 300)
        label(batch, items[:60][::-1], lambda item: "aab"[int(item.external_id) % 3])
        set_audit_size(criterion, after)
        widths[name] = run_gate(criterion, 0.5).interval
        label(batch, items[60:70], lambda item: "a")
        if name == "planned":
            assert run_gate(criterion, 0.5).interval.low == pytest.approx(widths[name].low)
    assert widths["planned"].half_width < 0.8 * widths["unplanned"].half_width


def test_only_a_row_before_one_that_came_back_in_its_draw_is_skipped(admin):
    batch = make_pairs(count=200)
    criterion = record(batch, lambda item: "a").criterion
    first, second, _third = (draw_items(criterion, 20) for _ in range(3))
    label(batch, second[:10])
    release_items(criterion, 3, 1)
    vote(serve_next(criterion, admin), "a")
    assert report_on(batch)["skipped"] == 0
    [note] = label(batch, first[2:5]).notes
    assert "skipped: 2" in note and report_on(batch)["skipped"] == 2
    assert {row["id"] for row in export_rows(criterion) if row["unsure"]} == {item.external_id for item in first[:2]}
    assert draw_items(criterion, 2) == first[:2]


def test_another_subject_is_applied_or_refused(tmp_path):
    file = tmp_path / "pairs.csv"
    file.write_text("id,prompt,answer_a,answer_b,model_a,model_b\n1,Q,x,y,new,old\n2,R,x,y,old,new\n")
    run_command("upload", file)
    assert "subject: old" in run_command("upload", file, "--subject", "old")
    run_command("upload", file)
    assert find_batch("pairs").subject == "old"
    record(find_batch("pairs"), lambda item: "a")
    for option, value, cause in (
        ("--subject", "new", "cannot change"),
        ("--subject", "x", "cannot be"),
        ("--seed", "x", "seed"),
    ):
        with pytest.raises(CommandError, match=cause):
            run_command("upload", file, option, value)


def test_two_models_single_answers_are_not_pooled(tmp_path, admin_client):
    for model in ("good", "poor"):
        rows = (json.dumps({"id": n, "prompt": f"Q{n}", "answer": f"{model} {n}"}) for n in range(100))
        (tmp_path / f"{model}.jsonl").write_text("\n".join(rows))
    run_command("upload", tmp_path / "good.jsonl", tmp_path / "poor.jsonl", "--kind", "single", "--name", "two")
    batch = find_batch("two")

    def say(item):
        number, model = item.external_id.split(":")
        return "pass" if int(number) < {"good": 90, "poor": 40}[model] else "fail"

    criterion = batch.criteria.get()
    record_verdicts(criterion, "judge", [VerdictRow("", item.external_id, "", say(item)) for item in batch.items.all()])
    label_drawn(batch, 150, say)
    found = report_on(batch)
    assert {name: each["corrected_rate"]["value"] for name, each in found["models"].items()} == pytest.approx(
        {"good": 0.9, "poor": 0.4}
    )
    assert found["headline"].startswith("good passes most often: 90%") and found["model_plan"]["model"] == "poor"
    assert [run_gate(criterion, 0.6, model=model).result for model in ("good", "poor")] == ["pass", "fail"]
    with pytest.raises(InputError, match="a result for: good, poor"):
        run_gate(criterion, 0.5)
    assert "For the rate of poor" in admin_client.get(f"/batches/{batch.pk}/").text


def test_a_subject_on_both_sides_gets_the_plan_that_it_would_on_one():
    found = []
    for name, swaps in (("one side", lambda n: False), ("both sides", lambda n: n % 2 == 1)):
        rows = [ItemRow(str(n), f"Q{n}", ["x", "y"], ["new", "old"][:: -1 if swaps(n) else 1]) for n in range(600)]
        batch = create_batch(name, "pair", rows, seed="same")

        def say(item, every=10):
            return "ab"[item.model_names.index("new" if int(item.external_id) % every else "old")]

        criterion = record(batch, lambda item, say=say: say(item, 7)).criterion
        label_drawn(batch, 60, say)
        found.append((report_on(batch)["label_plan"], run_gate(criterion, 0.85).more_labels))
    assert found[0] == found[1] and found[0][0][0]["more"]


def test_a_models_rate_is_the_same_in_the_report_the_leaderboard_and_the_gate():
    lineups = [["x", "y"], ["z", "x"], ["y", "z"]]
    rows = [ItemRow(str(n), f"Q{n}", ["1", "2"], lineups[n % 3], extra={"quality": [n % 7, 3.5]}) for n in range(300)]
    batch = create_batch("three", "pair", rows)
    criterion = record(batch).criterion
    label_drawn(batch, 120)
    rate = report_on(batch)["models"]["x"]["corrected_rate"]
    [row] = [row for row in export_rows(criterion, "leaderboard") if (row["view"], row["model"]) == ("corrected", "x")]
    assert vars(run_gate(criterion, 0.5, model="x").rate) == rate and row["win_rate_low"] == rate["low"]
    own = [item for item in batch.items.all() if "x" in item.model_names]
    assert holds(rate, sum(truth(item) == "ab"[item.model_names.index("x")] for item in own) / len(own))


@pytest.mark.slow
def test_no_pilot_probe_sample_or_failed_run_displaces_a_finished_one(admin, admin_client):
    batch = make_pairs(count=60)
    criterion, finished = batch.criteria.get(), record(batch, judge="whole")
    judge = save_judge("sim", provider="simulated", concurrency=64)
    for options in ({"pilot": 10}, {"sample": 10}, {"strategy": "anchor", "sample": 5}, {"category": "maths"}):
        judge_batch(batch, judge, **options)
    record(batch, lambda item: "failed", "broken")
    record(batch, lambda item: "a" if int(item.external_id) % 3 else "failed", "flaky")
    assert find_run(criterion) == admin_client.get(f"/batches/{batch.pk}/").context["scope"].run == finished
    assert admin_client.get("/").context["rows"][0]["standing"].scope.run == finished
    assert report_on(batch)["run"] == run_gate(criterion, 0.5).run == finished.pk
    assert {row["judge"] for row in export_rows(criterion, "calls")} == {"whole"}
    assert find_run(criterion, "sim").selection["sample"] == 10
    assert record(batch, truth, "newer") == find_run(criterion)


def test_a_run_with_no_verdicts_has_no_rate(admin_client):
    pairs, quiz = make_pairs(), make_choices()
    record(pairs, lambda item: "failed")
    judge_batch(quiz, save_judge("sim", provider="simulated", parameters={"failure_rate": 1}, concurrency=64))
    label_all(pairs)
    for batch in (pairs, quiz):
        found = report_on(batch)
        assert (found["judge_rate"], found["q1"], found["biases"]) == (None, None, {})
        assert found["headline"].startswith("The judge gave no verdict")
        assert found["headline"] in admin_client.get(f"/batches/{batch.pk}/").text.replace("&#x27;", "'")
    assert run_gate(quiz.criteria.get(), 0.5).result == "undecided"
    assert "See the errors" in admin_client.get(f"/batches/{pairs.pk}/biases/").text


def test_an_outage_is_no_reason_to_fail_a_model():
    quiz = make_choices(count=200)
    judge = save_judge("sim", provider="simulated", parameters={"noise": 0, "failure_rate": 0.3}, concurrency=64)
    decision = run_gate(judge_batch(quiz, judge, strategy="single").criterion, 0.9)
    assert decision.result == "undecided" and decision.rate.high < 0.9 and "no usable reply" in decision.message
