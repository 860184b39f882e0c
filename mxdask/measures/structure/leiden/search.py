"""The search for a partition of high modularity, by a route that only the graph's size decides."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.random import stream_for
from mxdask.kernels.sparse.contraction import NO_LABELS
from mxdask.kernels.structure.leiden.coarsening import coarse_vertices, loss, renumber
from mxdask.kernels.structure.leiden.iterations import (
    FEWEST_ITERATIONS,
    MOST_ITERATIONS,
    best_of_iterations,
)
from mxdask.measures.structure.leiden.multislice import Graph
from mxdask.measures.structure.leiden.passes import connected_components, move_vertices
from mxdask.network.operator import contracted, gathered

# These shape the partition, so they are not settings.
SMALL_ARCS = 1 << 22  # A graph with more moves its vertices in synchronous sub-rounds.
_ITERATED_ARCS = 1 << 17  # A small graph gets about as many iterations as pass over so many arcs.
_MOST_CYCLES = 3
_SETTLED, _ROUGHLY_SETTLED = 5e-4, 5e-2
_WORTH_REPEATING = 1e-3  # In modularity.


class Found(NamedTuple):
    labels: Ints  # By vertex.
    loss: float  # 2μ (1 − Q).


def search(graph: Graph, stream: int, rough: bool) -> Found:
    """A ``rough`` search ends early, and may leave a small graph's community in pieces."""
    if _is_small(graph):
        return _iterated(graph, NO_LABELS, stream, rough)
    best, settled = Found(NO_LABELS, np.inf), _ROUGHLY_SETTLED if rough else _SETTLED
    for cycle in range(1 if rough else _MOST_CYCLES):
        labels, last_gain = _cycle(graph, best.labels, stream_for(stream, "cycle", cycle), settled)
        labels, cut = connected_components(graph, labels)
        found = Found(labels, loss(coarse_vertices(graph.vertices, labels, renumber(labels)), cut))
        # Where single vertices still had much to gain, the communities are not clear-cut.
        gain = best.loss - found.loss if cycle else last_gain
        best = found if found.loss < best.loss else best
        if gain < _WORTH_REPEATING * graph.total:
            break
    return best


def planned_iterations(arcs: int) -> int:
    return min(max(_ITERATED_ARCS // max(arcs, 1), FEWEST_ITERATIONS), MOST_ITERATIONS)


def _is_small(graph: Graph) -> bool:
    return bool(graph.edges.order.offsets[-1] <= SMALL_ARCS)


def _iterated(graph: Graph, start: Ints, stream: int, rough: bool = False) -> Found:
    rows, vertices = gathered(graph.edges), graph.vertices
    planned = 1 if rough else planned_iterations(len(rows.sources) + len(vertices.cliques.sources))
    worthwhile = _WORTH_REPEATING * graph.total
    return Found(*best_of_iterations(rows, vertices, start, stream, planned, worthwhile))


def _cycle(
    graph: Graph, start: Ints, stream: int, settled: float, earlier: float = 0.0
) -> tuple[Ints, float]:
    """Better labels than ``start`` for a large graph, and what the last moves gained.

    Leiden's refinement makes parts of a few vertices, between which nearly all edges remain. So
    here the vertices move until they settle, inside the communities ``start`` if there are any,
    which leaves a far smaller graph. Once that is partitioned, they move again.
    """
    settle = partial(move_vertices, graph, settled=settled)
    parts, gained = settle(NO_LABELS, start, stream_for(stream, "down"), earlier)
    count, gained = renumber(parts), earlier + gained
    if count == len(parts):
        return parts, 0.0
    coarse = Graph(
        contracted(graph.edges, parts, count),
        coarse_vertices(graph.vertices, parts, count),
        graph.total,
    )
    if len(start):
        fine, start = start, np.empty(count, np.uint32)
        start[parts] = fine
    own = stream_for(stream, "coarse")
    if _is_small(coarse):
        labels = _iterated(coarse, start, own).labels
    else:
        labels, _ = _cycle(coarse, start, own, settled, gained)
    del coarse  # Frees its blocks.
    return settle(labels[parts], NO_LABELS, stream_for(stream, "up"), gained)
