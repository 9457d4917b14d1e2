import pytest

from judging.models import Run
from tests.support.tool_files import judge, label, labels, load, only_run, outcomes, refused, upload

pytestmark = pytest.mark.django_db

PAIR = ("instruction", "output_1", "generator_1", "output_2", "generator_2")


def bare_rows():
    return [{column: row[column] for column in (*PAIR, "preference")} for row in load("alpaca_eval.json")]


def test_two_means_the_model_beat_the_baseline():
    batch = upload("alpaca_eval.json")
    assert (batch.model_names, batch.subject, batch.numbered) == (["old", "new"], "new", True)
    assert outcomes(only_run(batch)) == {"France": "b", "2 + 2": "a", "colours": "a", "ocean": "failed", "hello": "tie"}
    assert "no labels by people" in refused(label, batch, "alpaca_eval.json")
    assert upload("alpaca_eval.json").criteria.get().runs.count() == 1


def test_verdicts_follow_the_texts_into_a_batch_with_other_sides_and_ids(save):
    rows = load("alpaca_eval.json")
    files = [
        save(f"{name}.json", [{"instruction": row["instruction"], "output": row[column]} for row in rows[::-1]])
        for name, column in [("new", "output_2"), ("old", "output_1")]
    ]
    given = [row | {"preference": value} for row, value in zip(rows, [1.9, 1.25, 0, -1, 1.5], strict=True)]
    run = judge(upload(*files), save("weighted.csv", given))
    assert outcomes(run) == {"France": "a", "2 + 2": "b", "colours": "tie", "ocean": "failed", "hello": "tie"}
    assert run.calls.get(verdict="a").probabilities == {"a": 0.9, "b": 0.1}


def test_a_preference_off_the_range_is_refused(save):
    file = save("odd.json", [load("alpaca_eval.json")[0] | {"preference": 0.7}])
    assert "gives “0.7”, which does not say which answer is better" in refused(judge, upload(file), file)


def test_crowd_preferences_are_labels_on_one_item(save):
    rows = [bare_rows()[0] | {"annotator_index": at, "preference": side} for at, side in enumerate([2, 2, 1])]
    batch = upload(file := save("crowd.json", rows))
    assert (batch.item_count, Run.objects.count()) == (1, 0)
    assert "no judge's verdicts" in refused(judge, batch, file)
    label(batch, file)
    assert [each[1:] for each in labels(batch)] == [("annotator 0", "b"), ("annotator 1", "b"), ("annotator 2", "a")]


def test_preferences_of_unknown_origin_wait_for_the_user_to_say(save):
    batch = upload(file := save("bare.json", bare_rows()))
    assert Run.objects.count() == 0 and "does not say whether a judge or people" in batch.notes[-1]
    assert outcomes(judge(batch, file))["France"] == "b"


def own_rows(*sides):
    pair = {"output_1": "Paris.", "output_2": "Lyon."}
    return [pair | {"id": at, "instruction": f"France {at}?", "preference": side} for at, side in enumerate(sides)]


def test_a_zero_with_no_annotator_may_mean_the_first_answer_and_is_refused(save):
    file = save("own.json", own_rows(0, 1))
    assert "gives “0”, which does not say which answer is better" in refused(label, upload(file), file)


def test_preferences_in_words_are_the_user_s_own_column(save):
    batch = upload(file := save("own.csv", own_rows("b", "tie")))
    label(batch, file, "preference")
    assert [each[2] for each in labels(batch)] == ["b", "tie"]
