"""The strata of the prompts whose answer changed between two versions."""

from collections.abc import Sequence

from reviews.sampling.allocation import CONFLICT_SPREAD, DEFAULT_SPREAD

_UNKNOWN = "unknown"
# A tenth of the scale, less what floating point can take off it.
_LEAST_MOVE = 0.1 - 1e-9


def choose_strata(scores: Sequence[tuple[float | None, float | None]]) -> list[str]:
    """A stratum for each changed prompt, from the judge's old and new score in [0, 1], or None for no verdict.

    It is "better" or "worse" where the score moved by a tenth or more, and otherwise "same" or "unknown".
    """
    return [_UNKNOWN if old is None or new is None else _name_move(new - old) for old, new in scores]


def choose_spread(stratum: str) -> float:
    """The spread for `next_stratum`, which labels never change. Where the judge cannot say, people vary the most."""
    return CONFLICT_SPREAD if stratum == _UNKNOWN else DEFAULT_SPREAD


def _name_move(move: float) -> str:
    if abs(move) < _LEAST_MOVE:
        return "same"
    return "better" if move > 0 else "worse"
