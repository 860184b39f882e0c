"""How often Leiden is iterated on a small graph, and from where."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import compilable, kernel, signed
from mxdask.kernels.random import random_bits
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.partition import Vertices
from mxdask.kernels.structure.leiden.sequential import iterate

FEWEST_ITERATIONS, MOST_ITERATIONS = 2, 100
_MOST_PATIENCE = 30


@kernel
def best_of_iterations(
    rows: CSR, vertices: Vertices, start: Ints, stream: int, planned: int, worthwhile: float
) -> tuple[Ints, float]:
    """The labels and loss of the best of about ``planned`` iterations.

    With no labels to ``start`` from, the first has the most to do, and does not refine. Each later
    one goes on from the last. If that gained nothing, it goes on from the best, with half of the
    vertices set loose. Coupled slices settle slowly, as a change has to pass from one to the next,
    so they go on for as long as the loss falls by a ``worthwhile`` amount. If only one is
    planned, that is Louvain's algorithm.
    """
    best, least_loss, last_loss, give_up = start, np.inf, np.inf, 0
    for iteration in range(min(len(start), 1), MOST_ITERATIONS):
        own, shuffled = stream ^ iteration, iteration >= FEWEST_ITERATIONS
        labels, loss = iterate(rows, vertices, start, own, shuffled, iteration > 0)
        if planned == 1:
            return labels, loss
        if iteration and loss < least_loss:
            best, least_loss, give_up = labels, loss, iteration + _patience(labels)
        is_rising = len(vertices.clique_sizes) > 0 and worthwhile < last_loss - loss < np.inf
        if iteration and (iteration >= give_up or (iteration + 1 >= planned and not is_rising)):
            break
        if loss < last_loss:
            start, last_loss = labels, loss
        else:
            start, last_loss = _loosened(best, own), np.inf
    return best, least_loss


@compilable
def _patience(labels: Ints) -> int:
    """How many iterations may find nothing better. Tiny communities leave little to try."""
    sizes, largest = np.zeros(len(labels), np.uint32), 0
    for vertex in range(len(labels)):
        sizes[labels[vertex]] += 1
        largest = max(largest, signed(sizes[labels[vertex]]))
    return min(largest * largest // 4 + 1, _MOST_PATIENCE)


@compilable
def _loosened(labels: Ints, stream: int) -> Ints:
    """The partition with a random half of the vertices taken out, each to be alone."""
    founders, loose = np.zeros(len(labels), np.uint32), np.empty(len(labels), np.uint32)
    for vertex in range(len(labels)):
        loose[vertex] = vertex
        if random_bits(stream, vertex) & 1:
            if not founders[labels[vertex]]:
                founders[labels[vertex]] = vertex + 1
            loose[vertex] = founders[labels[vertex]] - 1
    return loose
