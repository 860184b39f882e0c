"""The Leiden algorithm on a small graph, one vertex at a time."""

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, kernel, signed, unsigned
from mxdask.kernels.random import random_below, random_bits
from mxdask.kernels.sparse.contraction import add_rows
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.coarsening import coarse_vertices, loss, renumber
from mxdask.kernels.structure.leiden.moving import (
    Scratch,
    best_move,
    move,
    scratch_for,
    wake_coupled,
    wake_neighbours,
)
from mxdask.kernels.structure.leiden.partition import Partition, Vertices, partition_of

_MOST_SWEEPS = 4  # More gain little that the next iteration does not.
_AHEAD = 8
_UNCACHED = 1 << 16  # With more vertices, their sums no longer fit the nearer caches.


@borrowing_helper
def _fetch(rows: CSR, partition: Partition, scratch: Scratch, vertex: int, are_alone: bool) -> None:
    """What a vertex will read. While its neighbours are alone, their labels can be foreseen."""
    prefetch(partition.totals, signed(partition.labels[vertex]))
    for arc in range(rows.offsets[vertex], rows.offsets[vertex + 1]):
        neighbour = signed(rows.sources[arc])
        prefetch(partition.labels, neighbour)
        if are_alone:
            prefetch(partition.totals, neighbour)
            prefetch(partition.sizes, neighbour)
            prefetch(scratch.links, neighbour)


@borrowing_helper
def _move_in_turn(
    rows: CSR,
    vertices: Vertices,
    partition: Partition,
    within: Ints,
    order: Ints,
    stream: int,
    scratch: Scratch,
    awake: Bools,
    is_fresh: bool,
) -> None:
    """Sweep until no vertex moves. With ``within``, this is Leiden's refinement: one sweep in which
    only lone vertices move, so that every part stays connected."""
    for vertex in range(len(awake)):
        awake[vertex] = True
    for sweep in range(_MOST_SWEEPS):
        moved, wakes_all = False, is_fresh and sweep == 0  # From the start, nearly all will move.
        for turn in range(len(order)):
            vertex, own = signed(order[turn]), partition.labels[order[turn]]
            if not awake[unsigned(vertex)] or (len(within) and partition.sizes[own] > 1):
                continue
            awake[unsigned(vertex)] = wakes_all
            if sweep <= is_fresh and len(order) > _UNCACHED:
                soon = order[min(turn + _AHEAD, len(order) - 1)]
                _fetch(rows, partition, scratch, soon, wakes_all)
            label = best_move(rows, vertices, partition, within, vertex, stream, scratch)[0]
            if label != own:
                move(vertices, partition, vertex, label)
                moved = not len(within)
                if moved and not wakes_all and sweep + 1 < _MOST_SWEEPS:
                    wake_neighbours(rows, partition.labels, vertex, label, awake)
        if not moved:
            break
        wake_coupled(vertices, partition, awake)


@kernel
def iterate(
    rows: CSR, vertices: Vertices, start: Ints, stream: int, shuffled: bool, refines: bool
) -> tuple[Ints, float]:
    """One iteration from the labels ``start``, if there are any: move, refine and coarsen until
    nothing merges. Gives the communities and their ``loss``.

    Only if it ``refines`` are they sure to be connected. Else this is Louvain's algorithm, whose
    graphs shrink much sooner.

    Unless they are shuffled, vertices take their turns in the order of memory, which is by falling
    degree. Louvain's go backwards: from scratch, hubs choose better once the rest have.
    """
    count, scratch, none = len(rows.offsets) - 1, scratch_for(vertices), start[:0]
    found = np.empty(count, np.uint32)
    for vertex in range(count):
        found[vertex] = vertex
    while True:
        stream = random_bits(stream, count)
        order, awake = np.empty(count, np.uint32), np.empty(count, np.bool_)
        for turn in range(count):
            other = random_below(stream, turn, turn + 1) if shuffled else turn
            order[turn] = order[other]
            order[other] = turn if refines else count - 1 - turn
        communities = parts = none
        for _ in range(1 + refines):  # The communities, then their parts. A loop compiles once.
            communities, partition = parts, partition_of(vertices, start, parts)
            _move_in_turn(
                rows,
                vertices,
                partition,
                communities,
                order,
                stream,
                scratch,
                awake,
                not len(start),
            )
            start, parts = none, partition.labels
        part_count = renumber(parts)
        if part_count == count:
            break
        if refines:
            renumber(communities)
            start = np.empty(part_count, np.uint32)
            for vertex in range(count):
                start[parts[vertex]] = communities[vertex]
        for vertex in range(len(found)):
            found[vertex] = parts[found[vertex]]
        rows = add_rows(rows, parts, part_count, parts, part_count, none)
        vertices, count = coarse_vertices(vertices, parts, part_count), part_count
    cut = 0.0
    for arc in range(len(rows.sources)):
        cut += rows.weights[arc] if len(rows.weights) else 1.0
    return found, loss(vertices, cut)
