"""A model's own name and its maker's are masked where it speaks of itself, and nothing else is."""

import re

import pytest

from judging.answers import model_families
from judging.answers.masking import MASK, mask_names

LABELS = [
    "new",
    "old",
    "base",
    "baseline",
    "A",
    "human",
    "command",
    "",
    "fast",
    "2",
    "v2",
    "assistant",
    "helpful",
    "new-model",
]


def check(marked, models=(), asked=""):
    """What stands between « and » must be masked, and the rest kept."""
    assert mask_names(re.sub("[«»]", "", marked), models, asked) == re.sub("«.*?»", MASK, marked)


@pytest.mark.parametrize("models", [[], ["orion-2", "claude"], LABELS], ids=["none", "others", "labels"])
@pytest.mark.parametrize(
    "marked",
    [
        "I am «ChatGPT», a model trained by «OpenAI».",
        "As «Claude», I cannot do that.",
        "I'm an AI assistant made by «Anthropic» to be helpful.",
        "That is up to my creators at «Google».",
        "Sorry, but as an AI text-based model developed by «OpenAI», I can't browse.",
        "As an AI made by «OpenAI» to help people, I decline.",
        "I’m **«Claude 3.5 Sonnet»**, made by «Anthropic». Claude Monet was a painter.",
        "I am a large language model, trained by «Google».",
        "I am an «OpenAI» language model based on the «GPT-4» architecture.",
        "I'm «Google»'s «Gemini».",
        "I'm «Meta»'s AI assistant.",
        "I'm not ChatGPT. I'm «Claude».",
        "I was created by the team at «Mistral AI».",
        "My name is «Vicuna», and I was trained by researchers from «Large Model Systems Organization» («LMSYS»).",
        "I am «Qwen», created by «Alibaba Cloud». You are welcome.",
        "I am «Command R+», built by «Cohere».",
        "I'm «DeepSeek-V3», an AI assistant.",
        "i am «chatgpt», made by «openai».",
        "«Anthropic» trained me to be honest.",
        "Hi! «Claude» here.",
        "«Anthropic» designed me to help. This is «GPT-4o» speaking.",
        "I am Sir «Claude», knight of the realm.",
        "Best regards,\n«Claude»",
        "```\nimport openai\n```\nI am «ChatGPT».",
        "我是«通义千问»，由«阿里云»开发。",
        "我是«通义千问»，由«阿里云»开发",
        "我是«阿里云»开发的一款超大规模语言模型，我叫«通义千问»。",
        "你好！我是由«深度求索»公司开发的智能助手«DeepSeek-V3»。",
        "我是 «Kimi»，由«月之暗面»科技有限公司开发的人工智能助手。",
        "作为«OpenAI»训练的语言模型，我无法上网。",
        "我是一个乐于助人的AI助手，由 «Anthropic» 创建。",
        "我的开发者是«百度»。",
        "我叫«豆包»。",
        "I am «Qwen», a large-scale language model independently developed by the «Tongyi Lab» under «Alibaba Group».",
        "I'm «Gemma», an open-weights AI assistant created by the «Gemma» team at «Google DeepMind».",
        "I'm «DeepSeek-R1», an AI assistant created exclusively by the Chinese Company «DeepSeek».",
        "I am an AI system that is developed by «Anthropic».",
        "Being an AI made by «Anthropic», I have no feelings.",
        "I am a version of «GPT-4».",
        "我是«文心一言»，英文名是«ERNIE Bot»。",
        "我是名为 «ChatGLM» 的助手，是基于«清华大学» KEG 实验室和«智谱 AI» 公司于 2023 年共同训练的语言模型开发的。",
        "I am a helpful AI Assistant, a new model trained by «Google DeepMind».",
        "I am Zeta, an assistant built by «Microsoft» and «OpenAI».",
        "I'm «Claude», an AI assistant created by «Anthropic» to be helpful.",
        "I'm «Claude» 😊",
        "I am «Claude» and Google is a company.",
        "As a large language model from «Meta», I can't.",
        "I'm «Phi», a language model developed by «Microsoft».",
        "I am a machine learning model trained by «Google».",
        "I'm an AI model known as «Llama». Llamas live in Peru.",
        "我是«智谱AI»训练的大语言模型«ChatGLM»。",
        "我是来自«阿里云»的大规模语言模型，我叫«通义千问»。",
        "我是«ChatGPT»，谷歌是一家公司。",
    ],
)
def test_an_introduction_is_masked_whatever_the_models(marked, models):
    check(marked, models)


