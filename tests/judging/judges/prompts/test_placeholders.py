import pytest

from judging.errors import InputError
from judging.judges.prompts.custom import check_template, fill, list_placeholders


def test_a_placeholder_is_filled_in_any_case():
    template = "问题{QUESTION} {Answer_A} or{answer_b}? End with \\boxed{ANSWER}."
    check_template(template)
    assert list_placeholders(template) == {"question", "answer_a", "answer_b"}
    parts = {"question": "Why?", "answer_a": "{ANSWER_B}", "answer_b": "So"}
    assert fill(template, parts) == "问题Why? {ANSWER_B} orSo? End with \\boxed{ANSWER}."


def test_an_unknown_placeholder_is_refused_in_any_case():
    with pytest.raises(InputError, match=r"unknown placeholder \{RESPONSE\}"):
        check_template("Is {RESPONSE} right? Say {A} or {B}.")
