import pytest

from judging.formats.layouts.verdicts_and_labels import read_verdicts
from judging.formats.readers.sources import Source
from judging.runs.recorded import record_verdicts
from tests.support.batches import make_choices
from tests.support.exports import export_bytes, export_rows, give_labels, make_plain_pairs, record_outcomes
from tests.support.judge_server import verdict
from tests.support.runs import judge_batch, read_outcomes

pytestmark = pytest.mark.django_db
OUTCOMES = dict(enumerate(["a", "b", "tie", "conflict", "failed", "a"]))


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_every_label_comes_with_the_gold_label_after_it(format):
    criterion = record_outcomes(make_plain_pairs(6), OUTCOMES)
    for reviewer, label in [("one", "a"), ("two", "b"), ("one", "b")]:
        give_labels(criterion, {0: label}, reviewer=reviewer, sampling="random")
    rows = export_rows(criterion, "labels", format)
    assert [(row["reviewer"], row["label"], row["standing"], row["gold"]) for row in rows] == [
        ("one", "a", False, "a"),
        ("two", "b", True, None),
        ("one", "b", True, "b"),
    ]
    assert {(row["id"], row["source"], row["stratum"], row["weight"]) for row in rows} == {("0", "random", "a", 2)}


def test_a_call_has_the_position_chosen_and_the_answer_that_stood_there():
    rows = export_rows(record_outcomes(make_plain_pairs(6), OUTCOMES), "calls")
    said = {(row["id"], row["order"]): (row["verdict"], row["answer"]) for row in rows}
    assert len(said) == 12
    assert (said["0", "ab"], said["0", "ba"]) == (("first", "a"), ("second", "a"))
    assert (said["3", "ba"], said["4", "ba"]) == (("first", "b"), ("error", None))
    assert (rows[0]["reply"], rows[0]["judge"]) == ("Reply on 0", "recorded")


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_the_calls_can_be_imported_as_verdicts(tmp_path, format):
    criterion = record_outcomes(make_plain_pairs(6), OUTCOMES)
    path = tmp_path / f"calls.{format}"
    path.write_bytes(export_bytes(criterion, "calls", format))
    run = record_verdicts(criterion, "again", read_verdicts(Source.at(path)))
    assert read_outcomes(run) == {str(id): outcome for id, outcome in OUTCOMES.items()}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("strategy", "calls"), [("derange", 3), ("rotate", 12)])
def test_a_choice_call_shows_where_the_options_went(judge_server, strategy, calls):
    judge_server.respond = lambda asked: verdict("B")
    run = judge_batch(make_choices(count=3), judge_server.add_judge(), strategy=strategy)
    questions = {row["id"]: row for row in export_rows(run.criterion)}
    shown = [asked.answers for asked in judge_server.requests]
    rows = export_rows(run.criterion, "calls")
    assert len(rows) == calls
    for row in rows:
        options = dict(zip("ABCD", questions[row["id"]]["options"], strict=True))
        assert [options[row["mapping"][letter]] for letter in "ABCD"] in shown
        assert row["mapping"][row["new_answer"]] == row["original_answer"] == questions[row["id"]]["correct"]
        assert (row["verdict"], row["original_choice"]) == ("B", row["mapping"]["B"])
    if strategy == "rotate":
        assert {row["judge_score"] for row in questions.values()} == {0.25}
