"""Sorting a large layer's arcs by target into blocks of rows, as Dask tasks."""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import Task, add, combine, constant, task
from mxdask.kernels.sparse import csr as arcs
from mxdask.kernels.sparse.csr import NO_WEIGHTS, Arcs, Rows
from mxdask.network.block import Edges

# Sweeping a row costs about as much as this many more arcs.
_ROW_COST = 9
_DIRECT_BLOCKS = 32


class RowOrder(NamedTuple):
    nodes: Ints  # By row: the id of a node that has an arc,
    dead_ends: Bools  # and whether it has no out-arc.
    places: Ints  # By id: the row.
    offsets: Ints  # Of the rows' arcs.

    def taken(self, rows: Ints) -> "RowOrder":
        nodes, places = self.nodes[rows], np.zeros_like(self.places)
        places[nodes] = np.arange(len(nodes))
        offsets = np.append(0, np.cumsum(np.diff(self.offsets)[rows]))
        return RowOrder(nodes, self.dead_ends[rows], places, offsets)


def by_degree(parts: Sequence[Task], directed: bool, node_count: int) -> RowOrder:
    counted = [task("count-degrees", _degrees, part, directed, node_count) for part in parts]
    (degrees,) = compute([combine("add-degrees", add, counted)])
    return RowOrder(*arcs.order_by_degree(degrees))


def row_blocks(
    parts: Sequence[Task], directed: bool, order: RowOrder, blocks: int
) -> tuple[Ints, list[Task]]:
    """Where the blocks begin and end, and the ``Rows`` of each, held by the workers."""
    offsets = order.offsets
    cost = offsets + _ROW_COST * np.arange(len(offsets))
    cuts = np.unique(np.searchsorted(cost, np.arange(blocks + 1) * cost[-1] // blocks))
    places = constant("node-order", order.places)
    routed = [task("route-arcs", _route, part, directed, places, cuts) for part in parts]
    rows = []
    for pieces, (first, stop) in zip(
        _exchange(routed, len(cuts) - 1), pairwise(cuts.tolist()), strict=True
    ):
        own = (offsets[first : stop + 1] - offsets[first]).astype(np.uint32)
        rows.append(task("make-rows", _make_rows, pieces, first, own))
    return cuts, persist(rows)


def _degrees(edges: Edges, directed: bool, node_count: int) -> Ints:
    degrees = np.zeros((node_count, 2), np.int32)
    arcs.count_arcs(edges.keys, directed, degrees)
    return degrees


def _route(edges: Edges, directed: bool, places: Ints, cuts: Ints) -> list[Arcs]:
    """The arcs in the new numbering, for each block of rows."""
    weights = NO_WEIGHTS if edges.weights is None else edges.weights
    sizes = np.array([len(edges.keys) * (2 - directed)])
    if len(cuts) > 2:
        sizes = np.zeros(len(cuts) - 1, np.int64)
        arcs.count_by_block(edges.keys, directed, places, cuts, sizes)
    starts, room = np.cumsum(sizes) - sizes, sizes.sum()
    routed = Arcs(np.empty((room, 2), np.uint32), np.empty(room if len(weights) else 0))
    stops = starts.copy()
    arcs.route(edges.keys, weights, directed, places, cuts, stops, routed)
    spans = zip(starts, stops, strict=True)
    return [Arcs(routed.ends[start:stop], routed.weights[start:stop]) for start, stop in spans]


def _exchange(routed: list[Task], blocks: int) -> list[list[Task]]:
    """From each part's arcs by block, to each block's arcs by part.

    Many blocks are reached through groups, so that P parts take P·√blocks tasks, not P·blocks.
    """
    if blocks <= _DIRECT_BLOCKS:
        return [[task("select-arcs", itemgetter(b), r) for r in routed] for b in range(blocks)]
    size, incoming = math.isqrt(blocks), []
    for first in range(0, blocks, size):
        group = [task("select-arcs", itemgetter(slice(first, first + size)), r) for r in routed]
        joined = [
            task("join-arcs", _joined, group[i : i + size]) for i in range(0, len(group), size)
        ]
        incoming += _exchange(joined, min(size, blocks - first))
    return incoming


def _joined(parts: list[list[Arcs]]) -> list[Arcs]:
    def join(pieces: tuple[Arcs, ...]) -> Arcs:
        weights = NO_WEIGHTS
        if any(len(piece.weights) for piece in pieces):
            weights = np.concatenate([w if len(w) else np.ones(len(ends)) for ends, w in pieces])
        return Arcs(np.concatenate([piece.ends for piece in pieces]), weights)

    return [join(pieces) for pieces in zip(*parts, strict=True)]


def _make_rows(pieces: list[Arcs], first: int, offsets: Ints) -> Rows:
    weighted = any(len(piece.weights) for piece in pieces)
    rows = Rows(first, offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1] * weighted))
    cursors = offsets.copy()
    for piece in pieces:
        arcs.fill_rows(rows, cursors, piece)
    return rows
