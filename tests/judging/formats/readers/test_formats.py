"""Files as people save them give the same items, or a message that names the cause."""

import datetime
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judging.formats.readers import json_files
from judging.formats.readers.sources import Source
from tests.support.files import FORMATS, PAIRS, as_grid, read, refusal, spell, spell_grid, spell_workbook

EXPECTED = [(row["id"], row["prompt"], [row["answer_a"], row["answer_b"]], {}) for row in PAIRS]
HEADER, *BODY = GRID = as_grid(PAIRS)
LINES = [json.dumps(row) for row in PAIRS]
GRIDS = {
    "title": [["Results of May"], [], *GRID],
    "padded title": [["Results", "", "", ""], ["Model", "new", "", ""], *GRID],
    "header case": [[" ID", "Prompt ", "Answer A", "ANSWER-B"], *BODY],
    "other names": [["uid", "question", "response_1", "response_2"], *BODY],
    "counted from zero": [["id", "prompt", "response_0", "response_1"], *BODY],
    "empty rows": [[], HEADER, ["", "", "", ""], *BODY, [], [" "]],
    "empty columns": [["", *row, "", ""] for row in GRID],
    "pandas index": [["", *HEADER], *([str(at), *row] for at, row in enumerate(BODY))],
    "joined files": [HEADER, BODY[0], HEADER, *BODY[1:]],
    "column order": [row[::-1] for row in GRID],
}


def gist(rows):
    return [(row.id, row.prompt, row.answers, row.extra) for row in rows]


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_keeps_ids_and_answers_as_text(save, format, packed):
    assert gist(read(save(f"pairs.{format}{packed}", PAIRS))) == EXPECTED


@pytest.mark.parametrize("format", FORMATS)
def test_the_name_need_not_tell_the_format(save, format):
    assert gist(read(save("download", spell(PAIRS, format)))) == EXPECTED


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("variant", GRIDS)
def test_csv_as_spreadsheets_save_it(save, variant, separator):
    assert gist(read(save("a.csv", "\ufeff" + spell_grid(GRIDS[variant], separator)))) == EXPECTED


@pytest.mark.parametrize("variant", GRIDS)
def test_workbooks_as_people_lay_them_out(save, variant):
    assert gist(read(save("a.xlsx", spell_workbook([["Read me first"]], GRIDS[variant])))) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n\r\n".join(LINES),
        ",\n".join(LINES),
        "".join(LINES),
        "\n".join(json.dumps(row, indent=2) for row in PAIRS),
        json.dumps(PAIRS),
        json.dumps({"version": 12345678, "tags": ["a"], "data": PAIRS, "count": 3}, indent=1),
    ],
)
@pytest.mark.parametrize("block", [1 << 18, 41])
def test_json_in_any_wrapping_and_across_blocks(save, monkeypatch, text, block):
    monkeypatch.setattr(json_files, "_BLOCK", block)
    assert gist(read(save("a.json", text))) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "answer", "extra"),
    [
        ('"answer": NaN, "x": [Infinity, -Infinity, 1.5]', "", {"x": [None, None, 1.5]}),
        ('"answer": "NaN, ] Infinity,}"', "NaN, ] Infinity,}", {}),
        (r'"answer": "\ud800a \ud83d\ude00 \uDC00", "k\ud800": "\ud83d"', "\ufffda 😀 \ufffd", {"k\ufffd": "\ufffd"}),
        (r'"answer": "\\ud800"', r"\ud800", {}),
        ('"answer": "a\tb\x01c\0"', "a\tb\x01c\ufffd", {}),
    ],
    ids=["no numbers", "words in a string", "lone surrogates", "escaped backslash", "control characters"],
)
@pytest.mark.parametrize("comma", ["", ","])
@pytest.mark.parametrize("block", [1 << 18, 7])
def test_a_lax_document_gives_the_same_rows_as_json_lines(save, monkeypatch, cells, answer, extra, comma, block):
    monkeypatch.setattr(json_files, "_BLOCK", block)
    members = [[f'"id": {id},', '"prompt": "p",', cells] for id in (1, 2)]
    lines = "".join("{" + " ".join(row) + "}" + comma + "\n" for row in members)
    document = "[\n" + ",\n".join(" {\n  " + "\n  ".join(row) + comma + "\n }" for row in members) + comma + "\n]\n"
    expected = [(id, "p", [answer], extra) for id in "12"]
    assert gist(read(save("a.json", document))) == gist(read(save("a.jsonl", lines))) == expected


