"""One file for all of a batch's criteria, out and in."""

import csv
import io
import json

import pytest
from django.core.management import CommandError
from django.urls import reverse

from judging.batches.criteria import add_criterion, archive_criterion
from judging.formats.readers.sources import Source
from reviews.models import Label
from reviews.offline.importing import import_labels_file
from reviews.queue.status import read_status
from tests.support.files import spell_workbook
from tests.support.queues import begin_run
from tests.support.results import run_command
from tests.support.scales import judge_by, make_answers

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def criteria():
    batch = make_answers(30)
    return [
        judge_by(batch, "Clarity", lambda at: 1 + at % 5, words={"1": "Unreadable"}),
        judge_by(batch, "is true", lambda at: "fail" if at % 3 else "pass", scale=""),
    ]


@pytest.fixture
def label(tmp_path):
    def import_text(text, *more):
        (tmp_path / "labels.csv").write_text(text)
        return run_command("label", "essays", tmp_path / "labels.csv", *more)

    return import_text


def draw_sheet(*arguments):
    return list(csv.DictReader(io.StringIO(run_command("draw", "essays", "--sheet", *arguments).lstrip("\ufeff"))))


def spell(rows):
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def counts(criteria):
    return [(status.labelled, status.picked, status.reserved) for status in map(read_status, criteria)]


def test_one_sheet_labels_every_criterion(criteria, label):
    rows = draw_sheet("--all-criteria", "--count", 10)
    assert "[Clarity] 1 | 2 | 3 | 4 | 5 | unsure\n1 to 5\n1: Unreadable" in rows[0]["criteria"]
    assert draw_sheet("--criterion", "is true", "--number", 1) == rows and counts(criteria) == [(0, 0, 10)] * 2
    for row in rows[:8]:
        row |= {"label: Clarity": "4", "label: is true": "Pass", "note: is true": "Checked"}
    rows[7]["label: is true"] = ""
    assert "added: 15." in label(spell(rows)) and "Unchanged: 15." in label(spell(rows))
    assert counts(criteria) == [(8, 0, 2), (7, 0, 3)]
    assert set(Label.objects.values_list("value", "note", "source")) == {
        ("4", "", "drawn"),
        ("pass", "Checked", "drawn"),
    }


def test_a_sheet_that_was_saved_as_a_workbook_gives_the_same_labels(criteria, tmp_path):
    rows = draw_sheet("--all-criteria", "--count", 3)
    for row, score in zip(rows, (4, 2.0, None), strict=True):
        row |= {"label: Clarity": score, "label: is true": "Fail"}
    grid = [["Labels for June"], [], list(rows[0]), *(list(row.values()) for row in rows)]
    (tmp_path / "labels.xlsx").write_bytes(spell_workbook(grid))
    run_command("label", "essays", tmp_path / "labels.xlsx")
    assert counts(criteria) == [(2, 0, 1), (3, 0, 0)]
    assert sorted(Label.objects.values_list("value", flat=True)) == ["2", "4", "fail", "fail", "fail"]


def test_lines_name_each_criterion_and_are_released_from_all(criteria):
    lines = list(map(json.loads, run_command("draw", "essays", "--all-criteria", "--count", 10).splitlines()))
    assert lines[0]["criteria"] == [{"name": "Clarity", "scale": "1 to 5\n1: Unreadable"}, {"name": "is true"}]
    run_command("draw", "essays", "--all-criteria", "--release", "--count", 4)
    assert counts(criteria) == [(0, 0, 6)] * 2
    again = map(json.loads, run_command("draw", "essays", "--all-criteria", "--count", 4).splitlines())
    assert list(again) == lines[6:]
    run_command("draw", "essays", "--criterion", "is true", "--release")
    assert counts(criteria) == [(0, 0, 0)] * 2


def test_the_page_draws_for_all_criteria(criteria, admin_client):
    address = f"{reverse('labelling-draw', args=[criteria[0].batch_id])}?criterion={criteria[1].pk}"
    page = admin_client.post(address, {"count": 3, "format": "sheet", "all_criteria": "on"}, follow=True)
    assert 'http-equiv="refresh"' in page.text and counts(criteria) == [(0, 0, 3)] * 2


