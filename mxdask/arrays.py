"""Short names for array types, and a few operations that NumPy lacks."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]


def joined(parts: Sequence[Array], axis: int = 0) -> Array:
    """``np.concatenate``, without its copy of a lone part."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def top_positions(values: Array, count: int) -> Ints:
    """Where the largest values are, largest first. Ties go by position, and NaN comes last."""
    keys = -values.ravel()
    bar = np.partition(keys, count - 1)[count - 1] if 0 < count < len(keys) else np.inf
    contenders = np.flatnonzero(~(keys > bar))
    return contenders[np.argsort(keys[contenders], kind="stable")[:count]]


def numbered(values: Ints) -> tuple[Ints, Ints]:
    """``np.unique`` with its inverse, which needs no sort if the values lie close together."""
    places = values.ravel() - values.min()
    if places.max() > 8 * len(places):
        return np.unique(values.ravel(), return_inverse=True)
    is_used = np.zeros(places.max() + 1, bool)
    is_used[places] = True
    return np.flatnonzero(is_used) + values.min(), np.cumsum(is_used)[places] - 1


def distinct(parts: Sequence[Array]) -> Array:
    """The sorted values of several arrays. It is several times quicker than ``np.unique``."""
    ordered = np.sort(joined(parts))
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def matches(ordered: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The places in a sorted array of each wanted value in turn, and how many each has."""
    least, most = (wanted.min(), wanted.max()) if len(wanted) else (0, 0)
    if most - least < 2 * len(wanted):  # Counting is then several times quicker than searching.
        first, stop = np.searchsorted(ordered, [least, most + 1])
        sizes = np.bincount(ordered[first:stop] - least, minlength=most - least + 1)
        starts, counts = (first + np.cumsum(sizes) - sizes)[wanted - least], sizes[wanted - least]
    else:
        starts = np.searchsorted(ordered, wanted)
        counts = np.searchsorted(ordered, wanted, side="right") - starts
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts), counts
