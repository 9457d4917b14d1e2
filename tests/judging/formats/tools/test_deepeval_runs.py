import json

import pytest

from tests.support.files import read, turns
from tests.support.tool_files import judge, load, made, only_run, outcomes, upload

pytestmark = pytest.mark.django_db


def test_a_metric_s_success_is_the_verdict_and_its_error_is_none():
    batch = upload("deepeval.json")
    assert outcomes(only_run(batch)) == {"France": "pass", "2 + 2": "fail", "colours": "fail", "ocean": "failed"}
    assert outcomes(judge(batch, "deepeval.json", "exact match"))["ocean"] == "fail"
    text = batch.items.get(external_id="france").text
    assert (batch.context_columns, len(text.extra["retrieval_context"])) == (["retrieval_context"], 2)
    assert (text.reference, batch.categories) == ("Paris.", ["sums"])


def test_on_a_scale_the_score_is_read():
    batch = upload("deepeval.json", scale="0-10")
    assert outcomes(only_run(batch)) == {"France": "10", "2 + 2": "0", "colours": "5", "ocean": "failed"}
    assert "stretched to the scale 0-10" in batch.notes[1]


def test_a_conversation_is_judged_from_its_first_reply():
    long, short = read(made("deepeval_conversations.json"))
    assert (long.prompt, long.answers) == ("Hello.", [turns("Hello!", "What is 2 + 2?", "It is 5.", first="assistant")])
    assert short.answers == ["Paris."]
    assert outcomes(only_run(upload("deepeval_conversations.json"))) == {"hello": "fail", "France": "pass"}


def test_unnamed_cases_keep_their_ids_when_they_move(save):
    cases = load("deepeval.json")["testCases"][1:]
    moved = [case | {"name": f"test_case_{at}"} for at, case in enumerate(cases[::-1])]
    rows = read(save("moved.json", json.dumps({"testCases": moved})))
    assert rows[::-1] == read(made("deepeval.json"))[1:]


def test_the_next_version_in_a_series_gets_its_verdicts_on_the_same_criterion(save):
    upload("deepeval.json", series="bot", criterion="right")
    run = load("deepeval.json")
    run["testCases"][1]["actualOutput"] = "4"
    run["testCases"][1]["metricsData"][0]["success"] = True
    batch = upload(save("next.json", json.dumps(run)), name="next", series="bot")
    assert outcomes(only_run(batch, "right"))["2 + 2"] == "pass"


def test_a_list_of_the_user_s_own_under_the_same_key_is_read_as_before(save):
    [row] = read(save("own.json", json.dumps({"testCases": [{"name": "n", "prompt": "p", "answer": "a"}]})))
    assert (row.id, row.prompt, row.extra) == ("1", "p", {"name": "n"})


CASE = {"input": "France?", "actualOutput": "Paris."}
METRIC = {"score": 0.9, "success": True, "evaluationModel": "grader"}
METRICS = {"metricsData": [METRIC | {"name": "Right"}]}


@pytest.mark.parametrize(
    "run",
    [
        {"testCases": [CASE | METRICS]},
        {"testCases": [CASE | {"name": "test_it", "metricsMetadata": [METRIC | {"metric": "Right"}]}]},
        {"testCases": [], "conversationalTestCases": [{"turns": [CASE]} | METRICS]},
    ],
)
def test_older_and_trimmed_runs_keep_their_verdicts(save, run):
    batch = upload(save("run.json", json.dumps(run)))
    assert (outcomes(only_run(batch)), batch.items.get().text.answers) == ({"France": "pass"}, ["Paris."])
