"""Every row of a table ends as its header, a row of data, or a skipped row that is reported."""

import random
import re

import pytest

from judging.errors import InputError
from judging.formats.readers.tables import Table
from tests.support.files import read, refusal, spell_grid, spell_workbook, start_reading

MAPPING = {"prompt": "Job", "answer_a": "Ours", "answer_b": "Theirs"}
QUIZ = [[f"What is {n} squared?", "1", "4", "9", "16", key] for n, key in zip("1234", "ABCD", strict=True)]


@pytest.fixture(params=["csv", "xlsx"])
def table(request, save):
    spell = spell_grid if request.param == "csv" else spell_workbook
    return lambda grid: save(f"a.{request.param}", spell(grid))


def test_a_header_with_unknown_names_may_have_an_index_before_it(table):
    source = table([["", "Job", "Ours", "Theirs"], *([n, f"Add {n}.", "x", "y"] for n in range(3))])
    assert "The columns are: Job, Ours, Theirs." in refusal(source)
    assert [(row.prompt, row.extra) for row in read(source, **MAPPING)] == [(f"Add {n}.", {}) for n in range(3)]


def test_a_row_of_data_that_holds_names_of_columns_is_data(table):
    grid = [["Job", "Ours", "Theirs"], ["Nod.", "Yes", "No"], ["Prompt", "Answer A", "Answer B"], ["Wave.", "Hi", "Ho"]]
    assert "The columns are: Job, Ours, Theirs." in (message := refusal(table(grid)))
    assert "If the header is row 3" in message
    assert [row.prompt for row in read(table(grid), **MAPPING)] == ["Nod.", "Prompt", "Wave."]


def test_two_rows_that_could_be_the_header_are_both_named(table):
    grid = [["prompt", "answer", "kept"], ["question", "response", "model"], ["Why?", "So.", "m"]]
    assert "Row 1 and row 2 could each be the header" in refusal(table(grid))


def test_titles_and_repeated_headers_are_reported(table):
    header = ["prompt", "answer"]
    reading = start_reading(table([["By", "Kim"], ["On", "Monday"], [], header, ["p", "a"], header, ["q", "b"]]))
    assert [row.prompt for row in reading.rows()] == ["p", "q"]
    [note] = reading.notes
    assert "row 1; a." in note and "row 2: It stands above" in note and "row 6: It repeats the header." in note


def test_another_sheet_is_reported(save):
    reading = start_reading(save("a.xlsx", spell_workbook([["prompt", "answer"], ["p", "a"]], [["q", "b"]])))
    assert len(list(reading.rows())) == 1
    assert reading.notes == ["Not read as data: a.xlsx, Sheet1: Only one sheet of a workbook is read."]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_column_with_no_name_goes_by_its_number(table, place):
    grid = [["Job", "Ours"], ["Nod.", "Yes"], ["Wave.", "Hi"]]
    source = table([[*row[:place], cell, *row[place:]] for row, cell in zip(grid, ["", "No", "Ho"], strict=True)])
    rows = read(source, **MAPPING | {"answer_b": f"column {place + 1}"})
    assert [row.answers for row in rows] == [["Yes", "No"], ["Hi", "Ho"]]
    assert read(source, prompt="Job", answer="Ours")[0].extra == {f"column {place + 1}": "No"}


def test_a_late_cell_with_no_name_is_kept_between_columns_and_refused_after_them(table):
    above = [["prompt", "", "answer", ""], *[["p", "", "a", ""]] * 25]
    assert read(table([*above, ["q", "check", "b", ""]]))[-1].extra == {"column 2": "check"}
    assert "row 27: A cell lies to the right" in refusal(table([*above, ["q", "", "Well", " yes"]]))


def test_mmlu_needs_no_header_and_the_summary_says_so(table):
    reading = start_reading(table(QUIZ))
    assert [row.correct for row in reading.rows()] == list("abcd")
    assert "read as MMLU's" in reading.notes[0]


@pytest.mark.parametrize(
    "grid",
    [
        [["Name a bird.", "Wren", "Newt", "A"], ["Name a fish.", "Mole", "Carp", "B"]],
        [["Name a bird.", "Wren", "Newt", "new", "old", "A"], ["Name a fish.", "Mole", "Carp", "new", "old", "B"]],
        [["1", "Name a bird.", "Wren", "Newt", "new", "A"], ["2", "Name a fish.", "Pike", "Carp", "new", "C"]],
    ],
)
def test_letters_that_could_be_preferences_are_not_taken_for_mmlu(table, grid):
    assert "could be the right option or the better answer" in refusal(table(grid))


def test_mmlu_may_have_a_space_after_each_comma_that_no_quote_follows(save):
    assert read(save("a.csv", 'Which is wet?, Sand,"Rock, dry", Rain, Ash, C\n'))[0].answers[1:3] == [
        "Rock, dry",
        "Rain",
    ]


def test_quotes_in_a_tsv_file_swallow_no_row(save):
    assert "row 2: A double quote here either" in refusal(save("a.tsv", 'prompt\tanswer\np\t"Go\nq\tSix foot 2"\n'))
    assert read(save("b.tsv", 'prompt\tanswer\np\t"Go\non"\n'))[0].answers == ["Go\non"]


def make_table(chance):
    """Return rows that each have a mark of their own, in a table that is odd in any number of ways."""
    words = ["prompt", "answer", "id", "Response A", "model", "A", "B", "D", "7", "", "so, then", 'a "b"\nc', "天气"]
    width = chance.randint(2, 7)
    header = chance.sample([*words[:7], "Job", "Ours", "Theirs", "", ""], width)
    rows = [[chance.choice(words) for _ in range(width)] for _ in range(chance.choice([1, 2, 3, 6, 25]))]
    marked = chance.randrange(width)
    for number, row in enumerate(rows):
        row[marked] = f"Row {number}"
    for _ in range(chance.randint(0, 2)):
        rows.insert(chance.randint(0, len(rows)), chance.choice([header, [], [""] * width]))
    titles = [["Results"], ["Model", "new"], ["Results", *[""] * (width - 1)], []]
    grid = [*chance.sample(titles, chance.randint(0, 2)), *[header] * (chance.random() < 0.85), *rows]
    return [[chance.choice(["", str(at)]) if at else "", *row] for at, row in enumerate(grid)] if width == 3 else grid


@pytest.mark.parametrize(("format", "tables"), [("csv", 600), ("xlsx", 40)])
def test_no_table_loses_a_row(save, monkeypatch, format, tables):
    monkeypatch.setattr("judging.formats.faults._PLACES_SHOWN", 100)
    chance, accepted = random.Random(format), 0
    for _ in range(tables):
        grid = make_table(chance)
        source = save(
            f"a.{format}", spell_grid(grid, chance.choice(",;\t")) if format == "csv" else spell_workbook(grid)
        )
        try:
            table = Table(source)
            data = {record.number: record.others for record in table.records([], {})}
        except InputError:
            continue
        accepted += 1
        reported = " ".join(table.scan.notes)
        filled = {number: row for number, row in enumerate(grid, 1) if any(row)}
        rest = [row for n, row in filled.items() if n not in data and not re.search(rf"row {n}[:;]", reported)]
        assert len(rest) == (0 if table.scan.assumption else 1), grid
        assert all({*filter(None, row)} <= {*table.columns} for row in rest), grid
        for number, cells in data.items():
            assert {cell for cell in filled[number] if cell and not cell.isdigit()} <= {*cells.values()}, grid
    assert accepted > tables / 2
