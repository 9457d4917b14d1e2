"""A reply's scores from 0 to 10, and the penalty on length."""

import json
import re
from collections.abc import Sequence

from judging.judges.replies.verdict_patterns import name_verdict
from judging.kinds.values import LETTERS

_FIELD = re.compile(r'"scores"\s{0,20}+:\s{0,20}+([\[{][^\[\]{}]{0,600}+[\]}])')
_PENALTY_RATE = 0.2


def read_scores(given: object, size: int) -> list[float] | None:
    """Return a score per position, or None unless each is there and in range."""
    if isinstance(given, dict):
        by_letter = {name_verdict(key): score for key, score in given.items()}
        given = [by_letter.get(letter) for letter in LETTERS[:size]]
    if not isinstance(given, list) or len(given) != size:
        return None
    if all(type(score) in (int, float) and 0 <= score <= 10 for score in given):
        return [float(score) for score in given]
    return None


def find_scores(text: str, size: int, material: str) -> list[float] | None:
    """Find the scores in a reply that is more than JSON. If the item has such a field, they could be quoted."""
    found = set(_FIELD.findall(text))
    if len(found) != 1 or _FIELD.search(material):
        return None
    try:
        return read_scores(json.loads(found.pop()), size)
    except ValueError:
        return None


def penalise_length(
    verdict: str, scores: Sequence[float], lengths: Sequence[float], ideal: int
) -> tuple[str, list[float]]:
    """Lower the scores of long answers. The verdict changes only if that puts another answer strictly ahead."""
    lowered = [
        round(max(0.0, score * (1 - max(0.0, _PENALTY_RATE * (length - ideal) / ideal))), 4)
        for score, length in zip(scores, lengths, strict=True)
    ]
    leaders = [place for place, score in enumerate(lowered) if score == max(lowered)]
    if lowered == list(scores) or len(leaders) == len(scores) or verdict in [LETTERS[place] for place in leaders]:
        return verdict, lowered
    return LETTERS[min(leaders, key=lambda place: lengths[place])], lowered
