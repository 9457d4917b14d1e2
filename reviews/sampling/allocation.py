"""Which stratum the queue's next item comes from."""

from collections.abc import Sequence

# Before there are labels to go by, people are expected to split more evenly on conflicts than elsewhere.
CONFLICT_SPREAD = 1.4
DEFAULT_SPREAD = 1.0
OPENING_DRAWS = 2


def default_spread(stratum: str) -> float:
    """The spread that a stratum starts with."""
    return CONFLICT_SPREAD if stratum in ("conflict", "unsettled") else DEFAULT_SPREAD


def next_stratum(sizes: Sequence[int], drawn: Sequence[int], spreads: Sequence[float]) -> int | None:
    """The index of the stratum to draw from, or None when all are exhausted.

    Each gets two draws to begin with, the largest first. Then the draw goes to the one furthest behind an
    allocation in proportion to size times spread (Webster's divisor rule).
    """
    waiting = [index for index, size in enumerate(sizes) if drawn[index] < size]
    if not waiting:
        return None
    opening = [index for index in waiting if drawn[index] < OPENING_DRAWS]
    if opening:
        return min(opening, key=lambda index: (drawn[index], -sizes[index]))
    return max(waiting, key=lambda index: sizes[index] * spreads[index] / (drawn[index] + 0.5))
