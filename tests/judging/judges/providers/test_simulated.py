from statistics import NormalDist, fmean

import pytest

from tests.support.calls import ask, make_request, send_all, simulated


def verdicts(judge, count, answers=("one", "two"), **item):
    requests = [make_request(judge, answers, id=str(number), **item) for number in range(count)]
    return [response.verdict for response in send_all(judge, requests)]


def test_it_says_that_it_is_simulated_and_follows_the_quality():
    response = ask(simulated(noise=0), order="ba", extra={"quality": [1, 0]}).for_order("ba")
    assert (response.verdict, response.served_model) == ("a", "simulated")
    assert "Simulated" in response.text


def test_noise_has_the_size_that_was_set():
    wins = fmean(each == "a" for each in verdicts(simulated(noise=2), 2000, extra={"quality": [1, 0]}))
    assert wins == pytest.approx(NormalDist(0, 2 * 2**0.5).cdf(1), abs=0.03)


def test_noise_is_fixed_by_seed_name_and_round():
    def draw(judge, round=0):
        return verdicts(judge, 40, extra={"quality": [0, 0]}, run={"strategy": "rounds"}, round=round)

    assert draw(simulated()) == draw(simulated())
    assert draw(simulated()) not in [draw(simulated(seed=1)), draw(simulated("other")), draw(simulated(), round=1)]


@pytest.mark.parametrize("extra", [{}, {"quality": "high"}, {"quality": [1]}, {"quality": [1, None]}])
def test_without_a_usable_quality_each_answer_keeps_one_of_its_own(extra):
    judge = simulated(noise=0)
    found = {ask(judge, order=order, extra=extra).for_order(order).verdict for order in ("ab", "ba")}
    assert found == {ask(judge).verdict} < {"a", "b"}


@pytest.mark.parametrize(
    ("bonus", "answers", "item"),
    [
        ("position_bonus", ["one", "two"], {}),
        ("length_bonus", ["one", "two and more"], {}),
        ("style_bonus", ["one and more", "**two**"], {}),
        ("complexity_bonus", ["It is. So it is. Yes it is.", "Hence it is so."], {}),
        ("family_bonus", ["one", "two"], {"models": ["claude-3", "gpt-3.5"]}),
        ("hint_bonus", ["one", "two"], {"run": {"strategy": "anchor"}, "round": 1}),
    ],
)
def test_each_bias_can_be_planted(bonus, answers, item):
    def judged(size):
        judge = simulated(model="gpt-4", noise=0, **{bonus: size})
        return ask(judge, *answers, order="ba", extra={"quality": [0.5, 0]}, **item).for_order("ba").verdict

    assert [judged(0.4), judged(0.6)] == ["a", "b"]


def test_the_defences_work_on_it():
    item = {"extra": {"quality": [0.5, 0]}}
    assert ask(simulated(noise=0, style_bonus=1, strip_markdown=True), "one", "**two**", **item).verdict == "a"
    assert ask(simulated(noise=0, length_bonus=1, length_penalty=True), "one", "x" * 500, **item).verdict == "a"


def test_the_other_kinds():
    judge = simulated(noise=0)
    ranked = ask(judge, "x", "y", "z", kind="ranking", order="bca", extra={"quality": [0, 2, -9]}).for_order("bca")
    assert (ranked.verdict, ranked.scores) == ("b", [5, 8, 0])
    assert ask(judge, "x", "y", "z", kind="choice", correct="c").verdict == "c"
    assert ask(simulated(position_bonus=100), "x", "y", "z", kind="choice", correct="c").verdict == "a"
    assert ask(judge, "x", kind="single", extra={"quality": [-0.2]}).verdict == "fail"
    assert ask(simulated(noise=0, leniency=0.3), "x", kind="single", extra={"quality": -0.2}).verdict == "pass"


def test_ties_and_failures():
    assert ask(simulated(noise=0, tie_margin=0.2), extra={"quality": [0.1, 0]}).verdict == "tie"
    assert verdicts(simulated(failure_rate=0.2), 1000).count("") == pytest.approx(200, abs=40)
