"""A layer's arcs by target, for PageRank.

Nodes are renumbered by falling in-degree. Rows of equal length then follow each other, which
makes the loops predictable, and the hubs, which most arcs touch, share a few cache lines.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.jit import kernel, unsigned
from mxdask.kernels.keys import arc_ends

NO_WEIGHTS = np.empty(0)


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
def count_arcs(keys: Ints, directed: bool, node_count: int) -> Ints:
    """Each node's number of arcs, as [node, (in, out)]."""
    degrees = np.zeros((node_count, 2), np.int32)
    for key in keys:
        source, target = arc_ends(key)
        degrees[unsigned(target), 0] += 1
        degrees[unsigned(source), 1] += 1
        if not directed and source != target:
            degrees[unsigned(source), 0] += 1
            degrees[unsigned(target), 1] += 1
    return degrees


@kernel
def order_by_degree(degrees: Ints) -> tuple[Ints, Ints, Ints]:
    """The nodes that have an arc, by falling in-degree; each node's place; the rows' offsets."""
    cursors = np.zeros(degrees[:, 0].max() + 1, np.int64)
    for node in range(len(degrees)):
        cursors[degrees[node, 0]] += degrees[node, 0] | degrees[node, 1] > 0
    active = 0
    for degree in range(len(cursors) - 1, -1, -1):
        active, cursors[degree] = active + cursors[degree], active
    order, places = np.empty(active, np.int64), np.zeros(len(degrees), np.uint32)
    offsets = np.zeros(active + 1, np.int64)
    for node in range(len(degrees)):
        degree = degrees[node, 0]
        if degree | degrees[node, 1]:
            place = cursors[degree]
            order[place], places[node], offsets[place + 1] = node, place, degree
            cursors[degree] += 1
    for place in range(active):
        offsets[place + 1] += offsets[place]
    return order, places, offsets


@kernel
def renumber(keys: Ints, weights: Floats, directed: bool, places: Ints) -> Arcs:
    """The arcs in the new numbering. An undirected edge gives two, unless it is a loop."""
    room = len(keys) if directed else 2 * len(keys)
    ends, arc_weights = np.empty((room, 2), np.uint32), np.empty(room if len(weights) else 0)
    arc = unsigned(0)
    for edge in range(len(keys)):
        source, target = arc_ends(keys[edge])
        u, v = places[unsigned(source)], places[unsigned(target)]
        for _ in range(1 if directed or source == target else 2):
            ends[arc, 0], ends[arc, 1] = v, u
            if len(weights):
                arc_weights[arc] = weights[edge]
            arc += unsigned(1)
            u, v = v, u
    return Arcs(ends[:arc], arc_weights[:arc])


@kernel
def split_by_target(arcs: Arcs, cuts: Ints) -> tuple[Arcs, Ints]:
    """The arcs grouped by the range of targets that they fall in, and the groups' offsets."""
    parts = len(cuts) - 1
    part_of = np.empty(cuts[-1], np.uint16)
    for part in range(parts):
        for row in range(cuts[part], cuts[part + 1]):
            part_of[row] = part
    offsets = np.zeros(parts + 1, np.int64)
    for arc in range(len(arcs.ends)):
        offsets[part_of[arcs.ends[arc, 0]] + 1] += 1
    for part in range(parts):
        offsets[part + 1] += offsets[part]
    cursors = offsets.copy()
    ends, weights = np.empty_like(arcs.ends), np.empty_like(arcs.weights)
    for arc in range(len(ends)):
        target, source = arcs.ends[arc, 0], arcs.ends[arc, 1]
        place = unsigned(cursors[part_of[target]])
        cursors[part_of[target]] += 1
        ends[place, 0], ends[place, 1] = target, source
        if len(weights):
            weights[place] = arcs.weights[arc]
    return Arcs(ends, weights), offsets


@kernel
def fill_rows(rows: Rows, cursors: Ints, arcs: Arcs) -> None:
    for arc in range(len(arcs.ends)):
        row = unsigned(arcs.ends[arc, 0] - rows.first)
        place = unsigned(cursors[row])
        cursors[row] += 1
        rows.sources[place] = arcs.ends[arc, 1]
        if len(rows.weights):
            rows.weights[place] = arcs.weights[arc] if len(arcs.weights) else 1.0
