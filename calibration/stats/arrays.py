"""Turn callers' sequences into checked arrays."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = Sequence[Hashable] | NDArray[np.generic]


def read_numbers(
    values: ArrayLike,
    name: str,
    *,
    size: int | None = None,
    bounds: tuple[float, float] = (0.0, 1.0),
    missing: bool = False,
) -> Floats:
    """One finite number per item, within the bounds; NaN or None too where `missing` allows it."""
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers.") from error
    _check_shape(numbers.shape, name, size)
    if not missing and np.isnan(numbers).any():
        raise ValueError(f"{name} must have no missing values.")
    if ((numbers < bounds[0]) | (numbers > bounds[1]) | np.isinf(numbers)).any():
        raise ValueError(f"{name} must be finite and between {bounds[0]:g} and {bounds[1]:g}.")
    return numbers


def read_features(values: ArrayLike, name: str, size: int) -> Floats:
    """A finite table with a row per item; a flat sequence is one column."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or len(table) != size or not np.isfinite(table).all():
        raise ValueError(f"{name} must have one row of finite numbers per item.")
    return table


def encode(keys: Keys, name: str, *, size: int | None = None) -> tuple[Codes, list[Hashable]]:
    """Number the distinct keys from 0; return each item's number and the key behind each number."""
    if isinstance(keys, np.ndarray):
        _check_shape(keys.shape, name, size)
        if keys.dtype.kind in "iubf":
            return _encode_numbers(keys)
        keys = keys.tolist()
    try:
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        codes = np.fromiter(map(numbers.__getitem__, keys), dtype=np.intp, count=len(keys))
    except (TypeError, KeyError) as error:
        raise ValueError(f"{name} must be a sequence of hashable values.") from error
    _check_shape(codes.shape, name, size)
    return codes, list(numbers)


def add_up(codes: Codes, values: Floats, size: int = 0) -> Floats:
    """The sum of the values under each code."""
    return np.bincount(codes, weights=values, minlength=size).astype(np.float64, copy=False)


def _encode_numbers(keys: NDArray[np.generic]) -> tuple[Codes, list[Hashable]]:
    if keys.dtype.kind in "iu" and keys.size and keys.min() >= 0 and keys.max() < 4 * keys.size:
        # Counting small integers is several times quicker than sorting them.
        small = keys.astype(np.intp, copy=False)
        present = np.bincount(small) > 0
        return (np.cumsum(present) - 1)[small], list(np.flatnonzero(present).tolist())
    distinct, codes = np.unique(keys, return_inverse=True)
    return codes, distinct.tolist()


def _check_shape(shape: tuple[int, ...], name: str, size: int | None) -> None:
    if len(shape) != 1:
        raise ValueError(f"{name} must be a flat sequence with one entry per item.")
    if size is not None and shape[0] != size:
        raise ValueError(f"{name} has {shape[0]} entries for {size} items.")
