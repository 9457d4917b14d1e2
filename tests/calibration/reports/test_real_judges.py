"""The public judges' verdicts and people's labels, through the commands."""

import json
from statistics import median

import pytest
from django.contrib.auth import get_user_model
from django.db import connection

from benchmarks.estimators.judges import load_judges
from calibration.display.formatting import write_estimate
from calibration.gate.decision import run_gate
from calibration.goals.settling import find_goal, set_goal
from calibration.stats import corrected_rate
from judging.batches.lookups import find_batch
from reviews.offline.draws import draw_items
from reviews.queue.leases import serve_next
from tests.support.exports import export_rows, give_labels, record_outcomes
from tests.support.queues import vote
from tests.support.results import assess_batch, holds, read_lines, run_command

pytestmark = pytest.mark.django_db

JUDGES = {
    "llmbar": ["chatgpt", "gpt4", "llama2", "palm2"],
    "vicuna80": ["bard", "claude", "gpt35", "gpt4", "vicuna-13b"],
    "nq301": ["gpt4"],
}


@pytest.fixture
def ready(shared_data):
    return shared_data / "ready"


def judge(folder, *names):
    run_command("upload", folder / "items.jsonl", "--name", folder.name)
    for name in names:
        run_command("judge", folder.name, "--judge", name, "--verdicts", folder / f"verdicts-{name}.jsonl")


def report(batch, *options):
    return json.loads(run_command("report", batch, "--json", *options))


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def label_from_queue(batch, folder, count, tmp_path):
    labels = {row["id"]: row for row in read_lines(folder / "labels.jsonl")}
    drawn = [json.loads(line)["id"] for line in run_command("draw", batch, "--count", count).splitlines()]
    run_command("label", batch, write_lines(tmp_path / "drawn.jsonl", [labels[id] for id in drawn]))


@pytest.mark.parametrize("name", JUDGES)
def test_every_judge_reproduces_the_expected_report(ready, name):
    expected = json.loads((ready / "expected.json").read_text())
    assert {key for key in expected if key.startswith(name)} == {f"{name}/{each}" for each in JUDGES[name]}
    judge(ready / name, *JUDGES[name])
    run_command("label", name, ready / name / "labels.jsonl")
    for each in JUDGES[name]:
        found = report(name, "--judge", each)
        assert found["labels"] == found["items"]
        for key, value in expected[f"{name}/{each}"].items():
            got = found[key]["value"] if isinstance(found[key], dict) else found[key]
            assert got == pytest.approx(value, abs=1e-4), (each, key)


def test_150_drawn_labels_bring_chatgpt_to_peoples_rate(ready, tmp_path):
    judge(ready / "llmbar", "chatgpt")
    label_from_queue("llmbar", ready / "llmbar", 150, tmp_path)
    found = report("llmbar")
    assert found["judge_rate"]["value"] == pytest.approx(0.66, abs=0.005)
    assert holds(found["corrected_rate"], 0.2745)
    assert found["corrected_rate"]["high"] < 0.4
    assert {"position_bias", "weak_judge", "length_bias"} <= {alert["kind"] for alert in found["alerts"]}
    rogan_gladen = (found["judge_rate"]["value"] + found["q0"]["value"] - 1) / (
        found["q1"]["value"] + found["q0"]["value"] - 1
    )
    assert found["unadjusted_rate"]["value"] == pytest.approx(rogan_gladen)


@pytest.mark.parametrize("sampling", [[], ["--sampling", "random"]])
def test_conflicts_alone_give_no_rate_and_the_page_says_what_to_label(ready, tmp_path, admin_client, sampling):
    judge(ready / "llmbar", "chatgpt")
    batch = find_batch("llmbar")
    conflicts = set(batch.items.filter(outcomes__value="conflict").values_list("external_id", flat=True))
    labels = [row for row in read_lines(ready / "llmbar" / "labels.jsonl") if row["id"] in conflicts]
    run_command("label", "llmbar", write_lines(tmp_path / "conflicts.jsonl", labels), *sampling)
    found = report("llmbar")
    assert (found["labels"], found["corrected_rate"], found["q1"], found["q0"]) == (143, None, None, None)
    page = admin_client.get(f"/batches/{batch.pk}/").text
    for words in ("“longer wins” (49% of the items)", "“shorter wins” (17% of the items)", "Label the audit"):
        assert words in page
        assert any(words in note for note in found["notes"])


