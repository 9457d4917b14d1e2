"""A fault in a CSV or TSV file is placed at the row that a spreadsheet shows."""

import pytest

from judging.formats import limits
from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
from tests.support.files import refusal, spell_grid

ABOVE = [["My results"], [], ["prompt", "answer"], ["One\ntwo", 'Say "a",\r\n\r\nthen b'], ["", ""]]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv.gz", ";"), ("a.tsv", "\t"), ("a.txt", "|")])
@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (b',"a\nb"', "The prompt is empty"),
        (b"p,a,b", "The header has 2 cells"),
        (b'p,"open\nq,a', "A cell opens with a double quote"),
        (b'p,"a\ncaf\xe9"', "Byte"),
        (b"\xe9,a", "Byte"),
        (b'p,"' + b"long\n" * 300 + b'"', "A row may have up to"),
    ],
    ids=["item", "width", "quote", "encoding", "first byte", "length"],
)
def test_titles_and_empty_rows_count_and_line_breaks_in_cells_do_not(save, monkeypatch, name, separator, last, cause):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    content = spell_grid([*ABOVE, ["p", "a"], ["q", "a"]], separator).encode() + last.replace(b",", separator.encode())
    assert f"{name}, row 8: {cause}" in refusal(save(name, content))


@pytest.mark.parametrize(("read", "column"), [(read_labels, "label"), (read_verdicts, "verdict")])
def test_labels_and_verdicts(save, read, column):
    rows = read(save("a.csv", f'id,{column},reply\n1,tie,"a\nb"\n\n2,tie,c\n'))
    assert [row.where for row in rows] == ["a.csv, row 2", "a.csv, row 4"]


@pytest.mark.parametrize(
    ("name", "content", "encoding", "place"),
    [
        ("a.csv", spell_grid(ABOVE).encode("utf-16") + b"\x00\xdcx\x00", "utf-16", "row 6"),
        ("a.csv", spell_grid(ABOVE).encode("utf-16"), None, "row 1"),
        ("a.csv", b"prompt,answer\rp,a\rcaf\x8e,a\r", None, "row 3"),
        ("download", b'{"prompt": "p", "answer": "a"}\n\n{"prompt": "caf\xe9"}\n', None, "line 3"),
    ],
    ids=["utf-16", "unnamed utf-16", "old Mac", "JSON Lines"],
)
def test_where_the_encoding_fails(save, name, content, encoding, place):
    assert f"{name}, {place}: Byte" in refusal(save(name, content, encoding))
