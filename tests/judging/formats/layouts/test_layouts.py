"""The kind and layout come from the columns, or from the user's mapping."""

import random

import pytest

from judging.formats.layouts.rows import ItemRow
from tests.support.files import PAIRS, read, refusal, start_reading, turns

COLOURS = ["red", "green", "blue"]


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("row", "kind", "expected"),
    [
        (
            {"answer": "x", "model": "m", "reference": "r"},
            "single",
            {"answers": ["x"], "models": ["m"], "reference": "r"},
        ),
        ({"answer_a": "x", "answer_b": "y", "year": "1"}, "pair", {"answers": ["x", "y"], "extra": {"year": "1"}}),
        ({"answers": COLOURS, "models": list("lmn")}, "ranking", {"answers": COLOURS, "models": list("lmn")}),
        ({"answer_1": "red", "answer_2": "green", "answer_3": "blue"}, "ranking", {"answers": COLOURS}),
        (
            {"answers": [{"text": c, "model": c[0]} for c in COLOURS]},
            "ranking",
            {"answers": COLOURS, "models": list("rgb")},
        ),
        ({"options": COLOURS, "correct": "C"}, "choice", {"answers": COLOURS, "correct": "c"}),
        (
            {"A": "red", "B": "green", "C": "blue", "D": "", "answer": "(b)"},
            "choice",
            {"answers": COLOURS, "correct": "b"},
        ),
        ({"choices": COLOURS, "answer": "green"}, "choice", {"answers": COLOURS, "correct": "b"}),
        ({"options": {"A": "x", "B": "y"}, "answer": "B."}, "choice", {"answers": ["x", "y"], "correct": "b"}),
        (
            {"choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"},
            "choice",
            {"answers": ["x", "y"], "correct": "b"},
        ),
        (
            {"options": [{"letter": "B", "text": "x"}, {"letter": "A", "text": "y"}], "answer": "A"},
            "choice",
            {"answers": ["x", "y"], "correct": "b"},
        ),
    ],
)
def test_the_kind_follows_from_the_columns(save, format, row, kind, expected):
    reading = start_reading(save(f"a.{format}", [{"prompt": "p", **row}]))
    assert (reading.kind, list(reading.rows())) == (kind, [ItemRow("1", "p", **{"models": [], **expected})])


def test_unknown_columns_are_mapped_even_under_a_title(save):
    source = save("a.csv", "Ergebnisse\nFrage;Neu;Alt\nWarum?;Darum;So\n")
    assert "The columns are: Frage, Neu, Alt." in refusal(source)
    assert read(source, prompt="frage", answer_a="Neu", answer_b="Alt") == [ItemRow("1", "Warum?", ["Darum", "So"], [])]
    assert "There is no column “Antwort”" in refusal(source, answer="Antwort")
    assert "There is no field “promt”" in refusal(source, promt="Frage")


def test_a_mapping_overrides_and_turns_off(save):
    source = save("a.jsonl", [{"id": 5, "question": "q", "answer": "gold", "prediction": "guess"}] * 2)
    rows = read(source, id="", answer="prediction", reference="answer")
    assert rows[1] == ItemRow("2", "q", ["guess"], [], reference="gold", extra={"id": 5})


def test_a_question_with_no_valid_answer_is_skipped_and_counted(save):
    rows = [{"prompt": "p", "options": COLOURS, "correct": key} for key in ["A", "", "D", None, "AB", "b"]]
    reading = start_reading(save("a.jsonl", rows))
    assert [(row.id, row.correct) for row in reading.rows()] == [("1", "a"), ("6", "b")]
    assert reading.skipped == 4
    assert "a.jsonl, line 3: The right answer, “D”, is not one of the options." in reading.notes[0]
    assert "No row could be made into an item" in refusal(save("b.jsonl", rows[1:3]))


def test_a_number_as_the_right_answer_must_be_explained(save):
    source = save("a.jsonl", [{"question": "p", "choices": ["2", "0", "1", "3"], "answer": 1}])
    assert "could count from 0" in refusal(source)
    meanings = ["correct_number", "correct_index", "correct_text"]
    assert [read(source, **{field: "answer"})[0].correct for field in meanings] == ["a", "b", "c"]


