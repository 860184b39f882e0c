"""Orders of a matrix's rows that make its products quick."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.sparse.csr import CSR

_SAMPLED = 16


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


@kernel
def adopt_labels(matrix: CSR, labels: Ints) -> None:
    """Label propagation: each row takes the commonest label among a sample of its sources."""
    first, offsets, sources, _ = matrix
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
