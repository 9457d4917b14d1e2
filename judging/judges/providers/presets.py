"""Starting values for well-known servers. A judge copies them, and keeps no tie to its preset."""

from dataclasses import dataclass, field
from typing import Any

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

    def judge_fields(self) -> dict[str, Any]:
        names = ("provider", "base_url", "key_variable", "concurrency", "parameters")
        return {name: getattr(self, name) for name in names}


PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", 32, _ROOM_TO_THINK),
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