def test_a_ninth_answer_is_refused_not_dropped(save):
    row = {"prompt": "p", **{f"answer_{number}": "x" for number in range(1, 10)}}
    assert "is 9, and it must be from 3 to 8" in refusal(save("a.csv", [row]))


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "Why?", "chosen": "good", "rejected": "bad"},
        {"chosen": turns("Why?", "good"), "rejected": turns("Why?", "bad")},
        {
            "prompt": turns("Why?"),
            "chosen": turns("good", first="assistant"),
            "rejected": turns("bad", first="assistant"),
        },
        {"chosen": "\n\nHuman: Why?\n\nAssistant: good", "rejected": "\n\nHuman: Why?\n\nAssistant: bad"},
        {
            "conversations": [{"from": "human", "value": "Why?"}],
            "chosen": {"from": "gpt", "value": "good"},
            "rejected": {"from": "gpt", "value": "bad"},
        },
    ],
)
@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_a_preference_becomes_a_claim(save, row, format):
    [item] = read(save(f"a.{format}", [row]))
    assert (item.prompt, sorted(item.answers), item.extra) == ("Why?", ["bad", "good"], {})
    assert item.answers["ab".index(item.claim)] == "good"


def test_the_side_says_nothing_about_the_preference(save):
    chance = random.Random(0)
    rows = [
        {
            "prompt": f"q{n}",
            "chosen": f"long and good {chance.random()}",
            "rejected": "bad",
            "chosen_model": "big",
            "rejected_model": "small",
        }
        for n in range(400)
    ]
    items = read(save("a.jsonl", rows))
    opposite = read(save("b.jsonl", [row | {"chosen": row["rejected"], "rejected": row["chosen"]} for row in rows]))
    assert [item.answers for item in items] == [item.answers for item in opposite]
    assert 170 < sum(item.claim == "a" for item in items) < 230
    assert {item.models["ab".index(item.claim)] for item in items} == {"big"}


def test_a_transcript_keeps_its_earlier_turns_in_the_prompt(save):
    opening = "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Why?\n\nAssistant:"
    [item] = read(save("a.jsonl", [{"chosen": f"{opening} So.", "rejected": opening}]))
    assert (item.prompt, sorted(item.answers)) == (turns("Hi", "Hello", "Why?"), ["", "So."])


def test_arena_battles_keep_conversations_whole(save):
    battle = {"model_a": "m", "model_b": "n", "conversation_a": turns("q", "x", "more", "x2")}
    battle["conversation_b"] = turns("q", "y", "more", "y2")
    winners = ["model_a", "model_b", "tie", "tie (bothbad)"]
    items = read(save("a.parquet", [battle | {"winner": winner} for winner in winners]))
    assert [item.claim for item in items] == ["a", "b", "tie", "tie"]
    assert (items[0].prompt, items[0].models, items[0].extra) == ("q", ["m", "n"], {})
    assert items[0].answers == [
        turns("x", "more", "x2", first="assistant"),
        turns("y", "more", "y2", first="assistant"),
    ]


def test_a_chat_log_is_judged_on_its_last_reply(save):
    [item] = read(save("a.jsonl", [{"messages": turns("q", "a", "more", "last")}]))
    assert (item.prompt, item.answers) == (turns("q", "a", "more"), ["last"])


def test_messages_beside_answers_are_their_prompt(save):
    row = {"messages": turns("q", "a", "more")}
    [item] = read(save("a.jsonl", [row | {"response_a": "x", "response_b": "y"}]))
    assert (item.prompt, item.answers) == (row["messages"], ["x", "y"])
    [trace] = read(save("b.jsonl", [row]))
    assert (trace.prompt, trace.answers) == ("q", [row["messages"][1:]])


def test_a_winner_that_could_mean_either_side_is_refused(save):
    source = save("a.csv", "prompt,answer_a,answer_b,winner\np,x,y,1\n")
    assert "The preference “1” is not a, b, tie or a model" in refusal(source)
    assert read(source, claim="")[0].extra == {"winner": "1"}


def test_model_names_that_differ_only_in_case_are_pointed_out(save):
    reading = start_reading(save("a.csv", "prompt,answer,model\np,a,new\nq,b,New\n"))
    assert len(list(reading.rows())) == 2
    assert reading.notes == ["These count as different models, though their names are nearly the same: new, New."]


def test_files_of_two_kinds_do_not_mix(save):
    assert "of another kind" in refusal(save("a.csv", PAIRS), save("b.csv", "prompt,answer\np,a\n"))
