"""The official SDKs talk to the same loopback server, as oracles for both formats.

Each test imports them itself: that takes seconds, which every worker would otherwise spend on collecting.
"""

from typing import Literal

import pydantic
import pytest

from judging.judges.providers.presets import PRESETS
from judging.models import Judge
from tests.support.calls import ask, judge_on, make_request
from tests.support.judge_server import Said, verdict

KEY = "test-key-0123456789"


class Verdict(pydantic.BaseModel):
    reasoning: str
    verdict: Literal["A", "B", "tie"]


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", KEY)


def without_titles(schema):
    if not isinstance(schema, dict):
        return schema
    return {name: without_titles(part) for name, part in schema.items() if name != "title"}


def test_openai_request_and_reply_match_the_sdk(judge_server):
    import openai

    judge_server.respond = lambda asked: Said(verdict("B"), model="served-1", input_tokens=321, output_tokens=12)
    judge = judge_on(judge_server, key_variable="TEST_API_KEY")
    response, prompt = ask(judge), make_request(judge).prompt
    with openai.OpenAI(base_url=judge_server.url, api_key=KEY, _strict_response_validation=True) as client:
        completion = client.chat.completions.parse(
            model="test-model",
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            max_tokens=1024,
            temperature=0,
            logprobs=True,
            top_logprobs=5,
            response_format=Verdict,
        )
    ours, theirs = judge_server.requests
    theirs.body["response_format"]["json_schema"]["name"] = "verdict"
    assert (ours.path, ours.body | {"stream": False}) == (theirs.path, without_titles(theirs.body))
    assert all(ours.headers[name] == theirs.headers[name] for name in ("authorization", "content-type"))
    assert (
        response.verdict.upper(),
        response.served_model,
        response.usage.input_tokens,
        response.usage.output_tokens,
    ) == (
        completion.choices[0].message.parsed.verdict,
        completion.model,
        completion.usage.prompt_tokens,
        completion.usage.completion_tokens,
    )


def test_anthropic_request_and_reply_match_the_sdk(judge_server):
    import anthropic

    judge_server.respond = lambda asked: Said(verdict("B"), model="served-1", input_tokens=321, output_tokens=12)
    judge = judge_on(judge_server, "anthropic", key_variable="TEST_API_KEY")
    response, prompt = ask(judge), make_request(judge).prompt
    address = judge_server.url.removesuffix("/v1")
    with anthropic.Anthropic(base_url=address, api_key=KEY, _strict_response_validation=True) as client:
        message = client.messages.parse(
            model="test-model",
            max_tokens=1024,
            system=prompt.system,
            messages=[{"role": "user", "content": prompt.user}],
            output_format=Verdict,
        )
    ours, theirs = judge_server.requests
    # Beside an enum, the SDK leaves the type out.
    theirs.body["output_config"]["format"]["schema"]["properties"]["verdict"]["type"] = "string"
    assert (ours.path, ours.body) == (theirs.path, without_titles(theirs.body))
    # These are the documented headers of this version of the API. The SDK asks for a later one, with a bearer token.
    assert (ours.headers["anthropic-version"], ours.headers["x-api-key"]) == ("2023-06-01", KEY)
    assert (
        response.verdict.upper(),
        response.served_model,
        response.usage.input_tokens,
        response.usage.output_tokens,
    ) == (
        message.parsed_output.verdict,
        message.model,
        message.usage.input_tokens,
        message.usage.output_tokens,
    )


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_sends_only_fields_that_its_sdk_knows(judge_server, name):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    fields = PRESETS[name].judge_fields() | {"base_url": judge_server.url, "key_variable": ""}
    response = ask(Judge(model="test-model", **fields), "one", "three", "four", kind="ranking")
    known = MessageCreateParamsNonStreaming if name == "anthropic" else CompletionCreateParamsNonStreaming
    assert judge_server.requests[0].body.keys() <= known.__annotations__.keys()
    assert (response.verdict, response.scores) == ("b", [2, 4, 3])


def test_the_users_fields_are_laid_over_ours():
    extra = {"reasoning_effort": "low", "temperature": None, "max_completion_tokens": 9}
    parameters = {"extra_body": extra, "probabilities": False, "structured_output": "off"}
    body = make_request(Judge(model="m", parameters=parameters)).body
    del body["messages"]
    assert body == {"model": "m", "reasoning_effort": "low", "max_completion_tokens": 9}


def test_effort_and_the_schema_share_anthropics_output_config():
    judge = Judge(provider="anthropic", parameters={"extra_body": {"output_config": {"effort": "low"}}})
    assert make_request(judge).body["output_config"].keys() == {"effort", "format"}


def test_rounds_are_not_asked_at_temperature_zero():
    assert "temperature" not in make_request(run={"strategy": "rounds"}).body
    assert make_request(Judge(parameters={"temperature": 0.3}), run={"strategy": "rounds"}).body["temperature"] == 0.3
