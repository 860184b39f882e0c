"""Compressed sparse rows (CSR): from keys to a matrix with a row for each target."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned
from mxdask.kernels.edges.keys import arc_ends
from mxdask.kernels.ingest.routing import block_holding

NO_WEIGHTS = np.empty(0)
_TILE = 4096  # Edges that are renumbered at a time.


class CSR(NamedTuple):
    """Consecutive rows of a square matrix, from row ``first``.

    The i-th has the entries from ``offsets[i]`` to ``offsets[i + 1]``, one for each arc into its
    node. They are in no order, and a column may repeat.
    """

    first: int
    offsets: Ints
    sources: Ints  # The columns.
    weights: Floats  # Empty if all are 1.

    def all_weights(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self.sources))


class Arcs(NamedTuple):
    ends: Ints  # [arc, 2]: row, column.
    weights: Floats  # Empty if all are 1.


@kernel
def count_by_block(keys: Ints, directed: bool, row_of: Ints, cuts: Ints, sizes: Ints) -> None:
    for key in keys:
        source, target = arc_ends(key)
        sizes[block_holding(row_of[unsigned(target)], cuts, 0, len(cuts) - 1)] += 1
        if not directed:
            sizes[block_holding(row_of[unsigned(source)], cuts, 0, len(cuts) - 1)] += 1


@kernel
def route(
    keys: Ints, weights: Floats, directed: bool, row_of: Ints, cuts: Ints, cursors: Ints, out: Arcs
) -> None:
    """Write each arc, renumbered, at its block's cursor. An undirected edge is two, a loop one."""
    ends, arc_weights = out
    for edge in range(len(keys)):
        source, target = arc_ends(keys[edge])
        u, v = row_of[unsigned(source)], row_of[unsigned(target)]
        for _ in range(1 if directed or source == target else 2):
            block = block_holding(v, cuts, 0, len(cuts) - 1)
            arc = unsigned(cursors[block])
            cursors[block] += 1
            ends[arc, 0], ends[arc, 1] = v, u
            if len(weights):
                arc_weights[arc] = weights[edge]
            u, v = v, u


@kernel
def add_arcs(matrix: CSR, cursors: Ints, arcs: Arcs) -> None:
    """Write each arc at its row's cursor."""
    for arc in range(len(arcs.ends)):
        row = unsigned(arcs.ends[arc, 0] - matrix.first)
        place = unsigned(cursors[row])
        cursors[row] += 1
        matrix.sources[place] = arcs.ends[arc, 1]
        if len(matrix.weights):
            matrix.weights[place] = arcs.weights[arc] if len(arcs.weights) else 1.0


@kernel
def add_edges(
    matrix: CSR, cursors: Ints, keys: Ints, weights: Floats, directed: bool, row_of: Ints
) -> None:
    """``route`` and ``add_arcs`` for a matrix in one block, a cacheful of edges at a time."""
    room, cuts = 2 * min(len(keys), _TILE), np.zeros(2, np.int64)
    routed = Arcs(np.empty((room, 2), np.uint32), np.empty(room if len(weights) else 0))
    for start in range(0, len(keys), _TILE):
        filled, stop = np.zeros(1, np.int64), start + _TILE
        route(keys[start:stop], weights[start:stop], directed, row_of, cuts, filled, routed)
        add_arcs(matrix, cursors, Arcs(routed.ends[: filled[0]], routed.weights))
