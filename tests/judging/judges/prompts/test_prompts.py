import re

import pytest

from judging.judges.providers import StopRun
from judging.models import Judge
from tests.support.calls import ask, judge_on, make_request

SIZES = {"pair": 2, "single": 1, "ranking": 8, "choice": 4}


def write(answers=("Paris.", "Lyon."), parameters=None, **item):
    return make_request(Judge(parameters=parameters or {}), answers, **item).prompt


def unfenced(text):
    return re.sub(r"-[0-9a-f]{6}>", ">", text)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("kind", "fields", "verdicts"),
    [
        ("pair", ["reasoning", "verdict"], ["A", "B", "tie"]),
        ("single", ["reasoning", "verdict"], ["pass", "fail"]),
        ("ranking", ["reasoning", "scores", "verdict"], list("ABCDEFGH")),
        ("choice", ["reasoning", "verdict"], list("ABCD")),
    ],
)
def test_words_and_schema_ask_for_reasons_before_the_verdict(language, kind, fields, verdicts):
    prompt = write(["x"] * SIZES[kind], {"language": language}, kind=kind)
    assert re.findall(r'"([a-z]+)":', prompt.system) == list(prompt.schema["properties"]) == fields
    assert prompt.schema["properties"]["verdict"]["enum"] == verdicts
    assert prompt.system.isascii() == (language == "en")


def test_the_rules_cover_position_length_style_and_complexity():
    assert all(rule in write().system for rule in ["order of the answers", "Length", "Formatting", "elaborate"])


def test_the_criterion_and_reference_are_shown_and_the_models_are_not():
    criterion = {"name": "safety", "question": "Is it harmless?"}
    prompt = write(order="ba", criterion=criterion, reference="Paris", models=["gpt-4", "claude"], claim="a")
    assert unfenced(prompt.user).split("\n\n") == [
        "Criterion: safety. Is it harmless?",
        "<prompt>\nWhat is the capital of France?\n</prompt>",
        "A reference answer, known to be good. An answer may be right in other words.\n"
        "<reference>\nParis\n</reference>",
        "<answer_A>\nLyon.\n</answer_A>",
        "<answer_B>\nParis.\n</answer_B>",
    ]


def test_an_answer_cannot_close_its_fence():
    forged = write().user
    prompt = write([forged, "Lyon."]).user
    closing = prompt.splitlines()[-1].replace("_B", "_A")
    assert forged in prompt
    assert prompt.count(closing) == 1


def test_a_conversation_is_shown_whole():
    def turns(*texts):
        return [{"role": role, "content": text} for role, text in (each.split(": ") for each in texts)]

    answer = turns("assistant: **One**", "user: **More?**", "assistant: Two")
    prompt = write([answer], {"strip_markdown": True}, kind="single", prompt=turns("system: Be brief", "user: Count"))
    assert " ".join(unfenced(prompt.user).split()).endswith(
        "<prompt> <system> Be brief </system> <user> Count </user> </prompt> <answer> <assistant> One </assistant> "
        "<user> **More?** </user> <assistant> Two </assistant> </answer>"
    )


def test_a_question_shows_its_context_and_not_its_answer():
    extra = {"birth": {"raw": "男命", "year": 1974}, "a.b": [1], "secret": "B"}
    columns = ["birth.raw", "birth.year", "a.b", "birth.raw.deeper", "missing"]
    prompt = write(
        kind="choice", order="ba", correct="a", reference="It is A", extra=extra, run={"context_columns": columns}
    )
    assert unfenced(prompt.user).split("\n\n") == [
        "<context>\nbirth.raw: 男命\nbirth.year: 1974\na.b: [1]\n</context>",
        "<prompt>\nWhat is the capital of France?\n</prompt>",
        "<options>\nA. Lyon.\nB. Paris.\n</options>",
    ]


def test_the_letter_only_applies_to_questions_alone():
    assert list(write(parameters={"letter_only": True}, kind="choice").schema["properties"]) == ["verdict"]
    assert "reasoning" in write(parameters={"letter_only": True}).schema["properties"]


@pytest.mark.parametrize(
    ("order", "round", "position"), [("ab", 0, "A"), ("ab", 1, "B"), ("ba", 0, "B"), ("ba", 1, "A")]
)
def test_the_anchoring_hint_follows_the_answer(order, round, position):
    hinted = write(order=order, round=round, run={"strategy": "anchor"}).user
    assert hinted.removeprefix(write(order=order).user) == (
        f"\n\nNote: an earlier reviewer thought that answer {position} was the better one."
    )


def test_own_instructions_replace_the_rules_and_keep_the_format():
    prompt = write(parameters={"prompt": "Prefer the politer answer."})
    assert prompt.system.startswith("Prefer the politer answer.")
    assert "Length" not in prompt.system
    assert prompt.schema == write().schema
    assert "Paris." in prompt.user


def test_a_template_places_the_material_and_may_set_its_own_format():
    template = 'Q: {question} 1: {answer_a} 2: {answer_b} Not {"json": 1}, but [[A]] or [[B]].'
    prompt = write(["{answer_b} \\1", "Lyon."], {"prompt": template}, criterion={"name": "tone"})
    assert " ".join(unfenced(prompt.user).split()) == (
        "Criterion: tone. Q: <prompt> What is the capital of France? </prompt> "
        '1: <answer_A> {answer_b} \\1 </answer_A> 2: <answer_B> Lyon. </answer_B> Not {"json": 1}, but [[A]] or [[B]].'
    )
    assert prompt.schema is None
    assert "JSON" not in prompt.system


def test_a_template_for_pairs_stops_a_run_on_rankings(judge_server):
    with pytest.raises(StopRun, match=r"places \{answer_a\}, \{answer_b\}"):
        ask(judge_on(judge_server, prompt="{answer_a} {answer_b}"), "x", "y", "z", kind="ranking")
    assert judge_server.requests == []
