"""Splitting communities into their connected components, by union–find.

In a forest, each vertex has a parent no higher than itself, so a root is its tree's lowest vertex.
"""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, signed, unsigned
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.partition import Partition, Vertices, clique_slot


@borrowing_helper
def _root(parents: Ints, vertex: int) -> int:
    while parents[unsigned(vertex)] != vertex:
        parents[unsigned(vertex)] = parents[parents[unsigned(vertex)]]
        vertex = signed(parents[unsigned(vertex)])
    return vertex


@borrowing_helper
def _join(parents: Ints, one: int, other: int) -> None:
    one, other = _root(parents, one), _root(parents, other)
    parents[unsigned(max(one, other))] = min(one, other)


@kernel
def join_neighbours(rows: CSR, labels: Ints, parents: Ints) -> float:
    """Join the ends of the edges inside communities, and give the weight of the other arcs."""
    first, offsets, neighbours, weights = rows
    cut = 0.0
    for row in range(len(offsets) - 1):
        vertex = unsigned(first + row)
        for arc in range(offsets[row], offsets[row + 1]):
            neighbour = neighbours[arc]
            is_inside = labels[neighbour] == labels[vertex]
            cut += (weights[arc] if len(weights) else 1.0) * (not is_inside)
            if is_inside & (neighbour < vertex) & (parents[neighbour] != parents[vertex]):
                _join(parents, signed(vertex), signed(neighbour))
    return cut


@kernel
def join_coupled(vertices: Vertices, partition: Partition, parents: Ints) -> None:
    """Join the vertices that share a clique and a community."""
    _, offsets, cliques, _ = vertices.cliques
    latest = np.zeros(len(partition.clique_labels), np.uint32)  # By slot: a vertex, from 1.
    for vertex in range(len(parents)):
        label = signed(partition.labels[vertex])
        for entry in range(offsets[vertex], offsets[vertex + 1]):
            slot = clique_slot(vertices, partition, signed(cliques[entry]), label)
            if latest[slot]:
                _join(parents, vertex, signed(latest[slot]) - 1)
            latest[slot] = vertex + 1


@kernel
def join_forests(parents: Ints, others: Ints) -> None:
    """Join what is joined in another forest, and make each vertex's parent its root."""
    for vertex in range(len(parents)):
        if others[vertex] != vertex:
            _join(parents, vertex, signed(others[vertex]))
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]