@pytest.mark.parametrize("between", ["", ",", ", ", ",\n", "\n,\n"])
@pytest.mark.parametrize("indent", [None, 1])
def test_documents_may_follow_one_another(save, between, indent):
    expected = gist(read(save("a.jsonl", PAIRS)))
    for documents in [PAIRS[:1], PAIRS[1:]], *[PAIRS] * (bool(indent) or "\n" not in between):
        assert (
            gist(read(save("a.json", between.join(json.dumps(each, indent=indent) for each in documents)))) == expected
        )


@pytest.mark.parametrize(
    ("ending", "line"), [('"007"', 3), ('"Caf', 4), ('"NA"\n },', 7), ('"answer_a": "tr', 11), ('"null"\n }', 19)]
)
def test_a_document_that_is_cut_off_names_its_last_line(save, ending, line):
    kept = "".join(json.dumps(PAIRS, indent=1).partition(ending)[:2])
    assert len(kept.splitlines()) == line
    assert f"a.json, line {line}: The JSON stops before its end" in refusal(save("a.json", kept))


def test_a_tsv_file_need_not_quote_its_cells(save):
    rows = read(save("a.tsv", 'prompt\tanswer\np\t"Help!" is a song\nq\tb\n'))
    assert [row.answers for row in rows] == [['"Help!" is a song'], ["b"]]


def test_spaces_after_the_separator_go_only_when_the_header_has_them(save):
    assert read(save("a.csv", 'prompt, answer\nWhy?, "So, then"\n'))[0].answers == ["So, then"]
    assert read(save("b.csv", "prompt,answer\nWhy?,  indented\n"))[0].answers == ["  indented"]


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "parquet"])
def test_a_cell_may_be_longer_than_the_csv_default(save, format):
    assert read(save(f"a.{format}", [{"prompt": "p", "answer": "long " * 80_000}]))[0].answers == ["long " * 80_000]


def test_numbers_and_words_in_json_are_not_retyped(save):
    text = (
        '{"id": 9007199254740993, "prompt": "p", "answer_a": true, "answer_b": "None"}\n'
        '{"id": 2.0, "prompt": "p", "answer_a": 1.5, "answer_b": NaN, "score": Infinity}'
    )
    assert gist(read(save("a.jsonl", text))) == [
        ("9007199254740993", "p", ["true", "None"], {}),
        ("2", "p", ["1.5", ""], {"score": None}),
    ]


def test_cells_that_excel_retyped_are_read_as_shown(save):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "prompt", "answer_a", "answer_b"])
    book.active.append([7, "When?", datetime.date(2024, 1, 2), 0.125])
    book.active["A2"].number_format, book.active["D2"].number_format = "000", "0.0%"
    book.save(content)
    assert gist(read(save("a.xlsx", content.getvalue()))) == [("007", "When?", ["2024-01-02", "12.5%"], {})]


def test_an_id_that_excel_rounded_is_refused(save):
    assert "too long to have kept" in refusal(save("a.xlsx", [{"id": 1234567890123450, "prompt": "p", "answer": "a"}]))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_another_encoding_must_be_named(save, encoding):
    content = spell_grid(GRID).encode(encoding)
    assert "--encoding" in refusal(save("a.csv", content))
    assert gist(read(save("a.csv", content, encoding))) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_utf_16_without_a_byte_order_mark_must_be_named(save, name, encoding):
    # Plain ASCII, so that the bytes are valid UTF-8 too.
    content = spell([{"prompt": "Why?", "answer": "So."}] * 2, name[2:]).decode().encode(encoding)
    assert "utf-16" in refusal(save(name, content))
    assert gist(read(save(name, content, encoding))) == [(id, "Why?", ["So."], {}) for id in "12"]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0b"])
