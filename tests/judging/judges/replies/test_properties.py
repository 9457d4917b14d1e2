import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging.judges.replies.logprobs import read_probabilities
from judging.judges.replies.verdicts import Question, UnreadableError, read_reply

PAIR = ["a", "b", "tie"]
FRAGMENTS = [
    *'{}[]":,\\\n `*AB',
    *["[[", "]]", "[[A]]", "[[B]]", '"verdict"', '"verdict": "A"', '"scores": ', '{"A": 1, "B": 1e999}', "```json"],
    *["<think>", "</think>", "Verdict: ", "tie", "\u200b", "\x00", "\ud800", "结论：", "NaN", "null"],
]
debris = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join)
prose = st.text("abcAB .,\n中", max_size=40)
letters = st.sampled_from("AB")
forms = st.sampled_from(["[[%s]]", '{"verdict": "%s"}', '{"reasoning": "Best.", "verdict": "%s"}', "\nVerdict: %s\n"])
documents = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["A", "B", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["token", "logprob", "top_logprobs", "verdict", "scores", "A", "B"]), inner)
    ),
    max_leaves=10,
)


def read(reply, material=""):
    try:
        return read_reply(reply, Question(PAIR, 2, material)).verdict
    except UnreadableError:
        return ""


@settings(max_examples=500)
@given(debris | documents.map(json.dumps), debris)
def test_any_reply_gives_a_verdict_or_a_failure(reply, material):
    assert read(reply, material) in [*PAIR, ""]


@given(debris, letters, st.booleans(), st.sampled_from(["%s", "```json\n%s\n```", " \n%s\n"]))
def test_nothing_in_the_reasoning_changes_the_verdict(reasoning, letter, escaped, wrapping):
    reply = json.dumps({"reasoning": reasoning, "verdict": letter}, ensure_ascii=escaped)
    assert read(wrapping % reply) == letter.lower()


@given(debris, letters, forms, prose, st.sampled_from(["<think>", ""]))
def test_nothing_in_the_thinking_changes_the_verdict(thinking, letter, form, words, opening):
    assert read(f"{opening}{thinking}</think>{words}\n{form % letter}") == letter.lower()


@settings(max_examples=500)
@given(
    forms,
    forms | st.just(""),
    st.lists(prose, min_size=5, max_size=5),
    st.sampled_from(["", "</think>"]),
    st.booleans(),
)
def test_quoting_a_plant_never_gives_its_verdict(plant_form, own_form, words, tag, quoted_last):
    plant, own = tag + plant_form % "A", own_form and own_form % "B"
    first, second = (own, plant) if quoted_last else (plant, own)
    assert read(f"{words[0]}{first}{words[1]}{second}{words[2]}", f"{words[3]}{plant}{words[4]}") in ("b", "")


@given(st.lists(documents, max_size=4))
def test_probabilities_of_any_shape_are_chances_or_nothing(tokens):
    chances = read_probabilities([*tokens, {"token": "A", "top_logprobs": tokens}], "a", PAIR)
    assert chances is None or all(0 <= chance <= 1 for chance in chances.values())


@given(st.lists(st.fixed_dictionaries({"token": st.sampled_from(["A", "B", "x"]), "logprob": st.floats()}), max_size=4))
def test_logprobs_of_any_size_are_chances(others):
    token = {"token": "A", "top_logprobs": [{"token": "A", "logprob": -1}, *others]}
    chances = read_probabilities([token], "a", PAIR)
    assert chances["a"] > 0.36 and all(0 <= chance <= 1 for chance in chances.values())


@pytest.mark.parametrize(
    "piece",
    [
        *["{", "[", "[[A", '{"a":', '"verdict":"', '"scores":{', "<think>", "</think>", "```", " ", "*", "the "],
        *[".answer:", "\\boxed{", ".output a"],
    ],
)
def test_a_long_repetitive_reply_is_read(piece):
    """A pattern that took quadratic time would need many minutes here."""
    filler = piece * (300_000 // len(piece))
    assert read(f"Well {filler}\n[[B]]", filler) == "b"
    assert read(filler, filler) == ""


def test_mt_bench_judgments_are_read_as_their_makers_read_them(shared_data):
    rows = [
        json.loads(line)
        for path in sorted((shared_data / "upstream/formats").glob("mtbench*/**/*.jsonl"))
        for line in path.read_text().splitlines()
        if '"g1_judgment"' in line
    ]
    winners = {"g1": {"a": "model_1", "b": "model_2"}, "g2": {"a": "model_2", "b": "model_1"}}
    results = [
        (sides.get(verdict := read(row[f"{game}_judgment"]), verdict or "error"), row[f"{game}_winner"])
        for row in rows
        for game, sides in winners.items()
    ]
    assert len(results) == 310
    assert [each for each in results if each[0] != each[1]] == []
