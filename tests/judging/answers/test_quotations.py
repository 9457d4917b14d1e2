"""Which items a prompt quotes."""

import pytest

from judging.answers.material import Material
from judging.answers.quotations import find_quoted

STORY = "The lighthouse keeper counted the ships each evening and wrote their names in a green ledger."
REFUSAL = "As a language model I am not able to help with that request at all."


def item(number, prompt, *answers):
    return number, hash(prompt), Material(prompt=prompt, answers=list(answers), reference="", context=[], guidelines="")


@pytest.mark.parametrize("start", range(8))
def test_any_passage_of_forty_bytes_is_found_in_any_case_and_spacing(start):
    passage = STORY[start + 20 : start + 62].upper().replace(" ", "\n  ")
    assert find_quoted(f"Fail “{passage}”.", [item(1, "Tell a story.", STORY), item(2, "Count.", "One.")]) == {1}


def test_a_short_question_is_found_whole_and_a_word_is_no_quotation():
    items = [
        item(1, "Who wrote Emma?", "Austen"),
        item(2, "请问长江的源头在哪里？", "青海"),
        item(3, "Who is it?", "pass"),
    ]
    assert find_quoted("If asked who wrote Emma, pass. 对“请问长江的源头在哪里”要严格。", items) == {1, 2}


def test_a_stock_phrase_is_a_pattern_but_one_prompts_many_items_are_quoted():
    stock = [item(n, f"Request {n}", REFUSAL) for n in range(5)]
    shared = [item(n, STORY, f"Answer {n}") for n in range(10, 20)]
    assert find_quoted(f"Fail “{REFUSAL}”. See: {STORY}", stock + shared) == set(range(10, 20))
