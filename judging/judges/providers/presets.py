"""Starting values for well-known servers. A judge copies them, and keeps no tie to its preset."""

from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from judging.models import Provider

# Hosted models may think before they answer, and their limit covers both.
_ROOM_TO_THINK = {"max_tokens": 8192}


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str
    key_variable: str = ""
    concurrency: int = 8
    parameters: dict[str, Any] = field(default_factory=dict)
    provider: str = Provider.OPENAI
    more_hosts: tuple[str, ...] = ()  # patterns

    def is_at(self, url: str) -> bool:
        address = urlsplit(url)
        hosts = (urlsplit(self.base_url).netloc, *self.more_hosts)
        return address.scheme == "https" and any(fnmatchcase(address.hostname or "", host) for host in hosts)

    def judge_fields(self) -> dict[str, Any]:
        names = ("provider", "base_url", "key_variable", "concurrency", "parameters")
        return {name: getattr(self, name) for name in names}


PRESETS = {
    "openai": Preset(
        "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", 32, _ROOM_TO_THINK, more_hosts=("*.api.openai.com",)
    ),
    "azure": Preset(
        "Azure",
        "https://<resource>.openai.azure.com/openai/v1",
        "AZURE_OPENAI_API_KEY",
        8,
        _ROOM_TO_THINK,
        more_hosts=("*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"),
    ),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", 8, _ROOM_TO_THINK, "anthropic"
    ),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", 32, _ROOM_TO_THINK),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        32,
        _ROOM_TO_THINK | {"structured_output": "json"},
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        8,
        _ROOM_TO_THINK | {"probabilities": False},
    ),
    "vllm": Preset("vLLM", "http://localhost:8000/v1", concurrency=64),
    "ollama": Preset("Ollama", "http://localhost:11434/v1", concurrency=1),
    "llama.cpp": Preset("llama.cpp", "http://localhost:8080/v1", concurrency=4),
}


def find_hosted_preset(url: str) -> Preset | None:
    with suppress(ValueError):
        return next((preset for preset in PRESETS.values() if preset.key_variable and preset.is_at(url)), None)
    return None
