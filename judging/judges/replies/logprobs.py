"""How likely the model found each verdict, at the token where it gave its own."""

import math
import re
from collections.abc import Sequence
from typing import Any

from judging.judges.replies.score_patterns import ScoreForm, find_score_marks, name_score
from judging.judges.replies.verdict_patterns import find_marks, name_verdict

_ODD_SHAPE = (AttributeError, KeyError, TypeError, OverflowError)
_LEVEL = re.compile(r"""[\s"':\[(*]{0,8}+([0-9]{1,2})[\s"',}\])*/]{0,8}+""")
_TWO_DIGITS = re.compile(r"[0-9]{2}")


def read_probabilities(tokens: Sequence[Any], verdict: str, verdicts: Sequence[str]) -> dict[str, float] | None:
    """`tokens` is `logprobs.content` of a chat completion. Verdicts outside the server's top few are left out."""
    try:
        token = _find_token(tokens, verdict)
        if token is None:
            return None
        options = token.get("top_logprobs") or [token]
        chances = _add_up([(name_verdict(option["token"].strip(' ":,}')), option) for option in options], verdicts)
    except _ODD_SHAPE:
        return None  # They are an extra, so a server's odd shape must not cost the verdict.
    return chances if verdict in chances else None


def read_level_probabilities(tokens: Sequence[Any], score: str, levels: Sequence[str]) -> dict[str, float] | None:
    """The same for a score. None unless it is a level in one token, and the other levels can be told apart there."""
    try:
        token = _find_score_token(tokens, score)
        if token is None or _name_level(token) != score:
            return None
        options = list(token.get("top_logprobs") or [])
        if all(option["token"] != token["token"] for option in options):
            options.append(token)
        named = [(_name_level(option), option) for option in options]
        # Where digits are tokens of their own, “1” is also how “10” begins.
        if "10" in levels and any(level == "1" for level, _option in named) and not _joins_digits(tokens):
            return None
        chances = _add_up(named, levels)
    except _ODD_SHAPE:
        return None
    return {level: chances[level] for level in levels if level in chances} if chances.get(score) else None


def _add_up(options: Sequence[tuple[str, Any]], verdicts: Sequence[str]) -> dict[str, float]:
    chances: dict[str, float] = {}
    for word, option in options:
        if word in verdicts and option["logprob"] <= 1e-6:
            chances[word] = min(1.0, chances.get(word, 0.0) + math.exp(option["logprob"]))
    return {word: round(chance, 6) for word, chance in chances.items()}


def _name_level(token: Any) -> str:
    return found[1] if (found := _LEVEL.fullmatch(token["token"])) else ""


def _joins_digits(tokens: Sequence[Any]) -> bool:
    options = (option for token in tokens for option in [token, *(token.get("top_logprobs") or [])])
    return any(_TWO_DIGITS.fullmatch(option["token"].strip()) for option in options)


def _find_score_token(tokens: Sequence[Any], score: str) -> Any:
    text = "".join([token["token"] for token in tokens])
    marks = find_score_marks(text)
    if marks := [mark for mark in marks if mark.form == ScoreForm.FIELD] or marks:
        word, start = marks[-1].word, marks[-1].start
    else:
        word, start = name_score(text), 0
    # After “4.0”, a “3” in its place may have gone on to be 3.5.
    return _token_at(tokens, text.find(score, start)) if word.partition("/")[0] == score else None


def _find_token(tokens: Sequence[Any], verdict: str) -> Any:
    text = "".join([token["token"] for token in tokens])
    marks = find_marks(text)
    if marks and marks[-1].word == verdict:
        offset = marks[-1].start
    elif name_verdict(text) == verdict:
        offset = text.lower().rfind(verdict)
    else:
        return None
    return _token_at(tokens, offset)


def _token_at(tokens: Sequence[Any], offset: int) -> Any:
    begins = sum(len(token["token"]) for token in tokens)
    for token in reversed(tokens):
        begins -= len(token["token"])
        if begins <= offset:
            return token
    return None
