"""The strata of the prompts whose answer changed between two versions."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from reviews.sampling.merging import THIN_SHARE

SAME = "same"
UNKNOWN = "unknown"
# People's differences vary more where the judge saw a change, or could not say, than where it saw none.
_SAME_SPREAD = 1.0
_OTHER_SPREAD = 1.4
_LEAST_MOVE = 0.1
_ROUNDING = 1e-9


def choose_strata(scores: Sequence[tuple[float | None, float | None]]) -> list[str]:
    """A stratum for each changed prompt, from the judge's old and new score in [0, 1], or None for no verdict.

    It is "better", "worse", "same" or "unknown". A side's moves of more than the mean size are "much-better" or
    "much-worse", if they and the rest of that side each hold 8% of the prompts. So call it once, with all of them.
    """
    moves = [None if old is None or new is None else new - old for old, new in scores]
    sides = [_choose_side(move) for move in moves]
    sizes = [abs(move or 0.0) if side != SAME else 0.0 for move, side in zip(moves, sides, strict=True)]
    usual = fmean([size for size in sizes if size] or [0.0])
    names = [f"much-{side}" if size > usual + _ROUNDING else side for size, side in zip(sizes, sides, strict=True)]
    counts = Counter(names)
    split = {side for side in set(sides) if min(counts[side], counts[f"much-{side}"]) >= THIN_SHARE * len(scores)}
    return [name if side in split else side for name, side in zip(names, sides, strict=True)]


def choose_spread(stratum: str) -> float:
    """The stratum's spread for `next_stratum`. Labels never change it."""
    return _SAME_SPREAD if stratum == SAME else _OTHER_SPREAD


def _choose_side(move: float | None) -> str:
    if move is None:
        return UNKNOWN
    if abs(move) < _LEAST_MOVE - _ROUNDING:
        return SAME
    return "better" if move > 0 else "worse"