def test_an_unknown_encoding_is_refused(save, encoding):
    assert "is not a text encoding" in refusal(save("a.csv", PAIRS, encoding))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "no rows of data"),
        ("a.csv", "prompt,answer\n", "no rows of data"),
        ("a.csv", "prompt,answer\np,a\nq,b,c\n", "a.csv, row 3: The header has 2 cells and this row has 3"),
        ("a.csv", 'prompt,answer\np,"a\nb"\nq,"open\nr,c\n', "a.csv, row 3: A cell opens with a double quote"),
        ("a.csv", "prompt,answer,answer\np,a,b\n", "Two columns are called “answer”"),
        ("a.csv", "prompt,Answer,answer\np,a,b\n", "Answer, answer have the same name"),
        ("a.csv", "prompt,answer_a\np,a\n", "No column was found for: answer_b."),
        ("a.csv", "id,label\n1,a\n", "has verdicts or labels"),
        ("a.csv", b"prompt,answer\np,a\ncaf\xe9,b\n", "a.csv, row 3: Byte 22 of the file is not UTF-8"),
        ("a.jsonl", f"{LINES[0]}\n{{oops}}\n{LINES[1]}\n[1]", "line 2: This is not valid JSON near “{oops}”"),
        ("a.jsonl", f"{LINES[0]}\n{LINES[1]}\n[1]", "line 3: Each row must be a JSON object"),
        ("a.jsonl", f'{LINES[0]}\n{{"id": 1, "id": 2}}', "line 2: An object has the same key twice"),
        ("a.jsonl", f'{LINES[0]}\n{{"id": {"9" * 5000}}}', "line 2: A number has too many digits"),
        ("a.json", f"[\n{LINES[0]},\n{LINES[1]}", "line 3: The JSON stops before its end"),
        ("a.json", json.dumps({"train": PAIRS, "test": PAIRS}), "two lists of rows, “train” and “test”"),
        ("a.json", json.dumps({"prompt": {"0": "p"}, "answer": {"0": "a"}}), 'orient="records"'),
        ("a.xlsx", spell_workbook(GRID, GRID), "Several sheets hold a table"),
        ("a.xlsx", spell_workbook(GRID)[:900], "not a readable .xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected"),
        ("a.parquet", spell(PAIRS, "parquet")[:-9], "not a readable Parquet"),
        ("a.jsonl", b"\x1f\x8b\x08\x00\x00", "cannot be read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_its_cause(save, name, content, cause):
    assert cause in refusal(save(name, content))


def test_a_missing_file_is_named(tmp_path):
    assert "There is no file at" in refusal(Source.at(tmp_path / "gone.csv"))


def test_all_faulty_rows_are_named_at_once(save):
    rows = [PAIRS[0], {**PAIRS[1], "prompt": " "}, PAIRS[0], {"id": "y", "prompt": "p", "answer_a": "a"}]
    assert refusal(save("a.jsonl", rows)).splitlines()[1:] == [
        "a.jsonl, line 2: The prompt is empty.",
        "a.jsonl, line 3: An earlier row has the same id. To number the rows, map id to no column (--map id=).",
        "a.jsonl, line 4: The row has no “answer_b”.",
    ]


def test_parquet_times_in_nanoseconds_are_read_to_the_microsecond(save):
    kinds = [pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.time64("ns"), pa.duration("ns")]
    columns = {str(at): pa.array([1_000_002_003], kind) for at, kind in enumerate(kinds)}
    columns["log"] = pa.array([[{"at": 1_000_002_003}]], pa.list_(pa.struct({"at": kinds[0]})))
    content = io.BytesIO()
    pq.write_table(pa.table({"prompt": ["p"], "answer": ["a"], **columns}), content)
    moment = "1970-01-01 00:00:01.000002"
    expected = [moment, f"{moment}+00:00", "00:00:01.000002", "0:00:01.000002", [{"at": moment}]]
    assert list(read(save("a.parquet", content.getvalue()))[0].extra.values()) == expected
