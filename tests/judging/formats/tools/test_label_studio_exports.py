import csv

import pytest

from judging.batches.criteria import add_criterion
from judging.kinds.scales import Scale
from reviews.models import Label
from reviews.offline.draws import make_draw
from reviews.offline.sheets import write_draw
from tests.support.files import read
from tests.support.queues import judged
from tests.support.tool_files import judge, label, labels, load, made, only_run, outcomes, refused, upload

pytestmark = pytest.mark.django_db

ENDINGS = [".json", "_min.json", ".csv"]
ONE, TWO = "annotator 1", "annotator 2"
CHOICES = [("2 + 2", ONE, "fail"), ("France", ONE, "pass"), ("France", TWO, "pass"), ("colours", TWO, "fail")]
RATINGS = [("2 + 2", ONE, "2"), ("France", ONE, "5"), ("France", TWO, "4")]


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_export_gives_each_task_once_with_its_choices_and_ratings(ending):
    file = f"label_studio{ending}"
    assert [row.answers for row in read(made(file))] == [["Paris."], ["It is 5."], ["Red and blue."], ["Hello."]]
    batch = upload(file)
    add_criterion(batch, "stars", "", "", Scale(1, 5))
    label(batch, file, "correct")
    label(batch, file, criterion="stars")
    assert (labels(batch), labels(batch, "stars")) == (CHOICES, RATINGS)


def test_controls_go_to_the_criteria_with_their_names():
    batch = upload("label_studio.json", criterion="Correct")
    add_criterion(batch, "clarity", "", "", Scale(1, 5))
    assert any("An annotation was cancelled" in note for note in label(batch, "label_studio.json").notes)
    assert (labels(batch, "Correct"), labels(batch, "clarity")) == (CHOICES, RATINGS)
    assert Label.objects.get(value="2").note == "It is 4."


def test_a_flat_export_s_plain_column_must_be_named():
    batch = upload("label_studio.csv", criterion="correct")
    assert "Name the column that holds the choices (correct, why)" in refused(label, batch, "label_studio.csv")
    assert "no judge's verdicts" in refused(judge, batch, "label_studio.csv", "correct")


def test_predictions_and_their_copies_are_never_labels():
    batch = upload("label_studio_snapshot.json")
    assert set(outcomes(only_run(batch)).values()) == {"pass"}
    assert "may be a copy of a model's prediction" in refused(label, batch, "label_studio_copied.csv", "correct")
    label(batch, "label_studio_snapshot.json")
    assert labels(batch) == CHOICES


@pytest.mark.parametrize("ending", ENDINGS)
def test_comparisons_follow_the_texts_whatever_the_ids_and_sides(save, ending):
    tasks = load("label_studio_pairs.json")
    ids = [task["id"] for task in tasks][::-1]
    rows = [
        {"id": name, "prompt": data["prompt"], "answer_a": data["answer2"], "answer_b": data["answer1"]}
        for name, data in zip(ids, (task["data"] for task in tasks), strict=True)
    ]
    batch = upload(save("own.csv", rows))
    label(batch, f"label_studio_pairs{ending}")
    assert labels(batch) == [("2 + 2", ONE, "a"), ("2 + 2", TWO, "a"), ("France", ONE, "b")]


@pytest.mark.parametrize(("first", "second", "is_clear"), [("text1", "text2", True), ("ours", "theirs", False)])
def test_other_names_are_mapped_and_must_show_the_sides(save, first, second, is_clear):
    task = load("label_studio_pairs.json")[0]
    file = save("named.json", [task | {"data": {"task": task["data"]["prompt"], second: "Lyon.", first: "Paris."}}])
    batch = upload(file, columns={"prompt": "data.task", "answer_a": second, "answer_b": first})
    if is_clear:
        label(batch, file)
        assert labels(batch) == [("France", ONE, "b")]
    else:
        assert "does not show which answer came first" in refused(label, batch, file)


def test_an_unknown_choice_is_refused(save):
    task = load("label_studio.json")[2]
    task["annotations"][0]["result"][0]["value"]["choices"] = ["Toxic"]
    file = save("toxic.json", [task])
    assert "gives “Toxic”, which is neither pass nor fail" in refused(label, upload(file), file)


def test_a_task_without_texts_goes_by_its_own_id_and_never_by_label_studio_s(save):
    batch, task = upload("label_studio_pairs.json"), load("label_studio_pairs.json")[0]
    label(batch, save("page.json", [task | {"data": {"id": "q2", "html": "<p>…</p>"}}]))
    assert labels(batch) == [("2 + 2", ONE, "a")]
    assert "No item of the batch" in refused(label, batch, save("bare.json", [task | {"data": {"html": "x"}}]))


def test_a_blind_sheet_comes_back_by_its_tickets(save):
    batch, task = upload("label_studio_pairs.json"), load("label_studio_pairs.json")[0]
    judged(batch, "a")
    criterion = batch.criteria.get()
    sheet = b"".join(write_draw(criterion, make_draw(criterion, 4), sheet=True)).decode("utf-8-sig")
    rows = list(csv.DictReader(sheet.splitlines()))
    label(batch, save("back.json", [task | {"data": row} for row in rows]))
    chosen = [each.entry.item.text.answers["ab".index(each.value)] for each in Label.objects.all()]
    assert sorted(chosen) == sorted(row["left"] for row in rows) != []


def bare_task(*choices):
    result = [{"from_name": "correct", "value": {"choices": [choice]}} for choice in choices]
    return {"data": {"prompt": "France?", "answer": "Paris."}, "annotations": [{"completed_by": 1, "result": result}]}


def test_a_task_needs_no_id(save):
    label(batch := upload(file := save("bare.json", [bare_task("Yes")])), file)
    assert labels(batch) == [("France", ONE, "pass")]


def test_of_a_control_s_two_answers_in_one_annotation_neither_is_chosen(save):
    file = save("twice.json", [bare_task("No", "Yes") | {"id": 1}])
    assert "gives this item another label" in refused(label, upload(file), file)
