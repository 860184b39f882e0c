"""Passes over a large graph's blocks of rows, which one task or many workers may hold."""

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.random import stream_for
from mxdask.kernels.sparse.contraction import NO_LABELS
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden import components, synchronous
from mxdask.kernels.structure.leiden.moving import wake_coupled
from mxdask.kernels.structure.leiden.partition import Partition, Vertices, partition_of
from mxdask.kernels.structure.leiden.synchronous import SUBROUNDS, Proposals
from mxdask.measures.structure.leiden.multislice import Graph

_MOST_SWEEPS = 40
_CROWD = 0.3  # Once this share of the vertices moves, marking their neighbours spares no work.


def move_vertices(
    graph: Graph, start: Ints, within: Ints, stream: int, earlier: float, settled: float
) -> tuple[Ints, float]:
    """The labels once the vertices have settled, and the fall in their loss.

    With no labels to ``start`` from, vertices start alone. With ``within``, they only join others
    of their own community there. ``earlier`` is what the moves before these have gained. Sweeps
    end when one adds less than the share ``settled`` to all that has been gained.
    """
    edges, vertices, _ = graph
    partition, awake = partition_of(vertices, start, within), np.ones(len(edges), bool)
    fixed = edges.share(vertices), edges.share(within)
    gained, is_crowded = 0.0, not len(start)
    for sweep in range(_MOST_SWEEPS):
        before, movers, own_stream = gained, 0, stream_for(stream, sweep)
        for subround in range(SUBROUNDS):
            turns = synchronous.take_turns(awake, own_stream, subround)
            by_block = np.split(turns, np.searchsorted(turns, edges.cuts[1:-1].astype(turns.dtype)))
            sent = partition._replace(sizes=NO_LABELS)
            arguments = *fixed, sent, stream, not is_crowded
            answers = edges.map_blocks("move-nodes", _propose, *arguments, own=by_block)
            if not is_crowded:
                woken = np.bitwise_or.reduce([bits for _, bits in answers])
                awake |= np.unpackbits(woken, count=len(awake)).view(bool)
            for proposals, _ in answers:
                gained = synchronous.apply(vertices, partition, proposals, awake, gained)
                movers += len(proposals.movers)
        if gained - before <= settled * (earlier + gained):
            break
        wake_coupled(vertices, partition, awake)
        awake |= is_crowded
        is_crowded = movers > _CROWD * len(awake)
    return partition.labels, gained


def _propose(
    block: CSR,
    turns: Ints,
    vertices: Vertices,
    within: Ints,
    partition: Partition,
    stream: int,
    wakes: bool,
) -> tuple[Proposals, Ints]:
    woken = np.zeros(len(partition.labels) * wakes, bool)
    proposals = synchronous.propose(block, vertices, partition, within, turns, stream, woken)
    return proposals, np.packbits(woken)


def connected_components(graph: Graph, labels: Ints) -> tuple[Ints, float]:
    """Labels for the communities' connected components, and the weight of the arcs between them."""
    parents, cut = graph.edges.reduce_blocks("split-communities", _forest, _joined, labels)
    if len(graph.vertices.clique_sizes):
        partition = partition_of(graph.vertices, labels, NO_LABELS)
        components.join_coupled(graph.vertices, partition, parents)
    components.join_forests(parents, parents)
    return parents, cut


def _forest(block: CSR, labels: Ints) -> tuple[Ints, float]:
    parents = np.arange(len(labels), dtype=np.uint32)
    return parents, components.join_neighbours(block, labels, parents)


def _joined(forests: list[tuple[Ints, float]]) -> tuple[Ints, float]:
    parents = forests[0][0].copy()
    for others, _ in forests[1:]:
        components.join_forests(parents, others)
    return parents, sum(cut for _, cut in forests)
