"""The names of models and their makers, as they are written in an answer."""

import re
from functools import lru_cache

_KNOWN = (
    "ChatGPT GPT InstructGPT Claude Sonnet Opus Haiku Gemini Gemma CodeGemma Bard PaLM LaMDA Llama CodeLlama TinyLlama "
    "Vicuna Alpaca Koala Guanaco Mistral Mixtral Ministral Magistral Codestral Devstral Pixtral Zephyr Qwen QwQ Tongyi "
    "DeepSeek ChatGLM GLM Kimi Grok Phi Command Coral Ernie Doubao MiniMax Yi Copilot Codex Davinci Bing Hunyuan "
    "Baichuan InternLM Nemotron Falcon Granite Nova Tulu Tülu OLMo WizardLM OpenAssistant Open_Assistant Le_Chat "
    "o1 o3 o4 通义千问 通义 千问 文心一言 文心 豆包 智谱清言 混元 讯飞星火 星火 百川 书生·浦语 盘古 元宝 "
    "OpenAI Open_AI Anthropic Google DeepMind Meta Facebook Microsoft Alibaba Baidu ByteDance Tencent Huawei Moonshot "
    "Zhipu Tsinghua xAI Cohere NVIDIA IBM Amazon Databricks LMSYS Large_Model_Systems LAION Hugging_Face Ai2 01.AI "
    "Z.ai iFlytek 阿里巴巴 阿里云 阿里 达摩院 百度 字节跳动 腾讯 华为 月之暗面 智谱 清华大学 深度求索 零一万物 "
    "科大讯飞 稀宇 商汤 谷歌 微软 英伟达"
)
# What people call the sides of a comparison. No model goes by one of these.
_LABELS = "new old base baseline human user model assistant answer response system bot chat chatbot llm large the"
_EDITION = (
    r"Sonnet|Opus|Haiku|Pro|Flash|Ultra|Nano|Mini|Turbo|Max|Plus|Large|Medium|Small|Instruct|Chat|Bot|Qianwen|R\+?|A|"
    "AI|Cloud|Labs?|Research|Platforms|Group|Organization|Inc|PBC"
)
_VERSION = re.compile(
    r"(?:[-_.:]?[0-9][a-z0-9]{0,12}|-(?![a-z]{2,12}(?:ed|ing)\b)[a-z][a-z0-9]{0,12}|"
    rf" [vrk]?[0-9]{{1,3}}[a-z]?(?![a-z0-9])| ?(?-i:{_EDITION})(?![a-z])){{0,10}}+(?![a-z0-9])",
    re.IGNORECASE,
)
_SPACES = str.maketrans("-_", "  ")


def find_name_end(text: str, start: int, models: tuple[str, ...]) -> int | None:
    """Where the name that begins at `start` ends, with its version, if it is a known one or one of `models`."""
    names = _list_names(models)
    ahead = _fold(text[start : start + len(names[0])])
    if not ahead.startswith(names):
        return None
    versions = (_VERSION.match(text, start + len(name)) for name in names if ahead.startswith(name))
    return next((version.end() for version in versions if version), None)


@lru_cache(maxsize=1024)
def _list_names(models: tuple[str, ...]) -> tuple[str, ...]:
    """Longest first. The model "acme/orion-2" also goes by "orion-2" and "Orion"."""
    own = set()
    for model in models:
        short = model.strip().rstrip("/").rpartition("/")[2]
        own |= {model.strip(), short, re.split(r"[-_ :.0-9]", short)[0]}
    usable = {name for name in own if any(map(str.isalpha, name)) and len(name) > (2 if name.isascii() else 1)}
    names = set(map(_fold, [*usable, *_KNOWN.split()])) - set(_LABELS.split())
    return tuple(sorted(names, key=len, reverse=True))


def _fold(text: str) -> str:
    return text.lower().translate(_SPACES)
