"""Which items answer to each other, and which sides can be compared at all."""

import pytest
from django.core.management import CommandError

from judging.batches.context import change_context
from tests.support.results import run_command
from tests.support.versions import answer_rows

pytestmark = pytest.mark.django_db


def counts(found):
    return found["matched"], found["changed"], found["only_in_batch"], found["only_in_baseline"]


def without_ids(rows):
    return [{name: cell for name, cell in row.items() if name != "id"} for row in rows]


def test_by_id_or_else_by_prompt(versions):
    versions.upload("v1", answer_rows(6))
    rows = answer_rows(7, wrong={0})
    rows[1]["id"], rows[2]["prompt"] = "renamed", "Add 2 to 2."
    del rows[3]
    versions.upload("v2", rows[::-1])
    found = versions.compare()
    assert counts(found) == (5, 2, ["q6"], ["q3"])
    assert "Matched by their id alone, though their prompts differ: 1." in found["notes"]
    assert "Items of v1 that have no match in v2, and are left out: 1." in found["notes"]


def test_row_numbers_are_no_ids(versions):
    versions.upload("v1", without_ids(answer_rows(5)))
    rows = without_ids(answer_rows(6, wrong={1}))
    versions.upload("v2", [rows[3], rows[2], rows[1], rows[0], rows[5]])
    assert counts(versions.compare()) == (4, 1, ["5"], ["5"])


def test_one_prompt_for_all_is_told_apart_by_its_context(versions):
    rows = [{"prompt": "Sum it up.", "context": f"Text {n}", "answer": f"Summary {n}"} for n in range(4)]
    versions.upload("v1", rows)
    versions.upload("v2", [rows[2], rows[1] | {"answer": "Other"}, rows[0] | {"context": "New"}])
    assert counts(versions.compare()) == (2, 1, ["3"], ["1", "4"])


def test_a_new_system_prompt_is_a_change_and_not_another_prompt(versions):
    versions.upload("v1", without_ids(answer_rows(3)))
    versions.upload("v2", without_ids(answer_rows(3, system="Be brief.")))
    assert counts(versions.compare()) == (3, 3, [], [])


def test_only_what_is_shown_can_change(versions):
    first = versions.upload("v1", answer_rows(3, source="a", model="old"))
    rows = [row | {"answer": f"<think>Hm.</think>{row['answer']}"} for row in answer_rows(3, source="b", model="new")]
    second = versions.upload("v2", rows)
    found = versions.compare()
    assert (found["changed"], found["difference"]) == (0, {"value": 0, "low": 0, "high": 0})
    for batch in (first, second):
        change_context(batch, ["source"], [])
    assert versions.compare()["changed"] == 3


def pair(prompt, a, b):
    return {
        "id": f"{prompt}{a}{b}",
        "prompt": prompt,
        "answer_a": f"By {a}",
        "answer_b": f"By {b}",
        "model_a": a,
        "model_b": b,
    }


def test_two_models_pairs_match_on_prompt_and_opponent_whatever_their_side(versions):
    rows = [pair("P", "x", "o"), pair("P", "o", "y"), pair("P", "x", "y"), pair("Q", "x", "o"), pair("Q", "y", "p")]
    versions.upload("all", rows)
    run_command("label", "all", versions.file([{"id": row["id"], "label": "a"} for row in rows]))
    found = versions.compare("all", "--model", "y", "--baseline-model", "x")
    assert counts(found) == (1, 1, ["Pxy", "Qyp"], ["Pxy", "Qxo"])
    assert (found["worse"], found["difference"]["value"]) == (["Poy"], -1)


@pytest.mark.parametrize(
    ("new", "flags", "cause"),
    [
        ([pair("P", "x", "o")], ["--baseline", "v2"], "cannot be its own baseline"),
        ([pair("P", "x", "o")], [], "Name a baseline"),
        ([pair("P", "o", "y")], ["--baseline", "v1"], "the other batch's opponent"),
        ([pair("P", "x", "o"), pair("P", "y", "o")], ["--baseline", "v1"], "has several models"),
        ([pair("P", "x", "o")], ["--baseline", "v1", "--model", "z"], "has no model “z”. Its models are: x, o"),
        ([pair("Q", "x", "o")], ["--baseline", "v1"], "nothing to compare"),
        (answer_rows(1), ["--baseline", "v1"], "another kind of item"),
        ([{"prompt": "P", "answers": ["a", "b", "c"]}], ["--baseline", "v1"], "pairs and on single answers only"),
    ],
)
def test_sides_that_do_not_compare_are_refused(versions, new, flags, cause):
    versions.upload("v1", [pair("P", "x", "o")])
    versions.upload("v2", new)
    with pytest.raises(CommandError, match=cause):
        run_command("compare", "v2", *flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--scale", "1-5"], "another question or scale"), (["--criterion", "tone"], "has no criterion “tone”")],
)
def test_another_criterion_is_refused(versions, flags, cause):
    versions.upload("v1", answer_rows(2))
    versions.upload("v2", answer_rows(2), *flags)
    with pytest.raises(CommandError, match=cause):
        versions.compare()


def test_of_several_answers_to_a_prompt_chance_keeps_one_and_not_its_likeness(versions):
    right, wrong = without_ids(answer_rows(200)), without_ids(answer_rows(200, wrong=range(200)))
    versions.upload("v1", right)
    versions.upload("v2", right + wrong * 3)
    found = versions.compare()
    assert (found["matched"], len(found["only_in_batch"])) == (200, 600) and 130 < found["changed"] < 170


def test_an_archived_version_is_not_the_usual_baseline(versions):
    for name in ("v1", "bad", "v2"):
        versions.upload(name, answer_rows(2), "--series", "bot")
    run_command("archive", "bad")
    assert versions.compare("v2", "--criterion", "overall quality")["baseline"] == "v1"
