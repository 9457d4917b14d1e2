import json

import pytest

from tests.support.files import read, refusal
from tests.support.tool_files import judge, label, labels, load, made, only_run, outcomes, refused, upload

pytestmark = pytest.mark.django_db


def test_the_judge_a_program_and_a_person_are_kept_apart():
    batch = upload("promptfoo_rated.json")
    # The test about France failed a program's check, and a person passed the sum.
    assert outcomes(only_run(batch)) == {"France": "pass", "2 + 2": "fail", "colours": "fail", "ocean": "failed"}
    assert (batch.skipped, labels(batch)) == (1, [])
    assert outcomes(judge(batch, "promptfoo_rated.json", "contains")) == {"France": "fail"}
    assert "There is no column “human”" in refused(judge, batch, "promptfoo_rated.json", "human")
    assert "There is no column “llm-rubric”" in refused(label, batch, "promptfoo_rated.json", "llm-rubric")
    label(batch, "promptfoo_rated.json")
    assert labels(batch) == [("2 + 2", "imported", "pass")]


def test_scores_go_on_a_scale_and_a_thumb_does_not():
    batch = upload("promptfoo_rated.json", scale="0-10")
    assert outcomes(only_run(batch)) == {"France": "10", "2 + 2": "0", "colours": "5", "ocean": "failed"}
    assert "which is no score" in refused(label, batch, "promptfoo_rated.json")


def test_each_prompt_and_provider_is_a_model_and_each_metric_a_criterion():
    assert read(made("promptfoo_grid.json.gz")) == read(made("promptfoo_grid.jsonl.gz"))
    batch = upload("promptfoo_grid.json.gz")
    assert sorted(batch.model_names) == ["new/chat", "new/plain", "old/chat", "old/plain"]
    for criterion, passing in [("accuracy", {"Paris.", "It is 4."}), ("manners", {"Lyon.", "It is 5."})]:
        passed = only_run(batch, criterion).outcomes.filter(value="pass")
        assert (len(passed), {outcome.item.text.answers[0] for outcome in passed}) == (4, passing)


def test_several_metrics_are_not_guessed_at():
    batch = upload("promptfoo_grid.json.gz", criterion="mine")
    assert "no criterion has their name: accuracy, manners" in batch.notes[0]
    assert "could answer “mine”: accuracy, manners" in refused(judge, batch, "promptfoo_grid.json.gz")
    assert "no labels by people" in refused(label, batch, "promptfoo_grid.json.gz")


def test_pairs_of_two_prompts_need_the_variable_that_they_share():
    assert "such as extra.question" in refusal(made("promptfoo_grid.json.gz"), kind="pair")
    rows = read(made("promptfoo_grid.json.gz"), kind="pair", prompt="extra.question")
    assert (len(rows), rows[0].prompt) == (12, "What is the capital of France?")


def test_select_best_of_two_is_a_verdict_on_the_pair():
    run = only_run(upload("promptfoo_best.json.gz", kind="pair"))
    winners = {outcome.item.text.answers["ab".index(outcome.value)] for outcome in run.outcomes.all()}
    assert winners == {"Paris.", "It is 4."}


def test_ids_outlast_a_new_order_and_a_new_template_and_number_repeats(save):
    before = {row.extra["question"]: row.id for row in read(made("promptfoo_rated.json"))}
    file = load("promptfoo_rated.json")
    results = [*file["results"]["results"][3::-1], file["results"]["results"][0]]
    changed = [each | {"testIdx": at, "prompt": {"raw": f"Say {at}", "label": "x"}} for at, each in enumerate(results)]
    file["results"]["results"] = changed
    *rows, repeat = read(save("next.json", json.dumps(file)))
    assert {row.extra["question"]: row.id for row in rows} == before
    assert repeat.id == f"{rows[-1].id}#2"


def test_older_results_do_not_number_their_tests_and_prompts(save):
    results = load("promptfoo_grid.json.gz")["results"]["results"]
    results.sort(key=lambda result: result["promptIdx"])
    whole = read(save("whole.json", json.dumps({"results": {"results": results}})))
    for result in results:
        del result["testIdx"], result["promptIdx"]
    rows = read(save("old.json", json.dumps({"results": {"version": 2, "results": [*results, results[0]]}})))
    assert [row for row in rows if "#2" not in row.id] == whole and len(rows) == len(whole) + 1
