"""The kind and layout come from the columns, or from the user's mapping."""

import random

import pytest

from judging.formats.layouts.rows import ItemRow
from tests.support.files import PAIRS, read, refusal, start_reading, turns

COLOURS = ["red", "green", "blue"]
WINNERS = ["model_a", "model_b", "tie"]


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
        {"prompt": "Why?", "response": "good", "rejected_response": "bad"},
        {"messages": turns("Why?", "good"), "rejected_response": "bad"},
        {"messages": turns("Why?", "good"), "rejected_messages": turns("Why?", "bad")},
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
    winners = ["model_a", "model_b", "tie", "tie (bothbad)", "tie (inconsistent)"]
    items = read(save("a.parquet", [battle | {"winner": winner} for winner in winners]))
    assert [item.claim for item in items] == ["a", "b", "tie", "tie", "tie"]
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


def test_a_place_with_neither_answer_nor_model_is_unused(save):
    header = "prompt,answer_1,answer_2,answer_3,answer_4,model_1,model_2,model_3,model_4\n"
    rows = read(save("a.csv", header + "p,w,x,y,,k,l,m,\nq,w,x,y,,k,l,m,n\n"))
    assert [(row.answers, row.models) for row in rows] == [([*"wxy"], [*"klm"]), ([*"wxy", ""], [*"klmn"])]
    assert "has no “answer_d”" in refusal(save("b.csv", "prompt,answer_a,answer_b,answer_c,answer_e\np,w,x,y,z\n"))


@pytest.mark.parametrize("comma", [", ", " ", "\n "], ids=["list", "array", "long array"])
def test_lists_as_pandas_writes_them(save, comma):
    answers = ["It's 5\" long", "a\\b\n\x1b", "None] [", "it's"]
    asked = [{"role": "user", "content": "Hi", "name": None}, *turns("Hello", "Why?", first="assistant")]
    prompt, listed = ("[" + comma.join(map(repr, values)) + "]" for values in (asked, answers))
    [row] = read(save("a.csv", [{"prompt": prompt, "answers": listed}]))
    assert (row.prompt, row.answers) == (turns("Hi", "Hello", "Why?"), answers)


def test_a_list_that_is_an_answer_stays_as_typed(save):
    [row] = read(save("a.csv", [{"prompt": '["b", "a"]', "answer_a": "['a', 'b']", "answer_b": "['a' + 'b'"}]))
    assert (row.prompt, row.answers) == ('["b", "a"]', ["['a', 'b']", "['a' + 'b'"])


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_arena_with_lists_of_turns_and_a_column_for_each_result(save, format):
    battle = {"prompt": ["q", "more"], "response_a": ["x", "x2"], "response_b": ["y", None]}
    results = [{f"winner_{side}": int(side == won) for side in WINNERS} for won in WINNERS]
    items = read(save(f"a.{format}", [battle | result for result in results]))
    assert [(item.prompt, item.claim, item.extra) for item in items] == [("q", side, {}) for side in ("a", "b", "tie")]
    assert items[0].answers == [turns("x", "more", "x2", first="assistant"), turns("y", "more", "", first="assistant")]
    assert "must be 1" in refusal(save(f"b.{format}", [battle | results[0] | {"winner_tie": 1}]))
    assert "number of turns" in refusal(save(f"c.{format}", [battle | results[0] | {"response_a": ["x"]}]))


def test_a_system_turn_that_only_the_prompt_has_is_kept(save):
    prompt = [{"role": "system", "content": "Rhyme."}, *turns("Why?")]
    [item] = read(save("a.jsonl", [{"prompt": prompt, "chosen": turns("Why?", "x"), "rejected": turns("Why?", "y")}]))
    assert item.prompt == prompt


@pytest.mark.parametrize("shape", ["({}) {}", "{}. {}", "{}、{}", "（{}）{}"])
@pytest.mark.parametrize("key", ["B", "green", "lettered"])
def test_a_full_run_of_letters_is_taken_off_the_options(save, shape, key):
    options = list(map(shape.format, "ABC", COLOURS))
    [row] = read(save("a.jsonl", [{"prompt": "p", "options": options, "answer": key.replace("lettered", options[1])}]))
    assert (row.answers, row.correct) == (COLOURS, "b")


@pytest.mark.parametrize("options", [["A. Lincoln", "B. Franklin", "J. Adams"], ["A.D. 40", "B.C. 40"], ["A.", "B."]])
def test_other_letters_stay(save, options):
    assert read(save("a.jsonl", [{"prompt": "p", "options": options, "answer": "A"}]))[0].answers == options


@pytest.mark.parametrize(("field", "key", "cause"), [("correct_index", 3, "from 1"), ("correct_number", 0, "from 0")])
def test_keys_that_count_the_other_way_are_refused(save, field, key, cause):
    source = save("a.jsonl", [{"prompt": "p", "options": COLOURS, "answer": each} for each in (1, key)])
    assert f"so they count {cause}" in refusal(source, **{field: "answer"})


def test_a_question_may_have_26_options(save):
    def ask(count):
        return save("a.csv", [{"prompt": "p", **{f"option_{n}": f"{n}th" for n in range(1, count + 1)}, "answer": "Z"}])

    assert [(len(row.answers), row.correct) for row in read(ask(26))] == [(26, "z")]
    assert "up to 26 options" in refusal(ask(27))
    [row] = read(save("b.csv", "prompt,A,B,n,answer\np,x,y,40,B\n"))
    assert (row.answers, row.extra) == (["x", "y"], {"n": "40"})
