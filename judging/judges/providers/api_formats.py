"""The request and reply formats of the providers that Evalsite can call."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from judging.judges.prompts.building import Prompt
from judging.judges.providers.calls import Completion, Usage
from judging.judges.providers.parameters import DEFAULT_MAX_TOKENS, ServerOptions
from judging.kinds.spec import Words
from judging.models import Provider

Body = dict[str, Any]

_MOST_TOKENS = 10**8  # A call's few requests still fit a database's integer.


@dataclass(frozen=True)
class ApiFormat:
    label: Words
    path: str
    write_headers: Callable[[str], dict[str, str]]
    # Returns the fields that must be sent, and those that may be changed to suit the server.
    write_body: Callable[[str, Prompt, ServerOptions, bool], tuple[Body, Body]]
    # Raises AttributeError, LookupError or TypeError on a document of another shape.
    read_completion: Callable[[Any], Completion]


def _count(usage: Any, *names: str) -> int:
    total = 0
    for name in names if isinstance(usage, dict) else ():
        if type(count := usage.get(name)) in (int, float) and 0 < count < _MOST_TOKENS:
            total += int(count)
    return total


def _join_text(content: Any) -> str:
    """Leave out thinking blocks."""
    if isinstance(content, list):
        return "".join(block["text"] for block in content if block.get("type") == "text")
    return "" + (content or "")


def _write_openai_headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def _write_openai_body(model: str, prompt: Prompt, options: ServerOptions, repeated: bool) -> tuple[Body, Body]:
    messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
    needed: Body = {"model": model}
    # Some servers silently ignore the newer max_completion_tokens, while one that wants it says so.
    optional: Body = {"messages": messages, "max_tokens": options.max_tokens or DEFAULT_MAX_TOKENS}
    if options.temperature is not None:
        needed["temperature"] = options.temperature
    elif not repeated:  # At zero, repeats would only copy the first call.
        optional["temperature"] = 0
    if options.probabilities:
        optional |= {"logprobs": True, "top_logprobs": 5}
    if prompt.schema and options.structured_output == "json":
        needed["response_format"] = {"type": "json_object"}
    elif prompt.schema and options.structured_output != "off":
        (optional if options.structured_output == "auto" else needed)["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": prompt.schema},
        }
    return needed, optional


def _read_openai_completion(document: Any) -> Completion:
    choice, usage = document["choices"][0], document.get("usage")
    ending, logprobs, read = str(choice.get("finish_reason")), choice.get("logprobs"), _count(usage, "prompt_tokens")
    message = choice.get("message") or {}
    # Gemini adds its reason to the ending, and may leave the message out.
    filtered = ending.startswith("content_filter") and _("The server’s content filter blocked the reply (%(reason)s).")
    return Completion(
        text=_join_text(message.get("refusal") or message.get("content")),
        refused=bool(message.get("refusal")),
        cut_off=ending in ("length", "model_length"),
        broken=ending in ("error", "abort", "insufficient_system_resource"),
        error=filtered % {"reason": re.sub(r"[^\w :]", "", ending[:60])} if filtered else "",
        tokens=(logprobs.get("content") if isinstance(logprobs, dict) else None) or (),
        served_model=str(document.get("model") or ""),
        usage=Usage(
            read,
            # Some servers bill thinking that only the total includes.
            max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - read if read else 0),
            min(read, _count(usage.get("prompt_tokens_details"), "cache_write_tokens")) if read else 0,
        ),
    )


def _write_anthropic_headers(key: str) -> dict[str, str]:
    # The later version, 2026-10-21, takes no temperature from any model.
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def _write_anthropic_body(model: str, prompt: Prompt, options: ServerOptions, repeated: bool) -> tuple[Body, Body]:
    needed: Body = {
        "model": model,
        "max_tokens": options.max_tokens or DEFAULT_MAX_TOKENS,
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.user}],
    }
    optional: Body = {}
    if options.temperature is not None:
        needed["temperature"] = options.temperature
    if prompt.schema and options.structured_output in ("auto", "schema"):
        output = {"format": {"type": "json_schema", "schema": prompt.schema}}
        (optional if options.structured_output == "auto" else needed)["output_config"] = output
    return needed, optional


def _read_anthropic_completion(document: Any) -> Completion:
    ending, usage = document.get("stop_reason"), document.get("usage")
    return Completion(
        text=_join_text(document["content"]),
        refused=ending == "refusal",
        cut_off=ending in ("max_tokens", "model_context_window_exceeded", "pause_turn", "schema_enforcement_failed"),
        served_model=str(document.get("model") or ""),
        usage=Usage(
            _count(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
            _count(usage, "output_tokens"),
            _count(usage, "cache_creation_input_tokens"),
        ),
    )


API_FORMATS: dict[str, ApiFormat] = {
    "openai": ApiFormat(
        _("OpenAI-compatible server"),
        "/chat/completions",
        _write_openai_headers,
        _write_openai_body,
        _read_openai_completion,
    ),
    "anthropic": ApiFormat(
        _("Anthropic"), "/messages", _write_anthropic_headers, _write_anthropic_body, _read_anthropic_completion
    ),
}
SERVER_NAMES = {provider: api.label for provider, api in API_FORMATS.items()}
PROVIDER_NAMES = SERVER_NAMES | {Provider.SIMULATED: _("Simulated"), Provider.RECORDED: _("Recorded elsewhere")}
CALLABLE_PROVIDERS = (*API_FORMATS, Provider.SIMULATED.value)
