"""Which models are relatives. A judge tends to favour answers from its own family."""

import re
from functools import lru_cache

from judging.models import Batch, Judge

# Each pattern must begin a word of the name.
_FAMILIES = {
    "gpt": r"(?:chat)?gpt(?!q|4all|-?j\b|-?neo)|o[134](?![a-z0-9])|davinci|codex",
    "claude": r"claude|sonnet|opus|haiku",
    "gemini": r"gemini|(?:code)?gemma|bard|palm|bison",
    "llama": r"(?:code|tiny)?llama|vicuna|alpaca|koala|guanaco",
    "mistral": r"mistral|mixtral|ministral|magistral|codestral|devstral|pixtral|zephyr",
    "qwen": r"qwen|qwq|tongyi|通义",
    "deepseek": r"deepseek",
    "glm": r"(?:chat)?glm",
    "kimi": r"kimi|moonshot",
    "grok": r"grok",
    "phi": r"phi(?![a-z])",
    "command": r"command-?[ra](?![a-z])|c4ai",
    "ernie": r"ernie|文心",
    "doubao": r"doubao|豆包",
    "minimax": r"minimax|abab",
    "yi": r"yi(?![a-z])",
}
_KNOWN = re.compile("(?<![a-z])(?:{})".format("|".join(f"(?P<{name}>{words})" for name, words in _FAMILIES.items())))


@lru_cache(maxsize=4096)
def family_of(model_name: str) -> str:
    """Name the family of the first known word after any "vendor/". An unknown model is a family of one."""
    name = model_name.strip().casefold().rstrip("/").rpartition("/")[2]
    known = _KNOWN.search(name)
    return str(known.lastgroup) if known else name


def judge_family(judge: Judge) -> str:
    """Go by the model, or by the judge's name where only that tells: a server may know its model by an alias."""
    by_model, by_name = family_of(judge.model), family_of(judge.name)
    return by_name if not by_model or (by_model not in _FAMILIES and by_name in _FAMILIES) else by_model


def shared_family(judge: Judge, batch: Batch) -> list[str]:
    """List the batch's models that are of the judge's family."""
    family = judge_family(judge)
    return [name for name in batch.model_names if name and family_of(name) == family]
