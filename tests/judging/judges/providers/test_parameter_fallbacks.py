"""With only a URL and a model, a judge finds what its server accepts."""

import pytest

from judging.judges.providers import StopRun
from tests.support.calls import ask, judge_on
from tests.support.judge_server import Said, error, verdict


def refuse(server, *objections):
    def respond(asked):
        return next((reply for applies, reply in objections if applies(asked.body)), verdict("A"))

    server.respond = respond


def has(field):
    return lambda body: field in body


def test_a_reasoning_model_is_learnt_once(judge_server):
    refuse(
        judge_server,
        (has("max_tokens"), error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
        (has("temperature"), error(400, "Unsupported value: 'temperature' does not support 0 with this model.")),
        (has("logprobs"), error(403, "You are not allowed to request logprobs from this model")),
    )
    judge = judge_on(judge_server, max_tokens=8192)
    assert [ask(judge).verdict, ask(judge).verdict] == ["a", "a"]
    assert len(judge_server.requests) == 5
    body = judge_server.requests[-1].body
    assert body.keys() == {"model", "messages", "max_completion_tokens", "response_format"}
    assert body["max_completion_tokens"] == 8192


def test_a_server_without_schemas_is_asked_for_any_json(judge_server):
    unavailable = error(400, "This response_format type is unavailable now")
    refuse(judge_server, (lambda body: body["response_format"]["type"] == "json_schema", unavailable))
    assert ask(judge_on(judge_server)).verdict == "a"
    assert judge_server.requests[-1].body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize("reply", [error(422, "Invalid request."), error(500, "response_format is not implemented")])
def test_a_server_without_structured_output(judge_server, reply):
    refuse(judge_server, (has("response_format"), reply))
    assert ask(judge_on(judge_server)).verdict == "a"
    assert judge_server.requests[-1].body["temperature"] == 0


def test_a_model_without_a_system_role_gets_one_message(judge_server):
    refuse(judge_server, (lambda body: len(body["messages"]) > 1, error(400, "System role not supported")))
    assert ask(judge_on(judge_server)).verdict == "a"
    (system, user), [joined] = (asked.body["messages"] for asked in judge_server.requests)
    assert joined == {"role": "user", "content": f"{system['content']}\n\n{user['content']}"}


def test_an_older_claude_is_asked_without_a_schema(judge_server):
    refuse(judge_server, (has("output_config"), error(400, "This model does not support output format.")))
    assert ask(judge_on(judge_server, "anthropic")).verdict == "a"


def test_what_the_user_asked_for_is_not_given_up(judge_server):
    refuse(judge_server, (has("response_format"), error(400, "No response_format here.")))
    with pytest.raises(StopRun, match="No response_format here"):
        ask(judge_on(judge_server, structured_output="schema"))
    assert len(judge_server.requests) == 1


def test_concessions_that_did_not_help_are_forgotten(judge_server):
    judge_server.respond = lambda asked: error(400, "No.")
    with pytest.raises(StopRun, match="400: No"):
        ask(judge_on(judge_server))
    judge_server.script(verdict("A"))
    ask(judge_on(judge_server))
    assert judge_server.requests[-1].body == judge_server.requests[0].body


def test_a_server_that_ignores_the_schema_is_still_checked(judge_server):
    judge_server.script("Paris is lovely in spring.")
    assert ask(judge_on(judge_server)).error == "The reply states no verdict."
    assert "response_format" in judge_server.requests[0].body


@pytest.mark.parametrize(("parameters", "limits"), [({}, [1024, 2048]), ({"max_tokens": 50}, [50, 50])])
def test_only_our_own_limit_grows_after_a_cut(judge_server, parameters, limits):
    judge_server.script(Said("Let me", "length"))
    ask(judge_on(judge_server, **parameters))
    assert [asked.body["max_tokens"] for asked in judge_server.requests] == limits
