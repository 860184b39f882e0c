"""Overlaps of redrawn layers: rewired by igraph, or relabelled by NumPy."""

import random
from functools import partial

import numpy as np

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads, two_processes
from benchmarks.baselines.edges import Edges
from mxdask.arrays import Ints


def _redrawn_overlap(null: str, first: Ints, second: Ints, nodes: int, seeds: Ints) -> list[int]:
    import igraph

    ends, overlaps = np.column_stack(np.divmod(first, nodes)), []
    graph = igraph.Graph(nodes, ends) if null == "degree" else None
    for seed in seeds.tolist():
        if graph is None:
            a, b = np.random.default_rng(seed).permutation(nodes)[ends.T]
        else:
            random.seed(seed)
            rewired = graph.copy()
            rewired.rewire(n=10 * len(ends))
            a, b = np.array(rewired.get_edgelist()).T
        pairs = np.sort(np.append(np.minimum(a, b) * nodes + np.maximum(a, b), second))
        overlaps.append(np.count_nonzero(pairs[1:] == pairs[:-1]))
    return overlaps


def null_overlaps(edges: Edges, null: str, draws: int) -> Run:
    """The edges that the second of two undirected layers shares with redrawings of the first."""
    draw = partial(
        _redrawn_overlap, null, *edges.loopless.by_cell(edges.loopless.pair), len(edges.nodes)
    )
    spread = two_processes().map if null == "degree" else on_two_threads
    list(spread(draw, [np.arange(0)] * 2))  # Starting up is not timed.
    halves = np.array_split(np.arange(draws), 2)
    return lambda: {"overlaps": np.concatenate(list(spread(draw, halves)))}
