"""A layer's arcs by target, for PageRank.

Nodes are renumbered by falling in-degree. Rows of equal length then follow each other, which
makes the loops predictable, and the hubs, which most arcs touch, share a few cache lines.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.edges.keys import arc_ends
from mxdask.kernels.ingest.routing import block_holding

NO_WEIGHTS = np.empty(0)
_SAMPLED = 16


class Arcs(NamedTuple):
    ends: Ints  # [arc, 2]: target, source.
    weights: Floats  # Empty if all are 1.


class Rows(NamedTuple):
    """The arcs into a range of targets that begins at ``first``."""

    first: int
    offsets: Ints
    sources: Ints
    weights: Floats


@kernel
def count_arcs(keys: Ints, directed: bool, degrees: Ints) -> None:
    """Add each node's number of arcs to ``degrees[node, (in, out)]``."""
    for key in keys:
        source, target = arc_ends(key)
        degrees[unsigned(target), 0] += 1
        degrees[unsigned(source), 1] += 1
        if not directed and source != target:
            degrees[unsigned(source), 0] += 1
            degrees[unsigned(target), 1] += 1


@kernel
def order_by_degree(degrees: Ints) -> tuple[Ints, Bools, Ints, Ints]:
    """The nodes that have an arc, by falling in-degree; whether each lacks an out-arc; each
    node's place; and the rows' offsets."""
    highest = 0
    for node in range(len(degrees)):
        highest = max(highest, degrees[node, 0])
    cursors = np.zeros(highest + 1, np.int64)
    for node in range(len(degrees)):
        cursors[degrees[node, 0]] += degrees[node, 0] | degrees[node, 1] > 0
    active = 0
    for degree in range(len(cursors) - 1, -1, -1):
        active, cursors[degree] = active + cursors[degree], active
    order, places = np.empty(active, np.int64), np.zeros(len(degrees), np.uint32)
    dead_ends, offsets = np.empty(active, np.bool_), np.zeros(active + 1, np.int64)
    for node in range(len(degrees)):
        degree = degrees[node, 0]
        if degree | degrees[node, 1]:
            place = cursors[degree]
            order[place], places[node], offsets[place + 1] = node, place, degree
            dead_ends[place] = degrees[node, 1] == 0
            cursors[degree] += 1
    for place in range(active):
        offsets[place + 1] += offsets[place]
    return order, dead_ends, places, offsets


@kernel
def count_by_block(keys: Ints, directed: bool, places: Ints, cuts: Ints, sizes: Ints) -> None:
    for key in keys:
        source, target = arc_ends(key)
        sizes[block_holding(places[unsigned(target)], cuts, 0, len(cuts) - 1)] += 1
        if not directed:
            sizes[block_holding(places[unsigned(source)], cuts, 0, len(cuts) - 1)] += 1


@kernel
def route(
    keys: Ints, weights: Floats, directed: bool, places: Ints, cuts: Ints, cursors: Ints, out: Arcs
) -> None:
    """Write each arc, renumbered, at its block's cursor. An undirected edge is two, a loop one."""
    ends, arc_weights = out
    for edge in range(len(keys)):
        source, target = arc_ends(keys[edge])
        u, v = places[unsigned(source)], places[unsigned(target)]
        for _ in range(1 if directed or source == target else 2):
            block = block_holding(v, cuts, 0, len(cuts) - 1)
            arc = unsigned(cursors[block])
            cursors[block] += 1
            ends[arc, 0], ends[arc, 1] = v, u
            if len(weights):
                arc_weights[arc] = weights[edge]
            u, v = v, u


@kernel
def fill_rows(rows: Rows, cursors: Ints, arcs: Arcs) -> None:
    for arc in range(len(arcs.ends)):
        row = unsigned(arcs.ends[arc, 0] - rows.first)
        place = unsigned(cursors[row])
        cursors[row] += 1
        rows.sources[place] = arcs.ends[arc, 1]
        if len(rows.weights):
            rows.weights[place] = arcs.weights[arc] if len(arcs.weights) else 1.0


@kernel
def adopt_labels(rows: Rows, labels: Ints) -> None:
    """Label propagation: each row takes the commonest label among a sample of its sources."""
    first, offsets, sources, _ = rows
    seen = np.empty(_SAMPLED, labels.dtype)
    for row in range(len(offsets) - 1):
        start, degree = signed(offsets[row]), signed(offsets[row + 1]) - signed(offsets[row])
        count, stride = min(degree, _SAMPLED), max(degree // _SAMPLED, 1)
        for i in range(count):
            seen[i] = labels[sources[unsigned(start + i * stride)]]
        best = 0
        for i in range(count):
            votes = 0
            for j in range(i, count):
                votes += seen[j] == seen[i]
            best = max(best, votes * _SAMPLED + i)
        if count:
            labels[first + row] = seen[best % _SAMPLED]
