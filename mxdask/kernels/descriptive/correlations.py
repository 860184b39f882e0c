"""Correlations of degrees between layers, from lists of the nodes that have an edge."""

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.intrinsics import popcount
from mxdask.kernels.compiler.jit import kernel, summing_kernel, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.edges.degrees import add_degrees
from mxdask.kernels.edges.keys import MAX_NODES, arc_ends, first_at_least

_TILE = 256
_LOW = (1 << 32) - 1


@kernel
def list_degrees(
    views: RunViews, directed: Bools, counts: Ints, nodes: Ints, degrees: Floats
) -> Ints:
    """Write each run's nodes, in order and as the keys of self-loops, with their degrees.

    ``counts`` is a zero for each node, and is left so. Returns the runs' offsets.
    """
    offsets = np.zeros(len(views.sizes) + 1, np.int64)
    seen = np.zeros(len(counts) // 64 + 1, np.int64)
    filled = 0
    for run in range(len(views.sizes)):
        keys = keys_of(views, run)
        add_degrees(keys, None, directed[run], counts, counts)
        for key in keys:
            for node in arc_ends(key):
                seen[unsigned(node >> 6)] |= 1 << (node & 63)
        for place in range(len(seen) if views.sizes[run] else 0):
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
    nodes: Ints, degrees: Floats, offsets: Ints, node_count: int, by_degree: Ints, by_rank: Ints
) -> None:
    """Write listed nodes as ``node << 32 | value``, with their degrees and twice their ranks.

    Ties get their mean rank. The lowest degree, usually 0, gets rank 0, so the nodes that are not
    listed need no entry.
    """
    for run in range(len(offsets) - 1):
        start, stop, highest = offsets[run], offsets[run + 1], 0
        for degree in degrees[start:stop]:
            highest = max(highest, int(degree))
        table = np.zeros(highest + 1, np.int64)
        table[0] = node_count - (stop - start)
        for degree in degrees[start:stop]:
            table[int(degree)] += 1
        below = lowest = 0
        for value in range(highest + 1):
            tied = table[value]
            lowest = lowest if below else tied
            table[value] = 2 * below + tied - lowest
            below += tied
        for i in range(start, stop):
            by_degree[i] = nodes[i] << 31 | int(degrees[i])
            by_rank[i] = nodes[i] << 31 | table[int(degrees[i])]


@kernel
def add_moments(by_degree: RunViews, by_rank: RunViews, run: int, moments: Floats) -> None:
    """Sum over one snapshot's nodes, from ``rank_degrees``'s runs, one a layer from ``run`` on.

    ``moments[(activity, degree, rank), a, b]`` gets the products for b ≤ a, and its last column
    the plain sums. A tile of nodes is multiplied whole where many are active, else node by node.
    """
    layers = moments.shape[1]
    tile = np.zeros((3, layers, _TILE))
    # For each node of a tile, its layers so far, each with the degree and the rank there.
    active_in, activity = np.empty((_TILE, layers, 3), np.uint32), np.zeros(_TILE, np.int64)
    starts, stops = np.zeros(layers, np.int64), np.zeros(layers, np.int64)
    first = 0
    while first < MAX_NODES:
        entries, following = 0, MAX_NODES
        for a in range(layers):
            keys, starts[a] = keys_of(by_degree, run + a), stops[a]
            reach = min(starts[a] + _TILE, len(keys))
            stops[a] = first_at_least(keys, starts[a], reach, min(first + _TILE, MAX_NODES) << 32)
            entries += stops[a] - starts[a]
            if stops[a] < len(keys):
                following = min(following, keys[stops[a]] >> 32)
        dense = entries > layers * _TILE // 4
        if dense:
            tile.fill(0)
        activity.fill(0)
        for a in range(layers):
            keys, ranks = keys_of(by_degree, run + a), keys_of(by_rank, run + a)
            degree_sum = rank_sum = 0
            for i in range(starts[a], stops[a]):
                node, degree, rank = (
                    unsigned((keys[i] >> 32) - first),
                    keys[i] & _LOW,
                    ranks[i] & _LOW,
                )
                degree_sum, rank_sum = degree_sum + degree, rank_sum + rank
                if dense:
                    tile[0, a, node], tile[1, a, node], tile[2, a, node] = 1, degree, rank
                    continue
                own, count = active_in[node], activity[node]
                own[count, 0], own[count, 1], own[count, 2], activity[node] = (
                    a,
                    degree,
                    rank,
                    count + 1,
                )
                for place in range(count + 1):
                    b = own[place, 0]
                    moments[0, a, b] += 1
                    moments[1, a, b] += float(degree) * own[place, 1]
                    moments[2, a, b] += float(rank) * own[place, 2]
            moments[0, a, layers] += stops[a] - starts[a]
            moments[1, a, layers] += degree_sum
            moments[2, a, layers] += rank_sum
        if dense:
            _add_products(tile, moments)
        first = following


@summing_kernel
def _add_products(tile: Floats, moments: Floats) -> None:
    for kind in range(3):
        for a in range(tile.shape[1]):
            for b in range(a + 1):
                total = 0.0
                for node in range(tile.shape[2]):
                    total += tile[kind, a, node] * tile[kind, b, node]
                moments[kind, a, b] += total
