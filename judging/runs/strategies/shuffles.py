"""The orders in which strategies show an item's answers. Each is the same in every process."""

from itertools import count

from judging.kinds.orders import stable_key, uploaded_order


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
