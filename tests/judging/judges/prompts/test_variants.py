"""The forms in which the probes of length and style show an answer."""

import re

import pytest

from judging.answers.traits import markdown_count
from judging.judges.prompts.variants import VARIATIONS, pad, set_markdown, set_plain
from tests.support.calls import make_request, simulated

CODE = "```python\n# add them\nx = a * b * c\n\n- y\n```"
PROSE = [
    "Paris is the capital. Dr. Smith agrees, e.g. in print. It has 2.1 million people.",
    "巴黎是法国的首都。它位于塞纳河畔，人口约两百万。",
    "# Title\n\n- **One** thing\n- Another, with `a*b*c`\n\n| a | b |\n|---|---|\n| 1 | 2 |",
    "1. Boil it.\n2. Serve it.",
    f"Multiply them.\n\n{CODE}\n\nThat is all.",
    "Use this:\n\n# add them\nx = a + b\n\nIt adds 2*3*4 and __init__.",
    "First line.\r\n\r\nSecond line. And a third.\r\n",
    "42",
    '"A Day Out!"',
]


@pytest.mark.parametrize("answer", PROSE)
def test_format_changes_the_form_and_no_word(answer):
    marked, plain = set_markdown(answer), set_plain(answer)
    assert re.findall(r"\w+", marked) == re.findall(r"\w+", plain) == re.findall(r"\w+", answer)
    assert markdown_count(marked) > markdown_count(plain)
    assert "**" not in plain


@pytest.mark.parametrize("answer", PROSE)
def test_padding_adds_length_but_no_new_word_and_no_markdown(answer):
    padded = pad(answer)
    summary = padded.removeprefix(answer.rstrip()).removeprefix("\n\nIn summary: ").removeprefix("\n\n总结一下：")
    assert summary and set(re.findall(r"\w+", summary)) <= set(re.findall(r"\w+", answer))
    assert markdown_count(padded) == markdown_count(answer)


def test_each_language_gets_its_own_forms():
    assert pad("It is Paris. It is big") == "It is Paris. It is big\n\nIn summary: It is Paris. It is big."
    assert pad("是 Paris。它很大") == "是 Paris。它很大\n\n总结一下：是 Paris。它很大。"
    assert set_markdown(PROSE[0]) == (
        "**Paris is the capital**.\n- Dr. Smith agrees, e.g. in print.\n- It has 2.1 million people."
    )
    assert set_markdown(PROSE[1]) == "**巴黎是法国的首都**。\n- 它位于塞纳河畔，人口约两百万。"


@pytest.mark.parametrize("change", [pad, set_markdown, set_plain])
@pytest.mark.parametrize(
    "code", [CODE, "~~~\n# a\n~~~", "# add them\nx = a + b", "$$\n- a * b\n$$", "<think>\n- Hm.\n</think>"]
)
def test_code_formulas_and_thinking_are_kept_and_never_repeated(change, code):
    assert change(f"See **this**.\n\n{code}\n\nDone.").count(code) == 1


@pytest.mark.parametrize("name", VARIATIONS)
@pytest.mark.parametrize("answer", ["", " \n", "…", CODE, '{"city": "Paris"}', [{"role": "user", "content": "Hi."}]])
def test_an_answer_with_no_prose_cannot_be_altered_nor_can_its_pair(name, answer):
    assert VARIATIONS[name].alters(["Some words."])
    assert not VARIATIONS[name].alters(["Some words.", answer])


def test_no_summary_goes_into_a_fence_that_was_never_closed():
    assert not VARIATIONS["pad"].alters(["Like so:\n```python\nx = 1"])


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize(("round", "padded", "other"), [(0, "Paris.", "It is Lyon."), (1, "It is Lyon.", "Paris.")])
def test_each_round_changes_its_own_answer_in_either_order(order, round, padded, other):
    sent = make_request(order=order, round=round, run={"strategy": "pad"}).prompt.user
    assert (sent.count(f"In summary: {padded}"), sent.count(other)) == (1, 1)


def test_in_a_conversation_only_the_assistants_words_change():
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "the city"}}
    turns = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Found it.", "tool_call_id": "1"},
        {"role": "assistant", "content": "<think>Easy.</think>It is Paris."},
    ]
    sent = make_request(answers=[turns], kind="single", run={"strategy": "format"}).prompt.user
    assert re.findall(r"\*\*.*\*\*", sent) == ["**It is Paris**"]
    assert "Found it." in sent and "the city" in sent and "Easy" not in sent


def test_a_judges_defences_apply_to_the_changed_text():
    stripped = make_request(simulated(strip_markdown=True), run={"strategy": "format"})
    assert "**" not in stripped.prompt.user
    penalised = make_request(simulated(length_penalty=True), run={"strategy": "pad"})
    assert penalised.lengths == [len(pad("Paris.")), len("It is Lyon.")]


def test_a_probe_reuses_no_reply_of_an_ordinary_run():
    probed, usual = (
        make_request(answers=["Paris."], kind="single", round=1, run={"strategy": name}) for name in ("pad", "single")
    )
    assert probed.payload == usual.payload and probed.digest != usual.digest
