"""Degrees and strengths: for every node, or as lists of the nodes that have an edge."""

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.jit import kernel, keys_at, popcount, unsigned
from mxdask.kernels.keys import arc_ends


@kernel
def add_ends(keys: Ints, weights: Floats, directed: bool, into: Floats, out_of: Floats) -> None:
    """Add each edge's weight (1, if none are given) at its two ends; an undirected loop's once."""
    for edge in range(len(keys)):
        source, target = arc_ends(keys[edge])
        weight = weights[edge] if len(weights) else 1.0
        into[unsigned(target)] += weight
        if directed or source != target:
            out_of[unsigned(source)] += weight


@kernel
def list_degrees(
    addresses: Ints, lengths: Ints, directed: Bools, counts: Ints, nodes: Ints, degrees: Floats
) -> Ints:
    """Write each run's nodes, in order and as the keys of self-loops, with their degrees.

    ``counts`` is a zero for each node, and is left so. Returns the runs' offsets.
    """
    offsets = np.zeros(len(lengths) + 1, np.int64)
    seen = np.zeros(len(counts) // 64 + 1, np.int64)
    filled = 0
    for run in range(len(lengths)):
        for key in keys_at(addresses[run], lengths[run]):
            source, target = arc_ends(key)
            counts[unsigned(source)] += 1
            counts[unsigned(target)] += directed[run] or source != target
            seen[unsigned(source >> 6)] |= 1 << (source & 63)
            seen[unsigned(target >> 6)] |= 1 << (target & 63)
        for place in range(len(seen) if lengths[run] else 0):
            word, seen[place] = seen[place], 0
            while word:
                node = place * 64 + popcount((word & -word) - 1)
                nodes[filled], degrees[filled], counts[node] = node << 1, counts[node], 0
                filled += 1
                word &= word - 1
        offsets[run + 1] = filled
    return offsets


@kernel
def rank_degrees(
    degrees: Floats, starts: Ints, stops: Ints, node_count: int, ranks: Floats
) -> None:
    """Rank each run's degrees among all nodes, with ties at their mean rank.

    The lowest degree, usually 0, gets rank 0, so the nodes that are not listed need no entry.
    """
    for run in range(len(starts)):
        own = degrees[starts[run] : stops[run]]
        highest = 0
        for degree in own:
            highest = max(highest, int(degree))
        table = np.zeros(highest + 1)
        table[0] = node_count - len(own)
        for degree in own:
            table[int(degree)] += 1
        below = lowest = 0.0
        for value in range(highest + 1):
            tied = table[value]
            lowest = lowest if below else tied / 2
            table[value] = below + tied / 2 - lowest
            below += tied
        for i in range(len(own)):
            ranks[starts[run] + i] = table[int(own[i])]
