"""A score from prompt to stored call, against a server on loopback."""

import math

import pytest
from django.core.management import call_command
from django.urls import reverse

from judging.batches.criteria import add_criterion
from judging.kinds.scales import read_scale
from judging.models import Criterion, Judge
from judging.runs.engine import work_until_done
from judging.runs.starting import draft_run, list_warnings, start_run
from tests.support.batches import make_singles
from tests.support.calls import ask, judge_on, make_request, send_all, simulated
from tests.support.judge_server import Said, verdict

MT_BENCH = 'Rate the response on a scale of 1 to 10 in this format: "[[rating]]". {question} {answer}'


def on(scale="1-5", **words):
    levels = {name.removeprefix("level"): said for name, said in words.items()}
    return {"kind": "single", "criterion": Criterion.scaled(read_scale(scale, levels))}


def prompt_of(scale=None, **parameters):
    return make_request(Judge(parameters=parameters), ["Paris."], **scale or on()).prompt


def weighed(*pieces):
    """A reply in tokens. A dict is a token with its rivals, of which the first was chosen."""
    tokens = []
    for piece in pieces:
        chances = piece if isinstance(piece, dict) else {piece: 1}
        options = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
        tokens.append(options[0] | {"top_logprobs": options})
    return Said("".join(token["token"] for token in tokens), choice={"logprobs": {"content": tokens}})


@pytest.mark.parametrize(("language", "words"), [("en", "whole number from 0 to 3"), ("zh", "0 到 3 之间的整数")])
def test_the_built_in_prompt_asks_for_a_level(language, words):
    prompt = prompt_of(on("0-3"), language=language)
    assert words in prompt.system
    assert '{"reasoning": "...", "verdict": ...}' in prompt.system
    assert prompt.schema["properties"]["verdict"] == {"type": "integer", "enum": [0, 1, 2, 3]}


@pytest.mark.parametrize("custom", ["", "Be strict.", "{criterion} {guidelines} {prompt} {answer}", MT_BENCH])
def test_the_judge_sees_the_scale_and_its_words_under_any_prompt(custom):
    user = prompt_of(on(level1="No {answer} at all", level5="Clear"), prompt=custom).user
    assert "from 1 (the lowest score) to 5 (the highest).\n1: No {answer} at all\n5: Clear" in user


@pytest.mark.parametrize(
    ("custom", "own"),
    [
        (MT_BENCH, True),
        ("Write feedback, then [RESULT] (an integer between 1 and 5)", True),
        ('End with "Score: <number>".', True),
        ("{prompt} {answer}\nRating:", True),
        ("Give your mark as N/5.", True),
        ("Reply with only the number.", True),
        ('Reply as {"score": 3}', True),
        ("只输出一个数字。", True),
        ("Mind this when you choose the score: facts come first.\nScore 1: wrong. Score 5: right.", False),
    ],
)
def test_a_prompt_with_a_format_of_its_own_is_not_held_to_json(custom, own):
    prompt = prompt_of(prompt=custom)
    assert (prompt.schema is None, "JSON" not in prompt.system) == (own, own)
    without_scale = prompt_of({"kind": "single"}, prompt=custom)
    assert (without_scale.schema is None) == ("[[" in custom)


def test_settings_for_other_kinds_change_nothing():
    judges = [Judge(), Judge(parameters={"scores": True, "length_penalty": True, "letter_only": True})]
    assert len({make_request(judge, ["Paris."], **on()).digest for judge in judges}) == 1


def test_another_scale_is_another_request():
    scales = [{"kind": "single"}, on(), on("0-5"), on(level1="Bad")]
    assert len({make_request(Judge(), ["Paris."], **scale).digest for scale in scales}) == 4


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_score_off_the_scale_fails_the_call(judge_server, provider):
    judge_server.script(verdict(4), verdict(6))
    good, bad = (ask(judge_on(judge_server, provider), "Paris.", **on()) for _ in range(2))
    assert (good.verdict, good.error, bad.verdict) == ("4", "", "")
    assert bad.error == "The reply's score is not a single number on the scale from 1 to 5."