def test_known_length_excess_lean_and_alerts(ready):
    judge(ready / "llmbar", *JUDGES["llmbar"])
    run_command("label", "llmbar", ready / "llmbar" / "labels.jsonl")
    reports = {name: report("llmbar", "--judge", name) for name in JUDGES["llmbar"]}
    assert reports.pop("gpt4")["biases"]["length"]["value"] == pytest.approx(0.10, abs=0.006)
    table = {"chatgpt": (0.392, 0.148, 0.042), "llama2": (0.441, 0.236, 0.039), "palm2": (0.153, 0.023, 0.040)}
    for name, found in reports.items():
        excess, lean = found["biases"]["length"], found["leans"]["length"]
        assert (excess["value"], lean["value"], lean["high"] - lean["value"]) == pytest.approx(table[name], abs=0.002)
        assert ("length_bias" in str(found["alerts"])) == (name != "palm2")


def test_random_errors_give_an_excess_but_no_lean_and_no_alert(ready):
    judge(ready / "llmbar")
    gold = {row["id"]: row["label"] for row in read_lines(ready / "llmbar" / "labels.jsonl")}
    # It errs on three in ten of each class.
    wrong = {id for side in "ab" for place, id in enumerate(id for id in gold if gold[id] == side) if place % 10 < 3}
    record_outcomes(find_batch("llmbar"), {id: "ab"[(side == "b") != (id in wrong)] for id, side in gold.items()})
    run_command("label", "llmbar", ready / "llmbar" / "labels.jsonl")
    found = report("llmbar")
    assert (
        found["biases"]["length"]["value"] == pytest.approx(0.135, abs=0.005) and found["biases"]["length"]["low"] > 0
    )
    assert found["leans"]["length"]["value"] == pytest.approx(0, abs=0.01)
    assert found["alerts"] == []


def test_known_self_excess_and_win_rates(ready, admin_client):
    judge(ready / "vicuna80", "bard", "claude", "gpt4")
    run_command("label", "vicuna80", ready / "vicuna80" / "labels.jsonl")
    reports = {name: report("vicuna80", "--judge", name) for name in ("bard", "claude", "gpt4")}
    excess = {name: found["biases"]["self"]["value"] for name, found in reports.items()}
    assert excess == pytest.approx({"bard": 0.080, "claude": -0.030, "gpt4": 0.011}, abs=0.001)
    assert [name for name in reports if "self_preference" in str(reports[name]["alerts"])] == []
    assert reports["bard"]["leans"]["self"]["value"] == pytest.approx(-0.114, abs=0.001)
    assert reports["gpt4"]["biases"]["length"]["value"] == pytest.approx(-0.05, abs=0.006)
    people = {"gpt4": 0.822, "claude": 0.689, "vicuna-13b": 0.389, "gpt35": 0.314, "bard": 0.286}
    for found in reports.values():
        assert found["subject"] is None
        rates = {model: row["corrected_rate"]["value"] for model, row in found["models"].items()}
        assert rates == pytest.approx(people, abs=0.001)
    batch = find_batch("vicuna80")
    assert "gpt4 wins most often: 82%" in admin_client.get(f"/batches/{batch.pk}/").text
    standings = admin_client.get(f"/batches/{batch.pk}/leaderboard/").context["standings"]
    assert [row.model for row in standings] == list(people)
    assert [row.rank for row in standings] == [1, 2, 3, 3, 3]


def test_the_spot_check_withdraws_a_calibration_from_natural_pairs(ready, tmp_path):
    folder = ready / "llmbar"
    items = read_lines(folder / "items.jsonl")
    for batch in ("natural", "adversarial"):
        ids = {row["id"] for row in items if (row["category"] == "Natural") == (batch == "natural")}
        items_file, verdicts, labels = (
            write_lines(tmp_path / f"{batch}-{name}", [row for row in read_lines(folder / name) if row["id"] in ids])
            for name in ("items.jsonl", "verdicts-chatgpt.jsonl", "labels.jsonl")
        )
        run_command("upload", items_file, "--name", batch)
        run_command("judge", batch, "--judge", "chatgpt", "--verdicts", verdicts)
        if batch == "natural":
            run_command("label", batch, labels)

    assert "by a borrowed calibration" in run_command("borrow", "adversarial", "--from", "natural")
    before = report("adversarial")
    assert before["corrected_rate"] is None
    assert before["borrowed"]["state"] == "unchecked"
    assert before["borrowed"]["rate"]["value"] == pytest.approx(0.7136, abs=1e-4)  # where people say 0.18

    label_from_queue("adversarial", folder, 30, tmp_path)
    after = report("adversarial")
    assert (after["borrowed"]["state"], after["borrowed"]["rate"]) == ("withdrawn", None)
    assert holds(after["corrected_rate"], 0.18)
    assert any(alert["kind"] == "drift" and "withdrawn" in alert["message"] for alert in after["alerts"])
    assert write_estimate(assess_batch(find_batch("adversarial")).report.rates.corrected) in after["headline"]


