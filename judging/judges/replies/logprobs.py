"""How likely the model found each verdict, at the token where it gave its own."""

import math
from collections.abc import Sequence
from typing import Any

from judging.judges.replies.verdict_patterns import find_marks, name_verdict


def read_probabilities(tokens: Sequence[Any], verdict: str, verdicts: Sequence[str]) -> dict[str, float] | None:
    """`tokens` is `logprobs.content` of a chat completion. Verdicts outside the server's top few are left out."""
    try:
        token = _find_token(tokens, verdict)
        if token is None:
            return None
        chances: dict[str, float] = {}
        for option in token.get("top_logprobs") or [token]:
            word = name_verdict(option["token"].strip(' ":,}'))
            if word in verdicts and option["logprob"] <= 1e-6:
                chances[word] = min(1.0, chances.get(word, 0.0) + math.exp(option["logprob"]))
    except (AttributeError, KeyError, TypeError, OverflowError):
        return None  # They are an extra, so a server's odd shape must not cost the verdict.
    return {word: round(chance, 6) for word, chance in chances.items()} if verdict in chances else None


def _find_token(tokens: Sequence[Any], verdict: str) -> Any:
    text = "".join([token["token"] for token in tokens])
    marks = find_marks(text)
    if marks and marks[-1].word == verdict:
        offset = marks[-1].start
    elif name_verdict(text) == verdict:
        offset = text.lower().rfind(verdict)
    else:
        return None
    begins = len(text)
    for token in reversed(tokens):
        begins -= len(token["token"])
        if begins <= offset:
            return token
    return None
