import io
import json

import pytest
from django.core.management import call_command

from calibration.results.updates import update_outdated_runs
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.exports import export_bytes, give_labels, parse, record_outcomes

pytestmark = pytest.mark.django_db
OUTCOMES = {n: "conflict" if n > 60 else "a" if n % 3 else "b" for n in range(1, 101)}


@pytest.fixture
def criterion():
    return record_outcomes(make_pairs(count=100), OUTCOMES)


@pytest.fixture
def path(criterion):
    return f"/batches/{criterion.batch_id}"


def test_drawn_labels_lead_to_the_commands_report_and_a_decision(api, path):
    assert api.get(f"{path}/gate", min_rate=0.5)["result"] == "undecided"
    drawn = parse(api.post(f"{path}/draw", count=60))
    assert drawn[0].keys() == {"id", "prompt", "answer_a", "answer_b", "reference"}
    assert api.get(f"{path}/queue")["reserved"] == 60
    file = jsonl_file("labels.jsonl", [{"id": row["id"], "label": "a"} for row in drawn[:50]])
    assert api.send(f"{path}/labels", file=file, sampling="drawn") == {
        "added": 50,
        "changed": 0,
        "unchanged": 0,
        "notes": [],
    }
    queue = api.post(f"{path}/release")
    assert (queue["labelled"], queue["reserved"], queue["waiting"]) == (50, 0, 50)

    call_command("report", "pairs", "--json", stdout=(printed := io.StringIO()))
    assert api.get(f"{path}/report") == json.loads(printed.getvalue())
    assert api.get(f"{path}/gate", min_rate=0.5)["result"] == "pass"
    assert api.get(f"{path}/gate", min_rate=0.5, model="old")["result"] == "fail"
    assert api.get(f"{path}/preference-quality")["by_people"] == 50


def test_a_blind_sheet_goes_out_and_comes_back(api, path, criterion):
    [row] = parse(api.post(f"{path}/draw", count=1, sheet=True), "csv")
    file = jsonl_file("sheet.jsonl", [{"ticket": row["ticket"], "label": "left"}])
    api.send(f"{path}/labels", file=file, reviewer="script", simulated="true")
    [labelled] = [each for each in parse(api.get(f"{path}/export")) if each["label"]]
    assert labelled[f"answer_{labelled['label']}"] == row["left"]
    [label] = parse(api.get(f"{path}/export", content="labels"))
    assert (label["reviewer"], label["simulated"]) == ("script", True)


def test_an_export_is_the_same_file_and_is_refused_before_it_starts(api, path, criterion):
    assert api.get(f"{path}/export", format="parquet") == export_bytes(criterion, format="parquet")
    assert "only: html" in api.get(f"{path}/export", 400, content="report", format="csv")["detail"]


def test_a_calibration_is_borrowed(api, path, criterion):
    give_labels(criterion, {n: "b" if outcome == "b" else "a" for n, outcome in OUTCOMES.items()})
    later = f"/batches/{record_outcomes(make_pairs('later', 100), OUTCOMES).batch_id}"
    report = api.post(f"{later}/borrow", lender_id=criterion.batch_id)
    assert (report["borrowed"]["batch"], report["borrowed"]["state"]) == ("pairs", "unchecked")
    assert "another labelled batch" in api.post(f"{path}/borrow", 400, lender_id=criterion.batch_id)["detail"]


def test_alerts_are_listed_and_acknowledged(api, path, criterion):
    update_outdated_runs()
    messages = {alert["message"] for alert in api.get(f"{path}/report")["alerts"]}
    first, *others = api.get("/alerts", batch_id=criterion.batch_id)["items"]
    assert {text for alert in [first, *others] for text in [alert["message"], *alert["effects"]]} == messages
    assert first["severity"] == "critical" and "position_bias" in {alert["kind"] for alert in [first, *others]}
    assert api.post(f"/alerts/{first['id']}/acknowledge") == first | {"state": "acknowledged"}
    assert api.get("/alerts")["items"] == others
    assert api.get("/alerts", state="acknowledged")["count"] == 1
    assert api.get("/alerts", batch_id=make_pairs("other").pk)["count"] == 0