@pytest.mark.parametrize(
    ("scale", "pieces", "score", "chances"),
    [
        ("1-5", ['{"verdict":', {" 4": 0.4, "4": 0.2, " 3": 0.2, ' "': 0.1, " 6": 0.1}, "}"], "3.75", {3: 0.2, 4: 0.6}),
        ("1-5", ['{"verdict": ', {"2": 0.5, "3": 0.5}, ', "reasoning": "[[', "2", ']]"}'], "2.5", {2: 0.5, 3: 0.5}),
        ("1-5", [{"4": 0.5, "5": 0.25, "-1": 0.25}, "/", "5"], "4.3333", {4: 0.5, 5: 0.25}),
        ("1-5", ["[RESULT] ", {"1": 0.5, "2": 0.5}], "1.5", {1: 0.5, 2: 0.5}),
        ("1-5", ["Score: ", {"3": 0.5, "4": 0.5}, ".", "5"], "3.5", None),
        ("1-5", ["Score: ", {"3": 0.5, "4": 0.5}, ".", "0"], "3", None),
        ("1-10", ["[[", {"9": 0.5, "10": 0.4, "1": 0.1}, "]]"], "8.6", {1: 0.1, 9: 0.5, 10: 0.4}),
        ("1-10", ["[[", {"7": 0.5, "8": 0.5}, "]]"], "7.5", {7: 0.5, 8: 0.5}),
        ("1-10", ["[[", {"9": 0.6, "1": 0.4}, "]]"], "9", None),
        ("2-10", ["[[", {"9": 0.6, "1": 0.4}, "]]"], "9", None),
        ("1-10", ["[[", {"1": 0.6, "9": 0.4}, "0", "]]"], "10", None),
        ("1-10", ["42", " is wrong. [[", {"1": 0.5, "2": 0.5}, "]]"], "1.5", {1: 0.5, 2: 0.5}),
    ],
)
def test_the_score_is_the_mean_over_the_levels_that_can_be_told_apart(judge_server, scale, pieces, score, chances):
    judge_server.script(weighed(*pieces))
    response = ask(judge_on(judge_server), "Paris.", **on(scale))
    assert response.verdict == score
    assert response.probabilities == (chances and {str(level): chance for level, chance in chances.items()})


def test_odd_probabilities_do_not_cost_the_score(judge_server):
    judge_server.script(Said("4", choice={"logprobs": {"content": [{"token": "4", "top_logprobs": [7]}]}}))
    assert ask(judge_on(judge_server), "Paris.", **on()).verdict == "4"


@pytest.mark.django_db(transaction=True)
def test_a_reused_reply_keeps_its_weighted_score(judge_server):
    judge_server.respond = lambda asked: weighed('{"verdict": ', {"4": 0.4, "3": 0.3, "2": 0.3}, "}")
    criterion, judge = (
        add_criterion(make_singles(count=2), "clear", scale=read_scale("1-5")),
        judge_server.add_judge("j"),
    )
    first, again = (work_until_done(start_run(criterion, judge)) for _ in range(2))
    assert (first.calls_made, again.calls_reused) == (2, 1)  # One call shows that the model is still the same.
    assert list(again.calls.values_list("verdict", "probabilities")) == [("3.1", {"2": 0.3, "3": 0.3, "4": 0.4})] * 2
    assert list(again.outcomes.values_list("value", "score")) == [("3", pytest.approx(0.525))] * 2


def test_the_simulated_judge_has_its_biases():
    def scores(answer="Paris.", **settings):
        judge = simulated(**{"noise": 0} | settings)
        requests = [make_request(judge, [answer], id=str(id), extra={"quality": 0}, **on()) for id in range(20)]
        return {response.verdict for response in send_all(judge, requests)}

    assert (scores(), scores(leniency=1), scores(leniency=-9)) == ({"3"}, {"4"}, {"1"})
    assert (scores(length_bonus=1), scores("Paris. " * 900, length_bonus=1)) == ({"2"}, {"4"})
    assert len(scores(noise=1)) > 2


@pytest.mark.django_db
def test_a_prompt_for_scores_is_tested_and_shown_on_its_own_scale(judge_server, admin_client, capsys):
    judge_server.respond = lambda asked: "Right. Rating: [[9]]"
    judge = judge_server.add_judge("rater", parameters={"prompt": MT_BENCH})
    call_command("testjudge", "rater")
    assert "A right answer: judged rightly" in capsys.readouterr().out
    assert "from 1 (the lowest score) to 10" in admin_client.get(reverse("judge", args=[judge.pk])).text
    page = reverse("judge", args=[judge_server.add_judge("plain").pk])
    assert "whole number" not in admin_client.get(page).text
    assert "whole number from 1 to 5" in admin_client.get(page, {"kind": "score"}).text


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("scale", "parameters", "warning"),
    [
        ("1-10", {"prompt": MT_BENCH}, ""),
        ("1-5", {"prompt": "Explain in 1-2 sentences."}, ""),
        ("1-5", {"prompt": MT_BENCH}, "names the range 1-10, but scores are read on the criterion's scale, 1-5"),
        ("1-5", {"prompt": "End with [[pass]] or [[fail]]."}, "this criterion takes scores"),
        ("1-5", {"length_penalty": True}, "length penalty does not apply"),
        ("", {"prompt": MT_BENCH}, "this criterion has no scale"),
        ("", {"prompt": "End with [[rating]], which is pass or fail."}, ""),
    ],
)
def test_a_judge_that_was_set_up_for_something_else_gets_a_warning(scale, parameters, warning):
    criterion = add_criterion(make_singles(count=1), "clear", scale=read_scale(scale))
    warnings = list_warnings(draft_run(criterion, Judge.objects.create(name="j", parameters=parameters)))
    assert [warning in each for each in warnings] == [True] * bool(warning)