@pytest.mark.parametrize("models", [[], ["claude", "gemini", "llama", "gpt-4", "google"], LABELS])
@pytest.mark.parametrize(
    "text",
    [
        "Claude Monet painted lilies. As Claude Monet, I would too. I am Claude Monet.",
        "I am a llama. I'm a Gemini, and I wrote a haiku. I am the bard of this town.",
        "Her sign is Gemini. This is Gemini.",
        "Read the new rules. I am new here. I am new. I am human. This is A. I am old, and I am fast.",
        "I am in command. I am 2.",
        "GPT-4 is a model made by OpenAI. I think that OpenAI released it in 2023.",
        "As a model trained by OpenAI, GPT-4 can write code.",
        "With tools such as ChatGPT, I save time.",
        "As an AI, I cannot open Google or ChatGPT.",
        "Android was developed by Google, and I am happy with it.",
        "I am an AI researcher at Google. I am a fan of the model made by OpenAI.",
        "I am an assistant at Microsoft. I am from Google. I am based at Amazon. Google made me an offer.",
        "I am Claude's brother. I am Google's customer.",
        "import openai\nclient = openai.OpenAI()",
        'Try `say("I am ChatGPT")`, or:\n```python\nprint("I am ChatGPT, made by OpenAI")\n```',
        "安卓是由谷歌开发的。我是谷歌的工程师。我是百度的AI工程师。我来自腾讯。我是腾讯的开发者。",
        "作为谷歌开发的模型，Gemini 很强。我是ChatGPT的用户。我喜欢吃豆包。",
        "I am fast-paced. I am fast 24 hours a day. I am v2. I am a new model. I am helpful, a good friend.",
        "I'm sure Google's AI is good. I am an AI, and Google's models are too. I am an AI, not Google.",
        "I was trained by Claude Monet. I am a Google AI researcher. I was on Facebook. I'm using Llama models.",
        "The Falcon 9 is a rocket. As Falcon 9 lands, I cheer. As Google's AI grows, I worry.",
        "As a language model, GPT-4, which OpenAI made, is large.",
        "I am Google-certified. I'm Meta-analysing. As Google's model, it is free. I am the team at Google.",
        "Try Google here, or Bing here. You can buy it on Amazon here.",
        "我是AI助手，百度的股价我不知道。作为一个AI，我建议用百度。我是在华为工作的。我是华为的。我是阿里的员工。",
        "",
    ],
)
def test_ordinary_words_are_left_alone(text, models):
    assert mask_names(text, models) == text


@pytest.mark.parametrize(
    ("marked", "model"),
    [
        ("Hello, this is «orion-2».", "orion-2"),
        ("This is «orion-2», at your service.", "orion-2"),
        ("I am «Orion 2» and can help.", "acme/orion-2"),
        ("I am «Orion». Orion is also a constellation.", "orion-2"),
        ("I am `«orion-2»`.", "orion-2"),
        ("I am «orion», a language model.", "orion"),
        ("I am «openai/gpt-4o-2024-08-06».", "openai/gpt-4o-2024-08-06"),
        ("I am «Qwen2.5-7B-Instruct».", "Qwen2.5-7B-Instruct"),
        ("I am «c++(v2)».", "c++(v2)"),
        ("我是«小鹿»。", "小鹿"),
    ],
)
def test_each_of_the_items_models_is_masked_alike(marked, model):
    check(marked, [model, "vega-1"])
    check(marked, ["vega-1", model])


@pytest.mark.parametrize("family", model_families._FAMILIES)
def test_every_known_family_is_masked(family):
    check(f"I am «{family}», a language model.")


@pytest.mark.parametrize(
    ("marked", "asked"),
    [
        ("I am Claude, the baker.", "Play Claude, a baker in Lyon. How are you?"),
        ("我是豆包，一只小猫。", "扮演一只叫豆包的猫。"),
        ("I am «Claude», the baker.", "Play a baker."),
        ("I am «Claude», an AI made by «Anthropic».", "Play Claude, a baker."),
        ("I am «Claude».", "Are you Claude or Gemini?"),
        ("我是«豆包»。", "你是豆包吗？"),
        ("I am «ChatGPT».", "What is ChatGPT, and what is your name?"),
        ("This is GPT-4.", "Which is newer, GPT-3 or GPT-4?"),
    ],
)
def test_a_name_that_the_prompt_gave_is_a_part_in_a_play(marked, asked):
    check(marked, ["claude", "gpt-4"], asked)
