import json
import zipfile

import pytest

from judging.formats import limits
from judging.formats.readers.sources import Source
from judging.models import Run
from tests.support.files import read, refusal
from tests.support.tool_files import FOLDER, judge, label, labels, load, made, only_run, outcomes, refused, upload

pytestmark = pytest.mark.django_db


def test_both_formats_give_the_same_items():
    rows = read(made("inspect_new.eval"))
    assert rows == read(made("inspect_new.json.gz"))
    assert [row.id for row in rows] == ["colours", "france", "ocean", "sum"]
    assert [turn["content"] for turn in rows[3].prompt] == ["Answer briefly.", "What is 2 + 2?"]
    assert (rows[3].answers, rows[3].reference, rows[3].category) == (["It is 5."], "4", "sums")
    assert (rows[3].models, rows[3].extra) == (["openai-api/scripted/new"], {"level": 1})


def test_the_grade_is_the_verdict_and_its_edit_is_a_label():
    batch = upload("inspect_new.eval")
    assert outcomes(only_run(batch)) == {"France": "pass", "2 + 2": "fail", "colours": "failed", "ocean": "failed"}
    assert batch.skipped == 1 and "(broken): The model gave no answer" in batch.notes[0]
    assert labels(batch) == []
    label(batch, "inspect_new.eval")
    assert labels(batch) == [("2 + 2", "editor", "pass")]


def test_an_early_log_s_unreadable_grade_is_no_fail():
    assert outcomes(only_run(upload("inspect_early.eval"))) == {"France": "pass", "2 + 2": "fail", "ocean": "failed"}


def test_epochs_are_items_and_partial_credit_is_a_score():
    batch = upload("inspect_epochs.eval")
    scores = dict(only_run(batch).outcomes.values_list("item__external_id", "score"))
    assert scores == {"colours": 0.5, "france": 1, "sum": 0, "colours#2": 0.5, "france#2": 1, "sum#2": 0}
    assert "no model gave them: includes, style.words, style.short" in batch.notes[-1]


def test_partial_credit_is_never_made_a_pass_or_a_fail():
    batch = upload("inspect_epochs.eval", criterion="right")
    assert (batch.item_count, Run.objects.count()) == (6, 0)
    assert "gives “P”, which is neither pass nor fail. Import it on a criterion with a scale" in batch.notes[0]
    assert outcomes(judge(batch, "inspect_epochs.eval", "style.short")) == {
        "France": "pass",
        "2 + 2": "fail",
        "colours": "fail",
    }


def test_numbers_are_kept_and_grades_are_stretched():
    batch = upload("inspect_epochs.eval", scale="1-5")
    assert outcomes(only_run(batch)) == {"France": "5", "2 + 2": "1", "colours": "3"}
    assert outcomes(judge(batch, "inspect_epochs.eval", "style.words")) == {"France": "1", "2 + 2": "3", "colours": "3"}
    assert "The columns are: model_graded_qa, includes" in refused(judge, batch, "inspect_epochs.eval", "other")


def test_two_logs_are_pairs_or_single_answers_with_their_verdicts():
    pairs = upload("inspect_new.eval", "inspect_old.eval")
    assert (pairs.kind, pairs.item_count, Run.objects.count()) == ("pair", 4, 0)
    assert "scores single answers" in refused(judge, pairs, "inspect_new.eval")
    run = only_run(upload("inspect_new.eval", "inspect_old.eval", name="single", kind="single"))
    found = dict(run.outcomes.filter(item__external_id__startswith="sum").values_list("item__external_id", "value"))
    assert found == {"sum:openai-api/scripted/new": "fail", "sum:openai-api/scripted/old": "pass"}


def test_another_run_s_verdicts_are_refused_although_the_ids_match():
    assert "No item of the batch has" in refused(judge, upload("inspect_new.eval"), "inspect_old.eval")


def test_an_agent_s_trace_is_its_answer():
    [row] = read(made("inspect_agent.eval"))
    call, result, reply = row.answers[0]
    assert call["tool_calls"][0]["function"] == {"name": "add", "arguments": '{"x": 1, "y": 2}'}
    assert (result["content"], result["name"], reply["content"]) == ("3", "add", "It is 3.")
    assert "attachment://" in row.prompt[0]["content"]


def test_attached_text_reasoning_and_choices_are_read(save):
    log = load("inspect_new.json.gz")
    sample = log["samples"][-1] | {"input": "attachment://1", "attachments": {"1": "Long?"}, "choices": ["4", "5"]}
    sample["messages"][-1]["content"] = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "It is 5."}]
    [row] = read(save("log.json", json.dumps(log | {"samples": [sample]})), category="metadata.level")
    assert (row.prompt[-1]["content"], row.category) == ("Long?\n\nA) 4\nB) 5", "1")
    assert row.answers[0].startswith("<think>") and row.answers[0].endswith("</think>\nIt is 5.")


def test_a_log_that_was_cut_short_gives_its_finished_samples(tmp_path):
    with zipfile.ZipFile(FOLDER / "inspect_early.eval") as whole, zipfile.ZipFile(tmp_path / "cut.eval", "w") as cut:
        for name in ["_journal/start.json", "samples/2_epoch_1.json"]:
            cut.writestr(name, whole.read(name))
    [row] = read(Source.at(tmp_path / "cut.eval"))
    assert (row.id, row.models) == ("2", ["openai/new"])


def test_damaged_and_oversized_logs_are_refused(save, monkeypatch):
    content = (FOLDER / "inspect_new.eval").read_bytes()
    assert "not a readable Inspect log" in refusal(save("half.eval", content[:9000]))
    log = load("inspect_new.json.gz")
    log["samples"][1]["messages"] = 7
    assert "Entry 2 is not as Inspect writes it" in refusal(save("odd.json", json.dumps(log)))
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 1000)
    assert "unpacks to more than the limits allow" in refusal(made("inspect_new.eval"))


def bare_sample(prompt, **scored):
    output = {"choices": [{"message": {"role": "assistant", "content": "Paris."}}]}
    return {"id": prompt, "input": prompt, "target": "Paris.", "output": output, **scored}


def save_log(save, *samples, **heading):
    return save("log.json", json.dumps({"eval": {"task": "quiz", "model": "m", **heading}, "samples": samples}))


GRADED = {"value": "C", "metadata": {"grading": [{"model": "grader"}]}}


def test_a_scorer_that_asks_its_model_only_in_doubt_is_one_judge(save):
    samples = [bare_sample("2 + 2", scores={"right": {"value": "I"}}), bare_sample("France", scores={"right": GRADED})]
    batch = upload(save_log(save, *samples, run_id="r"))
    assert outcomes(only_run(batch)) == {"2 + 2": "fail", "France": "pass"}
    assert not any("Not stored" in note for note in batch.notes)


@pytest.mark.parametrize("scored, heading", [({"score": GRADED}, {"run_id": "r"}), ({"scores": {"right": GRADED}}, {})])
def test_the_earliest_logs_and_trimmed_ones_keep_their_verdicts(save, scored, heading):
    assert outcomes(only_run(upload(save_log(save, bare_sample("France", **scored), **heading)))) == {"France": "pass"}