@pytest.mark.parametrize("header", ["id,Clarity,is true", "ID;clarity;Is_True", "id,Label : CLARITY,label:is true"])
def test_a_column_may_be_named_for_its_criterion_in_any_spelling(criteria, label, header):
    separator = header[2]
    label(f"{header}\n" + separator.join(["3", "2.5", "no"]) + "\n" + separator.join(["4", "", "yes"]))
    found = Label.objects.values_list("entry__sample__criterion__name", "entry__item__external_id", "value")
    assert sorted(found) == [("Clarity", "3", "2.5"), ("is true", "3", "fail"), ("is true", "4", "pass")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,Clarity,is true\n1,4,pass\n2,4,5", "is true: .*\n.*“5” is not one of"),
        ("id,label: Clarity,label: truth\n1,4,pass", "“label: truth” must name one criterion"),
        ("id,Clarity,clarity_\n1,4,3", "must name one criterion|same name"),
        ("id,label,label: Clarity\n1,4,3", "no plain label"),
        ("id,Clarity,is true\n1,,", "no labels"),
    ],
)
def test_a_bad_file_stores_nothing_for_any_criterion(criteria, label, text, cause):
    with pytest.raises(CommandError, match=cause):
        label(text)
    assert not Label.objects.exists()


def test_a_refusal_at_the_last_step_takes_back_the_other_criterions_labels(criteria, label):
    drawn = json.loads(run_command("draw", "essays", "--criterion", "Clarity", "--count", 1))["id"]
    with pytest.raises(CommandError, match="not drawn"):
        label(f"id,Clarity,is true\n{drawn},4,pass", "--sampling", "drawn")
    assert not Label.objects.exists()


def stored():
    return sorted(Label.objects.values_list("entry__sample__criterion__name", "reviewer", "value"))


def test_a_criterion_that_first_appears_late_in_a_file_is_read(criteria, tmp_path):
    rows = [{"id": at, "Clarity": 4} | ({"is true": "pass"} if at > 24 else {}) for at in range(30)]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "added: 35." in run_command("label", "essays", tmp_path / "labels.jsonl")


@pytest.mark.parametrize(
    ("text", "labels", "unread"),
    [
        ("id,rater1,rater2,Clarity\n1,2,4,3", [("Clarity", "rater1", "2"), ("Clarity", "rater2", "4")], "Clarity"),
        ("id,label,is true,Label: sure?\n1,2,pass,yes", [("Clarity", "imported", "2")], "is true"),
        (
            "id,label: Clarity,is true,tonne\n1,2,pass,3",
            [("Clarity", "imported", "2"), ("is true", "imported", "pass")],
            "tonne",
        ),
        (
            "id,Clarity,winner,label: 👍,note: 👍\n1,nan,fail,pass,Hm",
            [("winner", "imported", "fail"), ("👍", "imported", "pass")],
            "",
        ),
    ],
)
def test_no_column_is_misread_or_passed_over_in_silence(criteria, tmp_path, text, labels, unread):
    for name in ("winner", "👍"):
        add_criterion(criteria[0].batch, name)
    (tmp_path / "labels.csv").write_text(text)
    notes = import_labels_file(criteria[0], Source.at(tmp_path / "labels.csv", None)).notes
    assert stored() == labels
    assert [note for note in notes if "not read" in note] == [f"These columns were not read: {unread}."] * bool(unread)


def test_a_sheet_for_all_criteria_names_even_a_lone_one(criteria, label):
    archive_criterion(criteria[0])
    [row] = draw_sheet("--all-criteria", "--count", 1)
    label(spell([row | {"label: is true": "pass"}]))
    assert stored() == [("is true", "imported", "pass")]


def test_what_one_criterion_still_waits_for_is_listed_and_released(criteria, label):
    label(spell([row | {"label: Clarity": "4"} for row in draw_sheet("--all-criteria", "--count", 5)]))
    assert "Draw 1 of Clarity: 5 of 5" in run_command("draw", "essays", "--all-criteria", "--list")
    assert run_command("draw", "essays", "--all-criteria", "--release", "--number", 1).endswith(": 5.\n")
    assert counts(criteria) == [(5, 0, 0), (0, 0, 0)]


def test_items_that_are_labelled_or_out_are_marked_done_and_stay_with_their_draw(criteria, label):
    first = draw_sheet("--criterion", "Clarity", "--count", 10)
    label(spell([row | {"label": "1"} for row in first[:4]]), "--criterion", "Clarity")
    rows = draw_sheet("--all-criteria", "--count", 30)
    assert sum(row["label: Clarity"] == "done" for row in rows) == 10
    run_command("draw", "essays", "--criterion", "Clarity", "--release", "--number", 2)
    assert counts(criteria) == [(4, 0, 6), (0, 0, 0)]
    filled = [row | {"label: Clarity": row["label: Clarity"] or "5", "label: is true": "pass"} for row in rows]
    assert "added: 50." in label(spell(filled))


def test_a_shared_draw_passes_as_drawn_where_a_judge_is_behind(criteria, label):
    begin_run(criteria[0].batch)
    rows = [row | {"label: overall quality": "pass"} for row in draw_sheet("--all-criteria", "--count", 3)]
    label(spell(rows), "--sampling", "drawn")
    assert list(Label.objects.values_list("source", flat=True)) == ["picked"] * 3