def test_skipping_the_failures_passes_no_gate(ready):
    judge(ready / "nq301", "gpt4")
    criterion = find_batch("nq301").criteria.get()
    gold = {row["id"]: row["label"] for row in read_lines(ready / "nq301" / "labels.jsonl")}
    drawn = [item.external_id for item in draw_items(criterion, 600)]
    failures = [id for id in drawn if gold[id] == "fail"]
    give_labels(criterion, {id: gold[id] for id in {*drawn} - {*failures} | {*failures[::4]}})
    decision = run_gate(criterion, 0.6)
    assert decision.result == "undecided" and decision.interval.low < 0.55 and "skipped" in decision.message
    again = [item.external_id for item in draw_items(criterion, report("nq301")["skipped"])]
    assert len(again) > 180 and set(again) <= set(failures)
    give_labels(criterion, {id: gold[id] for id in drawn})
    assert report("nq301")["skipped"] == 0 and holds(report("nq301")["corrected_rate"], 0.548)


def test_the_probabilities_of_qags_narrow_its_interval(shared_data, tmp_path):
    folder, widths = shared_data / "scored" / "qags", {}
    verdicts, gold = read_lines(folder / "verdicts-unieval.jsonl"), read_lines(folder / "labels.jsonl")
    for name, rows in {"with": verdicts, "without": [row | {"probability": None} for row in verdicts]}.items():
        run_command("upload", folder / "items.jsonl", "--name", name, "--seed", "same")
        run_command("judge", name, "--judge", "unieval", "--verdicts", write_lines(tmp_path / f"{name}.jsonl", rows))
        run_command("label", name, write_lines(tmp_path / "labels.jsonl", gold[::2]), "--sampling", "random")
        rate = report(name)["corrected_rate"]
        assert holds(rate, 0.485)
        widths[name] = rate["high"] - rate["low"]
    assert widths["with"] < 0.99 * widths["without"]


@pytest.mark.parametrize("name", ["llmbar", "vicuna80"])
@pytest.mark.slow
def test_the_benchmarks_use_the_predictors_that_a_report_does(shared_data, ready, tmp_path, name):
    judge(ready / name, *JUDGES[name])
    label_from_queue(name, ready / name, 100, tmp_path)
    rows, judges = export_rows(find_batch(name).criteria.get()), load_judges(shared_data)
    found = corrected_rate(
        [row["stratum"] for row in rows],
        [row["label_score"] for row in rows],
        clusters=[row["cluster"] for row in rows],
        predictors=judges[f"{name}/{JUDGES[name][0]}"].predictors(judges.values()),
    )
    assert vars(found) == pytest.approx(report(name)["corrected_rate"], abs=0.001)


@pytest.mark.slow
@pytest.mark.skipif(connection.vendor != "sqlite", reason="a long simulation, which one database is enough for")
def test_through_the_real_queue_the_gate_seldom_errs_and_a_clear_case_ends_early(ready):
    """Each trial labels what the queue serves until a goal at the true rate is settled, with a look every 5 labels."""
    gold = {row["id"]: row["label"] for row in read_lines(ready / "llmbar" / "labels.jsonl")}
    rate, reviewer = (
        list(gold.values()).count("a") / len(gold),
        get_user_model().objects.create(username="r", role="admin"),
    )
    errors, spent = 0, {0.08: [], 0.15: []}
    for trial in range(12):
        name = f"trial {trial}"
        run_command("upload", ready / "llmbar" / "items.jsonl", "--name", name)
        run_command("judge", name, "--judge", "gpt4", "--verdicts", ready / "llmbar" / "verdicts-gpt4.jsonl")
        criterion, count = find_batch(name).criteria.get(), 0
        for margin in (0.15, 0.08, 0):
            set_goal(criterion, rate - margin)
            lease = serve_next(criterion, reviewer)
            while lease and count < 250:
                lease, count = vote(lease, gold[lease.entry.item.external_id]), count + 1
            if margin:
                spent[margin].append(count)
        errors += find_goal(criterion).is_settled
    assert errors <= 1
    assert median(spent[0.15]) <= 80 and median(spent[0.08]) <= 200
