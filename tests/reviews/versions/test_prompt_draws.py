"""Drawing changed prompts for offline labelling, and the labels' way back."""

import csv
import io
import json
from collections import Counter

import pytest
from django.core.management import CommandError

from judging.batches.deletion import delete_batch
from reviews.models import Label
from tests.support.results import report_on, run_command
from tests.support.versions import answer_rows, truth_of

pytestmark = pytest.mark.django_db
OLD, NEW = answer_rows(120, model="walrus-1"), answer_rows(120, wrong=range(20), reworded=range(60), model="walrus-2")
DRAW = ("draw", "v2", "--baseline", "v1")


@pytest.fixture
def batches(versions):
    return versions.judged("v1", OLD), versions.judged("v2", NEW)


def own_rows(rows, name):
    return [row for row in rows if row["batch"] == name]


def test_a_file_for_each_batch(versions, batches):
    rows = versions.draw(25)
    assert set(Counter(row["id"] for row in rows).values()) == {2} and len(rows) == 50
    assert all(int(row["id"][1:]) < 60 for row in rows)
    assert rows[0].keys() == {"batch", "id", "prompt", "answer", "reference"}
    assert {row["batch"] for row in rows[::2]} == {"v1", "v2"}
    assert not {row["id"] for row in rows} & {row["id"] for row in versions.draw(5)}

    versions.label("v1", own_rows(rows, "v1"), "--sampling", "drawn")
    assert versions.compare()["difference"] is None
    assert "picked" not in versions.label(
        "v2", [{"id": row["id"], "answer": row["answer"]} for row in own_rows(rows, "v2")]
    )
    found = versions.compare()
    assert (found["labels"], found["counted"], found["difference"]["value"]) == (25, 25, pytest.approx(-20 / 120))
    assert report_on(batches[1])["corrected_rate"] is None


@pytest.mark.parametrize("into", ["v1", "v2"])
def test_one_file_for_both_sends_each_row_to_its_batch(versions, batches, into):
    rows = versions.draw(10)
    versions.label(into, rows)
    stored = Label.objects.values_list("entry__item__batch__name", "entry__item__external_id", "value")
    assert sorted(stored) == sorted((row["batch"], row["id"], truth_of(row["answer"])) for row in rows)


def test_a_file_for_other_batches_or_as_a_random_sample_stores_nothing(versions, batches):
    rows = versions.draw(10)
    versions.upload("v3", NEW)
    with pytest.raises(CommandError, match="no draw on this batch and criterion has rows for"):
        versions.label("v3", own_rows(rows, "v2"))
    with pytest.raises(CommandError, match="is for the batch “renamed”"):
        versions.label("v2", [row | {"batch": "renamed"} for row in own_rows(rows, "v1")])
    with pytest.raises(CommandError, match="drawn for a comparison"):
        versions.label("v2", own_rows(rows, "v2"), "--sampling", "random")
    assert not Label.objects.exists()
    assert "added: 1" in versions.label("v3", [NEW[0] | {"batch": "first round"}])


def test_the_sheet_hides_the_versions_and_comes_back_whole(versions, save):
    versions.judged("v1", OLD)
    versions.judged("v2", [row | {"answer": f"I am walrus-2. {row['answer']}"} for row in NEW])
    sheet = run_command(*DRAW, "--count", 12, "--sheet")
    assert not any(word in sheet for word in ("walrus", "v1", "v2"))
    assert run_command(*DRAW, "--number", 1, "--sheet") == sheet
    rows = [row | {"label": truth_of(row["answer"])} for row in csv.DictReader(io.StringIO(sheet.lstrip("\ufeff")))]
    run_command("label", "v2", save("sheet.csv", rows).path)
    found = versions.compare()
    assert (found["counted"], found["difference"]["value"]) == (12, pytest.approx(-20 / 120))


def test_answers_that_have_a_label_are_not_asked_again(versions, batches):
    versions.label("v1", OLD)
    rows = versions.draw(10)
    assert [row["batch"] for row in rows] == ["v2"] * 10


def test_prompts_that_were_labelled_by_choice_do_not_count_alone(versions):
    versions.judged("v1", OLD, say=lambda answer: "pass")
    versions.judged("v2", NEW, say=lambda answer: "pass")
    for name, rows in (("v1", OLD), ("v2", NEW)):
        versions.label(name, rows[:20])
    rows = versions.draw(20)
    found = versions.compare()
    assert (found["labels"], found["counted"], found["difference"], len(found["worse"])) == (20, 0, None, 20)
    versions.label("v2", rows)
    found = versions.compare()
    assert 20 < found["counted"] < 40 and found["difference"]["low"] < -20 / 120 < found["difference"]["high"]


def test_skipped_rows_count_against_a_decision_and_come_first_again(versions):
    versions.judged("v1", OLD, say=lambda answer: "pass")
    versions.judged("v2", NEW, say=lambda answer: "pass")
    rows = versions.draw(60)
    last, hard = rows[-1]["id"], {f"q{n}" for n in range(20)}
    versions.label("v2", [row for row in rows if row["id"] == last or row["id"] not in hard])
    found = versions.compare()
    assert found["difference"]["low"] < -20 / 120 and any("were skipped" in note for note in found["notes"])
    assert {row["id"] for row in versions.draw(60)} == hard - {last}


def test_released_prompts_are_drawn_again(versions, batches):
    rows = versions.draw(6)
    assert run_command(*DRAW, "--release", "--count", 2) == "Prompts given back to the queue: 2.\n"
    assert run_command(*DRAW, "--list") == "Draw 1: 4 of 6 prompts are reserved.\n"
    assert versions.draw(2) == rows[-4:]


def test_each_comparison_has_its_own_order(versions, batches):
    versions.judged("v3", NEW)
    assert {row["id"] for row in versions.draw(15)} != {row["id"] for row in versions.draw(15, "v3")}


def test_rows_of_a_deleted_baseline_do_not_land_on_the_other_batch(versions, batches):
    rows = versions.draw(10)
    delete_batch(batches[0])
    with pytest.raises(CommandError, match="is for the batch “v1”"):
        versions.label("v2", own_rows(rows, "v1"))
    assert "added: 10" in versions.label("v2", own_rows(rows, "v2"))


def test_a_draw_on_a_later_criterion_does_not_come_back_to_the_first(versions):
    for name, rows in (("v1", OLD), ("v2", NEW)):
        versions.upload(name, rows)
        run_command("addcriterion", name, "correct")
        verdicts = versions.file([{"id": row["id"], "verdict": "pass"} for row in rows])
        run_command("judge", name, "--criterion", "correct", "--judge", "j", "--verdicts", verdicts)
    with pytest.raises(CommandError, match="Name the criterion, such as “correct”"):
        versions.draw(5)
    rows = list(map(json.loads, run_command(*DRAW, "--count", 5, "--criterion", "correct").splitlines()))
    with pytest.raises(CommandError, match="Name the draw's batch and criterion"):
        versions.label("v2", own_rows(rows, "v2"))
    assert "added: 10" in versions.label("v2", rows, "--criterion", "correct")
