"""Drawing files and importing labels, through the commands where that is how users do it."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.models import Criterion
from reviews.models import Entry, Label
from reviews.offline.draws import draw_items
from reviews.offline.importing import import_labels
from reviews.queue.leases import serve_next
from reviews.queue.status import read_status
from reviews.signals import labels_imported
from tests.support.batches import make_pairs, make_rankings, make_singles
from tests.support.queues import criterion_of, judged, label_ids, strata_of


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def draw_sheet(name, count):
    text = command("draw", name, "--count", count, "--sheet")[0]
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def save_sheet(path, rows):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_drawn_lines_are_blind_and_their_labels_come_back(criterion, tmp_path):
    rows = [json.loads(line) for line in command("draw", "pairs", "--count", 20)[0].splitlines()]
    assert {tuple(row) for row in rows} == {("id", "prompt", "answer_a", "answer_b", "reference")}
    assert all(row["answer_a"].startswith(f"Reply {row['id']}.1") for row in rows)
    assert read_status(criterion).reserved == 20

    path = tmp_path / "labels.jsonl"
    path.write_text("".join(json.dumps({**row, "label": "B"}) + "\n" for row in rows))
    assert command("label", "pairs", path) == ("Labels added: 20. Changed: 0. Unchanged: 0.\n", "")
    assert command("label", "pairs", path, "--sampling", "drawn")[0] == "Labels added: 0. Changed: 0. Unchanged: 20.\n"
    assert list(Label.objects.values_list("value", "source", "entry__drawn")) == [("b", "drawn", True)] * 20
    assert read_status(criterion).reserved == 0


def test_a_sheet_is_shuffled_and_read_back_in_parts(criterion, tmp_path):
    rows = draw_sheet("pairs", 40)
    assert list(rows[0]) == ["ticket", "prompt", "reference", "left", "right", "label", "reviewer", "note"]
    sides = ["left" if ".1" in row["left"] else "right" for row in rows]
    assert set(sides) == {"left", "right"}
    for row, side in zip(rows[:30], sides, strict=False):
        row["label"] = side.title()
    assert "10 rows have no label" in command("label", "pairs", save_sheet(tmp_path / "sheet.csv", rows))[1]
    assert list(Entry.objects.filter(labelled=True).values_list("gold", flat=True)) == ["a"] * 30
    assert set(Label.objects.values_list("order", flat=True)) == {"ab", "ba"}

    rows[30] |= {"label": "Cannot tell", "note": "too close"}
    out = command("label", "pairs", save_sheet(tmp_path / "sheet.csv", rows))[0]
    assert out == "Labels added: 1. Changed: 0. Unchanged: 30.\n"
    assert Label.objects.values_list("value", "note").last() == ("unsure", "too close")


def test_a_sheet_of_rankings_takes_the_number_of_the_best(db, tmp_path):
    judged(make_rankings())
    rows = draw_sheet("rankings", 12)
    for row in rows:
        row["label"] = next(number for number in "123" if ".3" in row[f"option_{number}"])
    command("label", "rankings", save_sheet(tmp_path / "sheet.csv", rows))
    assert list(Label.objects.values_list("value", flat=True)) == ["c"] * 12


def test_a_sheet_refuses_letters_and_tickets_of_another_criterion(criterion):
    [row] = draw_sheet("pairs", 1)
    with pytest.raises(InputError, match="not one of: left, right"):
        import_labels(criterion, [LabelRow("row 2", "", "a", ticket=row["ticket"])])
    other = Criterion.objects.create(batch=criterion.batch, name="safety")
    for ticket in (row["ticket"], "nonsense"):
        with pytest.raises(InputError, match="not from a sheet drawn for this"):
            import_labels(other, [LabelRow("row 2", "", "left", ticket=ticket)])


def test_a_sheet_spells_out_conversations_and_holds_no_formula(db):
    prompt = [{"role": "user", "content": "Add them."}]
    judged(create_batch("sums", "single", [ItemRow("1", prompt, ["=1+1"])]), "pass")
    [row] = draw_sheet("sums", 1)
    assert (row["prompt"], row["answer"]) == ("[user]\nAdd them.", "'\u2060=1+1")


def test_a_draw_is_utf8_in_any_locale(db):
    judged(create_batch("chinese", "single", [ItemRow("1", "你好", ["好"])]), "pass")
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    call_command("draw", "chinese", count=1, stdout=out, stderr=io.StringIO())
    assert json.loads(out.buffer.getvalue())["prompt"] == "你好"


def test_reserved_items_go_to_nobody_else_until_released(criterion, reviewer):
    reserved = draw_items(criterion, 99)
    assert serve_next(criterion, reviewer).entry.item not in reserved
    assert draw_items(criterion, 5) == []
    assert command("draw", "pairs", "--release")[0] == "Items given back to the queue: 99.\n"
    assert set(draw_items(criterion, 100)) == set(reserved)


@pytest.mark.parametrize(
    ("sampling", "ids", "source", "drawn", "noted"),
    [
        (None, range(1, 11), "picked", 0, True),
        ("picked", range(1, 11), "picked", 0, False),
        ("random", range(1, 11), "random", 10, False),
        (None, range(1, 101), "random", 100, False),
        ("picked", range(1, 101), "random", 100, False),
    ],
)
def test_undrawn_labels_count_only_as_a_random_sample_or_the_whole_batch(
    criterion, sampling, ids, source, drawn, noted
):
    imported = label_ids(criterion, ids, sampling=sampling)
    assert set(Label.objects.values_list("source", flat=True)) == {source}
    assert Entry.objects.filter(drawn=True).count() == sum(count for _, count in strata_of(criterion).values()) == drawn
    assert any("count as picked" in note for note in imported.notes) == noted


def test_a_picked_file_can_be_declared_random_afterwards(criterion):
    label_ids(criterion, range(1, 11))
    assert label_ids(criterion, range(1, 11), sampling="random").added == 0
    label_ids(criterion, range(1, 11), sampling="random")
    assert strata_of(criterion) == {"a": (60, 6), "b": (30, 3), "conflict": (10, 1)}


def test_a_file_said_to_be_drawn_must_be_and_leaves_no_trace_otherwise(db):
    criterion = criterion_of(make_pairs())
    with pytest.raises(InputError, match="line 1; line 2: The item was not drawn"):
        label_ids(criterion, [1, 2], sampling="drawn")
    assert not Entry.objects.exists()


def test_a_bad_file_names_each_row_and_stores_nothing(criterion):
    cells = [("1", "a"), ("007", "a"), ("2", ""), ("3", "c"), ("1", "b"), ("4", "left"), ("5", "a", "x" * 201)]
    with pytest.raises(InputError) as refusal:
        import_labels(criterion, [LabelRow(f"line {number}", *row) for number, row in enumerate(cells, 1)])
    assert [line[:31] for line in str(refusal.value).splitlines()[1:]] == [
        "line 2: The batch has no item w",
        "line 3: The label is empty. It ",
        "line 4: The label “c” is not on",
        "line 5: An earlier row gives th",
        "line 6: The label “left” is not",
        "line 7: A reviewer's name may h",
    ]
    assert not Label.objects.exists()


def test_reviewers_in_a_file_vote_and_a_new_file_revises_them(db, django_capture_on_commit_callbacks):
    criterion, heard = criterion_of(make_singles()), []
    rows = [LabelRow("", "1", label, name) for name, label in [("x", "pass"), ("y", "pass"), ("z", "fail")]]

    def listen(criterion_id, **details):
        heard.append(criterion_id)

    labels_imported.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        import_labels(criterion, rows, simulated=True)
    labels_imported.disconnect(listen)
    assert (Entry.objects.get().gold, heard) == ("pass", [criterion.pk])
    label_ids(criterion, [1], "fail", reviewer="y")
    assert Entry.objects.values_list("votes", "gold").get() == (["fail", "fail", "pass"], "fail")
    assert list(Label.objects.values_list("simulated", flat=True)) == [True, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["draw", "pairs", "--count", 0], "Draw from 1"),
        (["draw", "pairs", "--count", 10**30], "Draw from 1"),
        (["draw", "pairs", "--count", 5], "Run a judge first"),
        (["label", "pairs", "no-such-file.csv"], "There is no file"),
    ],
)
def test_the_commands_say_what_is_wrong(db, arguments, message):
    make_pairs()
    with pytest.raises(CommandError, match=message):
        command(*arguments)
