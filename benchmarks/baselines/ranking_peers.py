"""PageRank and its chains by igraph and NetworKit.

Neither knows chains, so each gets its layers already reweighted and untimed, which favours it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.baselines import Run
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.ranking import TOL, chains_of
from mxdask.arrays import Floats, Ints

# Readies one solve, from rows of source and target, their weights, and any biased jumps.
Prepare = Callable[[Ints, Floats, Floats | None], Callable[[], Any]]


def _along_chains(edges: Edges, kind: str | None, prepare: Prepare) -> Run:
    ends = edges.by_cell(np.column_stack([edges.source, edges.target]))
    weights, solves = edges.by_cell(edges.weight), []
    for (_, link), cell in np.ndenumerate(chains_of(edges, kind)):
        weight, jumps = weights[cell], None
        if link:
            before = np.array(solves[-1]())
            source_bias, target_bias = len(before) * before[ends[cell].T]
            # A source's own factor changes none of its steps, and keeps an edge undirected.
            weight = weight * target_bias * (1 if edges.directed else source_bias)
            jumps = before if kind == "combined" else None
        solves.append(prepare(ends[cell], weight, jumps))
    return lambda: {"score": [solve() for solve in solves]}


def with_igraph(edges: Edges, damping: float, kind: str | None) -> Run:
    import igraph

    def prepare(ends: Ints, weight: Floats, jumps: Floats | None) -> Callable[[], Floats]:
        graph = igraph.Graph(len(edges.nodes), ends, edges.directed)
        if not edges.directed:  # igraph walks an undirected self-loop both ways.
            weight = np.where(ends[:, 0] == ends[:, 1], weight / 2, weight)
        options = {
            "damping": damping,
            "weights": None if (weight == 1).all() else weight.tolist(),
            "reset": None if jumps is None else jumps.tolist(),
        }
        return lambda: np.array(graph.personalized_pagerank(**options))

    return _along_chains(edges, kind, prepare)


def with_networkit(edges: Edges, damping: float, kind: str | None) -> Run:
    import networkit

    sinks = networkit.centrality.SinkHandling.DistributeSinks
    change = TOL * (1 - damping) / damping

    def prepare(ends: Ints, weight: Floats, jumps: Floats | None) -> Callable[[], Floats]:
        assert jumps is None, "NetworKit has no biased jumps."
        graph = networkit.Graph(len(edges.nodes), bool((weight != 1).any()), edges.directed)
        graph.addEdges((weight, tuple(end.astype(np.uint64) for end in ends.T)))

        def solve() -> Floats:
            solver = networkit.centrality.PageRank(graph, damping, change, False, sinks)
            solver.norm = networkit.centrality.Norm.L1_NORM
            scores = np.array(solver.run().scores())
            # Undirected, it drops the share of isolated nodes.
            return scores if edges.directed else scores / scores.sum()

        return solve

    return _along_chains(edges, kind, prepare)
