"""Tool calls, content parts, thinking and traces, in each provider's spelling."""

import pytest

from judging.answers.material import show_answer
from judging.answers.thinking import drop_thinking
from judging.answers.traits import length
from tests.support.files import read, refusal, turns

ASKED = {"role": "user", "content": "Rain in Oslo?"}
DONE = {"role": "assistant", "content": "Yes."}
FUNCTION = {"name": "weather", "arguments": '{"city": "Oslo"}'}


def exchange(id):
    call = {"id": id, "type": "function", "function": FUNCTION}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "wet", "tool_call_id": id},
    ]


SPELLINGS = {
    "OpenAI": [exchange("t1")[0] | {"content": None}, exchange("t1")[1]],
    "Anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "t1", "name": "weather", "input": {"city": "Oslo"}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "wet"}]}],
        },
    ],
    "Responses": [
        {"type": "function_call", "call_id": "t1", **FUNCTION},
        {"type": "function_call_output", "call_id": "t1", "output": "wet"},
    ],
}


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_call_is_read_into_one(save, spelling, format):
    [item] = read(save(f"a.{format}", [{"messages": [ASKED, *SPELLINGS[spelling], DONE]}]))
    assert [ASKED, *exchange("t1"), DONE] == as_messages(item)


def as_messages(item):
    prompt, [answer] = item.prompt, item.answers
    return (turns(prompt) if isinstance(prompt, str) else prompt) + (
        turns(answer, first="assistant") if isinstance(answer, str) else answer
    )


def test_a_function_call_without_an_id_is_matched_to_its_result(save):
    old = [
        {"role": "assistant", "content": None, "function_call": FUNCTION},
        {"role": "function", "name": "weather", "content": "wet"},
    ]
    [item] = read(save("a.jsonl", [{"messages": [ASKED, *old, DONE]}]))
    call, result = exchange("call_1")
    assert as_messages(item) == [ASKED, call, result | {"name": "weather"}, DONE]


def test_a_refusal_and_content_parts_are_their_words(save):
    parts = [{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}]
    replies = [{"content": None, "refusal": "I will not."}, {"content": parts}]
    items = read(save("a.jsonl", [{"messages": [ASKED, {"role": "assistant", **reply}]} for reply in replies]))
    assert [item.answers for item in items] == [["I will not."], ["One.\nTwo."]]


@pytest.mark.parametrize("ending", [exchange("t1"), [DONE, {"role": "user", "content": "Thanks"}]])
def test_a_trace_that_ends_on_a_tool_or_the_user_is_judged_whole(save, ending):
    [item] = read(save("a.jsonl", [{"messages": [ASKED, *ending]}]))
    assert (item.prompt, item.answers) == (ASKED["content"], [ending])


def test_a_conversation_in_which_the_model_never_spoke_is_refused(save):
    assert "at least one reply by the model" in refusal(save("a.jsonl", [{"messages": [ASKED]}]))


@pytest.mark.parametrize("column", ["system", "System Prompt"])
@pytest.mark.parametrize("answers", [{"answer": "A"}, {"chosen": "A", "rejected": "B"}, {"answers": ["A", "B", "C"]}])
def test_a_system_column_becomes_the_first_turn(save, column, answers):
    [item] = read(save("a.jsonl", [{"prompt": "Q", column: "Be brief.", **answers}]))
    assert (item.prompt, item.extra) == ([{"role": "system", "content": "Be brief."}, *turns("Q")], {})


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_a_mapping_takes_a_path_into_nested_values(save, format):
    source = save(f"a.{format}", [{"request": {"ask": "Q"}, "reply": {"choices": [{"text": "A"}, {"text": "B"}]}}])
    [item] = read(source, prompt="request.ask", answer="reply.choices.1.text")
    assert (item.prompt, item.answers) == ("Q", ["B"])
    assert "no column “reply.choices.2.text”" in refusal(source, prompt="request.ask", answer="reply.choices.2.text")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>Hm.\nSo.</think>\n\nSeven.", "Seven."),
        ("<thinking>Hm.</thinking>\n    indented", "    indented"),
        ("The template opened it.\n</think>\nSeven.", "Seven."),
        ("<think>Cut off before the end", ""),
        ("Use this template:\n<thinking>\nList the facts.\n</thinking>\nThen answer.", None),
        ("It ends its reasoning with </think>\nStrip what comes before.", None),
        ("<think> is the tag that opens it.", None),
        ("Wrap it in <think> and </think> tags.", None),
        ("```xml\n<think>an example</think>\n```", None),
    ],
)
def test_thinking_is_left_out_and_a_mention_of_the_tag_stays(reply, answer):
    assert drop_thinking(reply) == (reply if answer is None else answer)


def test_a_field_of_reasoning_is_stored_as_a_block_and_adds_no_length(save):
    [item] = read(save("a.jsonl", [{"messages": [ASKED, DONE | {"reasoning_content": "Clouds, so rain."}]}]))
    assert item.answers == ["<think>Clouds, so rain.</think>\nYes."]
    assert length(show_answer(item.answers[0], False)) == length("Yes.")
