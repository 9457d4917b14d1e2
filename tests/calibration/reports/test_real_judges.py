"""The public judges' verdicts and people's labels, through the commands."""

import json

import pytest

from calibration.display.formatting import write_estimate
from judging.batches.lookups import find_batch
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
    assert found["corrected_rate"]["value"] == pytest.approx(rogan_gladen)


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


def test_known_length_excess(ready):
    judge(ready / "llmbar", *JUDGES["llmbar"])
    run_command("label", "llmbar", ready / "llmbar" / "labels.jsonl")
    found = {name: report("llmbar", "--judge", name)["biases"]["length"]["value"] for name in JUDGES["llmbar"]}
    assert found == pytest.approx({"chatgpt": 0.39, "llama2": 0.44, "palm2": 0.15, "gpt4": 0.10}, abs=0.006)


def test_known_self_excess_and_win_rates(ready, admin_client):
    judge(ready / "vicuna80", "bard", "claude", "gpt4")
    run_command("label", "vicuna80", ready / "vicuna80" / "labels.jsonl")
    reports = {name: report("vicuna80", "--judge", name) for name in ("bard", "claude", "gpt4")}
    excess = {name: found["biases"]["self"]["value"] for name, found in reports.items()}
    assert excess == pytest.approx({"bard": 0.080, "claude": -0.030, "gpt4": 0.011}, abs=0.001)
    assert [name for name in reports if "self_preference" in str(reports[name]["alerts"])] == ["bard"]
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
    assert [row.rank for row in standings] == [1, 2, 3, 3, 4]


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
