"""Counting tokens roughly, with no tokenizer."""

import re

from judging.judges.prompts.building import Prompt

_HAN = re.compile(r"[\u3400-\u9fff]")
_FRAMING = 10
_SMALLEST_WINDOW = 2048
_SMALLEST_CUT = 500


def estimate_tokens(prompt: Prompt) -> int:
    """Take four bytes for a token: four letters of English, or a little over one Chinese character."""
    return _FRAMING + (len(prompt.system.encode()) + len(prompt.user.encode())) // 4


def was_truncated(prompt: Prompt, estimate: int, read: int) -> bool:
    """Say whether a server that reports reading `read` tokens must have dropped part of the prompt, as Ollama does."""
    if estimate < _SMALLEST_WINDOW or not _SMALLEST_CUT <= read < 0.9 * estimate:
        return False
    fills_a_window = read >= _SMALLEST_WINDOW - 1 and 1 in (read.bit_count(), (read + 1).bit_count())
    # The estimate can be far too high, but no tokenizer needs less than a token a word.
    text = f"{prompt.system} {prompt.user}"
    return fills_a_window or read < len(text.split()) + 0.4 * len(_HAN.findall(text))
