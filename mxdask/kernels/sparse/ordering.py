"""The order of a matrix's rows that makes its products quick."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.jit import kernel


class RowOrder(NamedTuple):
    """Only the nodes that have an arc get a row, and a column of the same number."""

    nodes: Ints  # By row.
    dead_ends: Bools  # By row: whether the node has no out-arc.
    row_of: Ints  # By node.
    offsets: Ints  # Of the rows' entries.


@kernel
def order_by_degree(in_degrees: Ints, out_degrees: Ints) -> RowOrder:
    """By falling in-degree, which is a counting sort.

    Rows of equal length then follow each other, which makes the loops predictable, and the hubs,
    which most arcs touch, share a few cache lines.
    """
    highest = 0
    for degree in in_degrees:
        highest = max(highest, degree)
    cursors = np.zeros(highest + 1, np.int64)
    for node in range(len(in_degrees)):
        cursors[in_degrees[node]] += in_degrees[node] | out_degrees[node] > 0
    rows = 0
    for degree in range(len(cursors) - 1, -1, -1):
        rows, cursors[degree] = rows + cursors[degree], rows
    nodes, row_of = np.empty(rows, np.int64), np.zeros(len(in_degrees), np.uint32)
    dead_ends, offsets = np.empty(rows, np.bool_), np.zeros(rows + 1, np.int64)
    for node in range(len(in_degrees)):
        degree = in_degrees[node]
        if degree | out_degrees[node]:
            row = cursors[degree]
            nodes[row], row_of[node], offsets[row + 1] = node, row, degree
            dead_ends[row] = out_degrees[node] == 0
            cursors[degree] += 1
    for row in range(rows):
        offsets[row + 1] += offsets[row]
    return RowOrder(nodes, dead_ends, row_of, offsets)
