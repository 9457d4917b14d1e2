"""Which column fills which field, where the names alone do not settle it."""

import pytest

from judging.errors import InputError
from judging.formats.layouts.mappings import parse_columns
from tests.support.files import read, refusal, start_reading


@pytest.mark.parametrize(("gold", "guess"), [("answer", "prediction"), ("Answer", "Model answer")])
def test_a_prediction_is_the_answer_and_the_other_the_reference(save, gold, guess):
    reading = start_reading(save("a.csv", f"question,{gold},{guess}\nLongest river?,Nile,Thames\n"))
    assert [(row.answers, row.reference, row.extra) for row in reading.rows()] == [(["Thames"], "Nile", {})]
    assert reading.notes == [f"a.csv: “{guess}” is the model's answer, and “{gold}” is the reference."]


@pytest.mark.parametrize(("one", "other"), [("answer", "response"), ("output", "prediction")])
def test_two_columns_that_could_be_the_answer_are_both_named(save, one, other):
    source = save("a.csv", f"question,{one},{other}\nLongest river?,Nile,Thames\n")
    assert f"Either “{one}” or “{other}”" in refusal(source)
    assert read(source, answer=other, reference=one)[0].answers == ["Thames"]


def test_a_column_gives_way_only_if_it_is_empty_throughout(save):
    rows = [{"question": "Which is wet?", "options": ["Sand", "Rain"], "answer": None, "label": "B"}] * 30
    reading = start_reading(save("a.jsonl", rows))
    assert [row.correct for row in reading.rows()] == ["b"] * 30
    assert reading.notes == ["a.jsonl: “label” is read in place of “answer”, which is empty."]
    assert [row.correct for row in read(save("b.jsonl", [*rows, rows[0] | {"answer": "A"}]))] == ["a"]


def test_a_column_fills_one_field(save):
    source = save("a.csv", "prompt,Ours,Theirs\np,x,y\n")
    assert "“Ours” is mapped to both answer_a and answer_b" in refusal(source, answer_a="Ours", answer_b="ours")


@pytest.mark.parametrize("old", ["2", "old.jsonl", "path"])
def test_each_file_may_have_its_own_mapping(save, old):
    files = [
        save("new.csv", "Job,Draft,Final\nNod.,Hm,Yes\n"),
        save("old.jsonl", [{"Job": "Nod.", "Final": "true", "said": {"text": "No"}}]),
    ]
    pairs = ["prompt=Job", "answer=Final", f"{files[1].path if old == 'path' else old}:Answer=said.text"]
    assert read(*files, **parse_columns(pairs))[0].answers == ["Yes", "No"]


def test_a_mapping_for_one_file_must_fit_it(save):
    files = [save("new.csv", "prompt,Final\np,x\n"), save("old.csv", "prompt,answer\np,y\n")]
    assert "old.csv: There is no column “Final”" in refusal(*files, **{"old.csv:answer": "Final"})
    assert "the files are: new.csv, old.csv" in refusal(*files, **{"3:answer": "Final"})


def test_how_a_mapping_is_written():
    assert parse_columns(["prompt=a:b=c", "my file.csv: ID ="]) == {"prompt": "a:b=c", "my file.csv:id": ""}
    with pytest.raises(InputError, match="mapped twice"):
        parse_columns(["answer=New", "answer=Old"])
