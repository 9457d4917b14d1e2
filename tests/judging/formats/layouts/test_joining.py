"""Questions and one answer file per model."""

from judging.formats.layouts.rows import ItemRow
from tests.support.files import read, refusal, start_reading


def answers(word, ids="123"):
    return [{"id": id, "prompt": f"q{id}", "answer": f"{word}{id}"} for id in ids]


def test_answer_files_are_joined_by_id_whatever_their_order_and_format(save):
    reading = start_reading(save("new.csv", answers("x", "3124")), save("old.jsonl", answers("y", "1235")))
    assert list(reading.rows()) == [ItemRow(n, f"q{n}", [f"x{n}", f"y{n}"], ["new", "old"]) for n in "312"]
    assert reading.skipped == 2
    assert "new.csv, row 5; old.jsonl, line 4: Too few of the files answer this prompt." in reading.notes[0]


def test_alpacaeval_outputs_are_joined_by_prompt(save):
    def outputs(model, prompts):
        return [
            {"instruction": p, "output": f"{model} on {p}", "generator": model, "dataset": "koala"} for p in prompts
        ]

    rows = read(save("a/outputs.json", outputs("m", ["p", "q"])), save("b/outputs.json", outputs("n", ["q ", "p"])))
    assert rows == [
        ItemRow("1", "p", ["m on p", "n on p"], ["m", "n"], "koala"),
        ItemRow("2", "q", ["m on q", "n on q "], ["m", "n"], "koala"),
    ]


def test_three_files_give_every_pair_or_a_ranking_or_single_answers(save):
    files = [save(f"{name}.jsonl", answers(name, "1")) for name in "lmn"]
    assert [(row.id, row.answers) for row in read(*files)] == [
        ("1:l:m", ["l1", "m1"]),
        ("1:l:n", ["l1", "n1"]),
        ("1:m:n", ["m1", "n1"]),
    ]
    assert read(*files, kind="ranking") == [ItemRow("1", "q1", ["l1", "m1", "n1"], list("lmn"))]
    assert [row.id for row in read(*files, kind="single")] == ["1:l", "1:m", "1:n"]
    assert "3 or more models" in refusal(*files[:2], kind="ranking")


def test_one_file_with_a_row_per_model_can_be_paired(save):
    rows = [{"id": 1, "prompt": "q", "answer": model * 2, "model": model, "cost": at} for at, model in enumerate("mn")]
    assert read(save("a.jsonl", rows), kind="pair") == [
        ItemRow("1", "q", ["mm", "nn"], ["m", "n"], extra={"cost": [0, 1]})
    ]


def test_two_runs_of_one_model_are_told_apart_by_their_files(save):
    may, june = ([row | {"model": "m"} for row in answers(word)] for word in "xy")
    assert read(save("may.csv", may), save("june.csv", june))[0].models == ["may", "june"]
    assert read(save("a/out.csv", may), save("b/out.csv", june))[0].models == ["out (1)", "out (2)"]


def test_ids_that_stand_for_different_prompts_are_refused(save):
    shuffled = [row | {"id": id} for row, id in zip(answers("y"), "213", strict=True)]
    files = save("new.csv", answers("x")), save("old.csv", shuffled)
    assert "different prompts for the id “1”" in refusal(*files)
    assert [row.answers for row in read(*files, id="")] == [["x1", "y1"], ["x2", "y2"], ["x3", "y3"]]


def test_a_repeated_id_is_refused(save):
    assert "old.csv, row 4: An earlier row has the same id." in refusal(
        save("new.csv", answers("x")), save("old.csv", answers("y", "121"))
    )


def test_a_file_given_twice_counts_once(save):
    new, old = save("new.csv", answers("x")), save("old.csv", answers("y"))
    assert read(new, old, new) == read(new, old)
