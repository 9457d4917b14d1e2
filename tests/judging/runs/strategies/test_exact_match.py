import os
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judging.kinds.orders import arrange, derange, name_answer
from judging.kinds.values import LETTERS
from judging.runs.strategies.exact_match import refers_to_others
from tests.support.strategies import make_question, make_runner, play, prefers, says

sizes = st.integers(2, 8)
options_with_duplicates = st.lists(st.sampled_from(["red", "green", "blue", "7", "红"]), min_size=2, max_size=8)


@given(sizes, st.text())
def test_no_option_keeps_its_place(size, question_id):
    order = derange(size, question_id)
    assert sorted(order) == list(LETTERS[:size])
    assert all(letter != LETTERS[place] for place, letter in enumerate(order))


def test_all_nine_derangements_of_four_are_about_as_likely():
    drawn = Counter(derange(4, str(number)) for number in range(1800))
    assert len(drawn) == 9
    assert all(155 < count < 245 for count in drawn.values())


def test_the_orders_are_the_same_in_every_process():
    script = (
        "import django; django.setup(); from judging.kinds.orders import derange;"
        "print(*(derange(size, name) for size in range(2, 9) for name in ('q1', 'ftb_0001')))"
    )
    here = [derange(size, name) for size in range(2, 9) for name in ("q1", "ftb_0001")]
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == here


@given(options_with_duplicates, st.data(), st.sampled_from(["single", "derange", "rotate"]), st.text(min_size=1))
def test_the_right_answer_follows_its_text(options, data, strategy, question_id):
    right = data.draw(st.integers(0, len(options) - 1))
    wanted = data.draw(st.sampled_from(options))

    def pick_by_text(call):
        return name_answer(call.order, LETTERS[arrange(options, call.order).index(wanted)])

    question = make_question(options, LETTERS[right], question_id)
    outcome, _ = play(make_runner("choice", strategy), question, pick_by_text)
    assert (outcome.value, outcome.score) == (("pass", 1) if wanted == options[right] else ("fail", 0))
    assert not outcome.flipped


@given(sizes, st.data())
def test_always_saying_a_scores_one_in_k_under_rotate(size, data):
    question = make_question([f"option {n}" for n in range(size)], data.draw(st.sampled_from(LETTERS[:size])))
    outcome, _ = play(make_runner("choice", "rotate"), question, says("a"))
    assert (outcome.score, outcome.value, outcome.flipped) == (1 / size, "conflict", True)


@pytest.mark.parametrize(("strategy", "score"), [("single", 1), ("derange", 0), ("rotate", 0.25)])
def test_only_rotate_is_fair_on_a_bank_whose_answer_is_always_a(strategy, score):
    outcome, _ = play(make_runner("choice", strategy), make_question(["1", "2", "3", "4"]), says("a"))
    assert outcome.score == score


def test_a_call_without_an_answer_earns_nothing():
    question = make_question(["1", "2", "3", "4"])
    outcome, _ = play(make_runner("choice", "rotate"), question, lambda call: "" if call.order == "abcd" else "a")
    assert (outcome.value, outcome.score) == ("failed", 0.75)


@pytest.mark.parametrize("strategy", ["derange", "rotate"])
def test_a_question_whose_option_names_others_stays_in_order(strategy):
    question = make_question(["Tin", "Lead", "Iron", "All of the above"], "d")
    outcome, calls = play(make_runner("choice", strategy), question, prefers("d"))
    assert ([call.order for call in calls], outcome.value) == (["abcd"], "pass")


@pytest.mark.parametrize(
    "option",
    [
        "All of the above",
        "none of the above.",
        "None of the options above are true",
        "Both A and B",
        "A and C only",
        "(a) or (c)",
        "A, B, and C",
        "Neither A nor B",
        "Same as option B",
        "以上都对",
        "以上皆非",
        "上述说法均不正确",
        "A、B都对",
        "Ａ和Ｂ",
    ],
)
def test_options_that_name_others(option):
    assert refers_to_others(option)


@pytest.mark.parametrize(
    "option",
    [
        "Vitamin A and iron",
        "I and II only",
        "All above sea level",
        "A",
        "Above the knee",
        "30岁以上",
        "None",
        "",
        "a bad egg",
    ],
)
def test_options_that_stand_alone(option):
    assert not refers_to_others(option)


@pytest.mark.parametrize(
    ("option", "refers"),
    [
        *[
            (text, True)
            for text in ["The last two", "Only the first option.", "Both the first and the third", "后两项"]
        ],
        *[(text, False) for text in ["The first two laws of motion", "First", "The last emperor", "x and y"]],
    ],
)
def test_an_option_may_name_others_by_their_places(option, refers):
    assert refers_to_others(option) == refers


def test_a_letter_names_an_option_only_if_there_are_so_many():
    assert [refers_to_others("Both I and J", size) for size in (4, 10)] == [False, True]
