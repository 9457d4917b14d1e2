"""Where two texts differ, if they are nearly the same."""

import re
from collections import Counter
from itertools import accumulate

Ranges = list[tuple[int, int]]

NEARLY_SAME = 0.25  # the most that may differ, of the two texts' characters
_LEAST_SHARED_PHRASES = 0.25
_LONGEST = 200_000
_FEW_PHRASES = 30
_MOST_EDITS = 400
_MOST_STEPS = 500_000

# A word, a run of spaces, or one character: punctuation, a line break, Chinese or Japanese. Words are defined by
# what ends them, so that accents, joiners and emoji stay whole.
_TOKEN = re.compile(
    r"[^\s!-/:-@\[-^`{-~\u2010-\u2027\u2e80-\u9fff\uff00-\uffef\U00020000-\U0003ffff]+|[ \t]+|\r\n|[\s\S]"
)


def find_differences(a: str, b: str, most_changed: float = NEARLY_SAME) -> tuple[Ranges, Ranges]:
    """Return the ranges of characters that differ in each text, or none unless the two are nearly the same."""
    if a > b:  # Equally short edits are chosen between in the same way, whichever text comes first.
        return find_differences(b, a, most_changed)[::-1]
    most = most_changed * (len(a) + len(b))
    if a == b or abs(len(a) - len(b)) > most or max(len(a), len(b)) > _LONGEST:
        return [], []
    left, right = _TOKEN.findall(a), _TOKEN.findall(b)
    if _share_few_phrases(left, right):
        return [], []
    surplus = Counter(left)
    surplus.subtract(Counter(right))
    if sum(len(token) * abs(count) for token, count in surplus.items()) > most:
        return [], []
    removed, added = _shortest_edit(left, right)
    if sum(len(left[i]) for i in removed) + sum(len(right[i]) for i in added) > most:
        return [], []
    return _ranges(left, removed), _ranges(right, added)


def _share_few_phrases(left: list[str], right: list[str]) -> bool:
    """Spare the search where longer texts have the same words, but seldom three of them in a row."""
    words = [[token for token in tokens if token != " "] for tokens in (left, right)]
    one, other = (set(zip(each, each[1:], each[2:], strict=False)) for each in words)
    fewer = min(len(one), len(other))
    return fewer > _FEW_PHRASES and len(one & other) < fewer * _LEAST_SHARED_PHRASES


def _shortest_edit(left: list[str], right: list[str]) -> tuple[list[int], list[int]]:
    """Return the indexes of the tokens to remove and to add, or none if the search is too long.

    This is the greedy algorithm of Myers (1986). Diagonal k holds the points where x - y = k.
    """
    # For each diagonal: the furthest x reached, and the edits on the way as a linked list.
    furthest: dict[int, tuple[int, tuple]] = {}
    steps = 0
    for edits in range(_MOST_EDITS + 1):
        for k in range(-edits, edits + 1, 2):
            path: tuple
            if not edits:
                x, path = 0, ()
            elif k == -edits or (k != edits and furthest[k - 1][0] < furthest[k + 1][0]):
                x, path = furthest[k + 1]
                path = (1, x - k - 1, path)
            else:
                x, path = furthest[k - 1]
                x, path = x + 1, (0, x, path)
            while x < len(left) and x - k < len(right) and left[x] == right[x - k]:
                x += 1
                steps += 1
            if x >= len(left) and x - k >= len(right):
                return _unwind(path)
            if steps > _MOST_STEPS:
                return [], []
            furthest[k] = x, path
    return [], []


def _unwind(path: tuple) -> tuple[list[int], list[int]]:
    sides: tuple[list[int], list[int]] = [], []
    while path:
        side, index, path = path
        sides[side].append(index)
    return sides[0][::-1], sides[1][::-1]


def _ranges(tokens: list[str], changed: list[int]) -> Ranges:
    """Changed words with only a space between them make one range."""
    offsets = [0, *accumulate(map(len, tokens))]
    ranges: Ranges = []
    for index in changed:
        start = offsets[index]
        if ranges and start - ranges[-1][1] <= (tokens[index - 1] == " "):
            start = ranges.pop()[0]
        ranges.append((start, offsets[index + 1]))
    return ranges
