import pytest

from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
from tests.support.files import FORMATS


@pytest.mark.parametrize("format", FORMATS)
def test_verdicts_however_they_are_typed(save, format):
    rows = [{"ID": "007", "Order": "BA", "Verdict": " First.", "Reply": "Because."}]
    [row] = read_verdicts(save(f"v.{format}", rows))
    assert (row.id, row.order, row.verdict, row.reply) == ("007", "ba", "first", "Because.")


@pytest.mark.parametrize("format", FORMATS)
def test_labels_however_they_are_typed(save, format):
    words = ["A", "model_b", "Tie (bothbad)", "ＰＡＳＳ", "No", "", "1", "can't tell"]
    rows = read_labels(save(f"l.{format}", [{"id": 0, "label": word, "reviewer": "Kim"} for word in words]))
    assert [row.label for row in rows] == ["a", "b", "tie", "pass", "fail", "", "1", "can't tell"]
    assert {(row.id, row.reviewer) for row in rows} == {("0", "Kim")}


def test_a_blind_sheet_has_tickets_for_ids(save):
    [row] = read_labels(save("l.csv", "ticket,prompt,left,right,label,note\nt1,p,x,y,Left,close\n"))
    assert (row.where, row.id, row.ticket, row.label, row.note) == ("l.csv, row 2", "", "t1", "left", "close")


def test_a_column_for_each_reviewer(save):
    source = save("l.csv", "id;Kim;Lee\n1;a;b\n2;;tie\n")
    assert [(row.id, row.reviewer, row.label) for row in read_labels(source, ["kim", "Lee"])] == [
        ("1", "Kim", "a"),
        ("1", "Lee", "b"),
        ("2", "Lee", "tie"),
    ]
    with pytest.raises(InputError, match="There is no column “Ann”"):
        read_labels(source, ["Ann"])


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_labels, "id,choice\n1,a\n", "needs the columns id and label. It has: id, choice."),
        (read_labels, "id,label\n1,a\n,b\n", "row 3: The row has no id."),
        (read_verdicts, "id,label\n1,a\n", "needs the columns id and verdict"),
    ],
)
def test_a_bad_file_names_its_cause(save, read, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read(save("a.csv", text)))
