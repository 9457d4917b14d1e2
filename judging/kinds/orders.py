"""An order lists an item's answers as they are shown: "ba" shows answer b first."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from typing import TypeVar

from judging.kinds.values import LETTERS, is_letter

_T = TypeVar("_T")


def uploaded_order(size: int) -> str:
    return LETTERS[:size]


def arrange(answers: Sequence[_T], order: str) -> list[_T]:
    return [answers[LETTERS.index(letter)] for letter in order]


def name_answer(order: str, shown: str) -> str:
    """Turn a choice of position ("a" is the one shown first) into the answer there; tie, pass and fail stay.

    Judges' replies, recorded verdicts and reviewers' keys all come through here.
    """
    return order[LETTERS.index(shown)] if is_letter(shown) else shown


def stable_key(*parts: object) -> int:
    """Hash the parts to 63 bits that are the same in every process."""
    text = "\x1f".join(map(str, parts))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


@dataclass(frozen=True)
class Vote:
    order: str
    verdict: str  # an answer's letter, tie, pass or fail; empty when the call failed


def write_trail(votes: list[Vote]) -> str:
    """Pack an item's votes as "ab:a ba:b". A run has few distinct trails, so they are cheap to count."""
    return " ".join(f"{vote.order}:{vote.verdict}" for vote in votes)


def read_trail(trail: str) -> list[Vote]:
    return [Vote(*vote.split(":")) for vote in trail.split()]


def rotations(size: int) -> list[str]:
    """Put each answer in each position once, starting as uploaded. For a pair: both orders."""
    letters = uploaded_order(size)
    return [letters[turn:] + letters[:turn] for turn in range(size)]


def shuffle(size: int, *seed: object) -> str:
    return "".join(sorted(uploaded_order(size), key=lambda letter: stable_key(*seed, letter)))


def derange(size: int, seed: str) -> str:
    """Draw evenly from the orders in which no answer keeps its place."""
    if size < 2:
        raise ValueError("One answer cannot leave its place.")
    shuffles = (shuffle(size, "derange", seed, attempt) for attempt in count())
    return next(order for order in shuffles if all(map(str.__ne__, order, uploaded_order(size))))
