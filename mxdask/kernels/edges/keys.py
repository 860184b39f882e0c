"""An edge as one integer: ``higher node << 32 | lower node << 1 | direction``.

The direction bit is set for an arc from the higher node to the lower. So the two arcs of a pair
of nodes are neighbours in sorted order and share a shard, and an undirected edge is stored once.
A self-loop has 0 for its higher node, which puts all loops before ``FIRST_PAIR``.
"""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import kernel

FIRST_PAIR = 1 << 32
END_OF_KEYS = (1 << 63) - 2
MAX_NODES = (1 << 31) - 1


@kernel
def arc_key(source: int, target: int) -> int:
    higher = max(source, target) * (source != target)
    return higher << 32 | min(source, target) << 1 | (source > target)


@kernel
def arc_ends(key: int) -> tuple[int, int]:
    """The source and target; for an undirected edge, the lower node and the higher."""
    lower = (key & 0xFFFFFFFF) >> 1
    higher = max(key >> 32, lower)
    swap = (lower ^ higher) & -(key & 1)
    return lower ^ swap, higher ^ swap


@kernel
def arc_keys(sources: Ints, targets: Ints) -> Ints:
    keys = np.empty(len(sources), np.int64)
    for i in range(len(keys)):
        keys[i] = arc_key(np.int64(sources[i]), np.int64(targets[i]))  # type: ignore[arg-type]
    return keys


@kernel
def endpoints(keys: Ints) -> tuple[Ints, Ints]:
    sources = np.empty(len(keys), np.int32)
    targets = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        sources[i], targets[i] = arc_ends(keys[i])
    return sources, targets


@kernel
def first_at_least(keys: Ints, start: int, stop: int, bound: int) -> int:
    """Where ``bound`` belongs in the sorted ``keys[start:stop]``."""
    while start < stop:
        middle = (start + stop) >> 1
        if keys[middle] < bound:
            start = middle + 1
        else:
            stop = middle
    return start
