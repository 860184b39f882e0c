"""Moves in synchronous sub-rounds (Hamann and others 2018), for a large graph.

Blocks of rows propose moves against one and the same partition, so the proposals do not depend on
how the rows are cut into blocks. They are then applied in the order of the vertices.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.random import random_bits
from mxdask.kernels.sparse.csr import CSR
from mxdask.kernels.structure.leiden.moving import (
    ALONE,
    best_move,
    move,
    scratch_for,
    wake_neighbours,
)
from mxdask.kernels.structure.leiden.partition import (
    Partition,
    Vertices,
    expected_at_home,
    expected_weight,
)

SUBROUNDS = 4
_AHEAD = 6


class Proposals(NamedTuple):
    movers: Ints
    labels: Ints
    links: Floats  # How much more weight joins the mover to that community than to its own.


@kernel
def take_turns(awake: Bools, stream: int, subround: int) -> Ints:
    """The waking vertices whose hash falls in this sub-round. They go to sleep."""
    turns, count = np.empty(len(awake) + 1, np.uint32), 0
    for vertex in range(len(awake)):
        if awake[vertex]:
            has_turn = random_bits(stream, vertex) & (SUBROUNDS - 1) == subround
            turns[unsigned(count)], awake[vertex] = vertex, not has_turn
            count += int(has_turn)
    return turns[:count]


@kernel
def propose(
    rows: CSR,
    vertices: Vertices,
    partition: Partition,
    within: Ints,
    turns: Ints,
    stream: int,
    woken: Bools,
) -> Proposals:
    """The best moves of some of the block's vertices. Marks their neighbours, if there is room."""
    scratch, count = scratch_for(vertices), 0
    movers, labels = np.empty(len(turns), np.uint32), np.empty(len(turns), np.int64)
    links = np.empty(len(turns), np.float64)
    for turn in range(len(turns)):
        soon = signed(rows.offsets[turns[min(turn + _AHEAD, len(turns) - 1)] - rows.first])
        prefetch(rows.sources, soon)
        prefetch(rows.sources, soon + 16)
        vertex = signed(turns[turn])
        label, link = best_move(rows, vertices, partition, within, vertex, stream, scratch)
        if label != partition.labels[unsigned(vertex)]:
            movers[count], labels[count], links[count] = vertex, label, link
            count += 1
            if len(woken):
                wake_neighbours(rows, partition.labels, vertex, label, woken)
    return Proposals(movers[:count], labels[:count], links[:count])


@kernel
def apply(
    vertices: Vertices, partition: Partition, proposals: Proposals, awake: Bools, gained: float
) -> float:
    """Make the moves that still pay, as communities fill and empty, and add to what was gained."""
    movers, labels, links = proposals
    for place in range(len(movers)):
        prefetch(partition.totals, labels[min(place + _AHEAD, len(movers) - 1)])
        prefetch(partition.sizes, labels[min(place + _AHEAD, len(movers) - 1)])
        vertex, label = signed(movers[place]), signed(labels[place])
        gain = links[place] + expected_at_home(vertices, partition, vertex)
        if label != ALONE:
            gain -= expected_weight(vertices, partition, vertex, label)
        if gain > 0 and (label == ALONE or partition.sizes[unsigned(label)]):
            move(vertices, partition, vertex, label)
            gained += 2 * gain
        else:
            awake[unsigned(vertex)] = True
    return gained
