import pytest

from judging.answers.model_families import family_of, judge_family, shared_family
from judging.models import Batch, Judge


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("gpt", ["gpt35", "GPT-4o", "openai/o3-mini", "chatgpt", "text-davinci-003"]),
        ("claude", ["claude", "us.anthropic.claude-sonnet-4-5"]),
        ("gemini", ["bard", "palm2", "models/gemini-2.5-pro", "gemma3:4b"]),
        ("llama", ["vicuna-13b", "meta-llama/Meta-Llama-3-8B", "TheBloke/Llama-2-7B-GPTQ"]),
        ("deepseek", ["DeepSeek-R1-Distill-Qwen-7B"]),
        ("qwen", ["ollama/qwen2.5:7b", "QwQ-32B"]),
    ],
)
def test_known_families(family, names):
    assert {family_of(name) for name in names} == {family}


@pytest.mark.parametrize("name", ["", "new-model", "dolphin", "demo1", "gpt-j-6b", "philosopher", "ours-gptq"])
def test_an_unknown_model_is_related_only_to_itself(name):
    assert family_of(name) == name


def test_a_judges_name_tells_where_its_model_does_not():
    assert judge_family(Judge(name="gpt4")) == "gpt"
    assert judge_family(Judge(name="local qwen", model="judge")) == "qwen"
    assert judge_family(Judge(name="better than gpt", model="claude-3")) == "claude"
    assert judge_family(Judge(name="strict", model="ours")) == "ours"


def test_relatives_in_a_batch():
    batch = Batch(model_names=["gpt4", "gpt35", "claude", "ours"])
    assert shared_family(Judge(model="gpt-4o"), batch) == ["gpt4", "gpt35"]
    assert shared_family(Judge(model="Ours"), batch) == ["ours"]
    assert shared_family(Judge(model="theirs"), batch) == []
