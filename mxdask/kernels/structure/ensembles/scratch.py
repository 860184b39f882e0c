"""The working memory of an ensemble. Each lane of a vector holds another draw.

A class is a degree class and a feature value. It is known by its *slot*: its number among the
classes of its degree class. A block is two classes, written ``row slot << shift | column slot``.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, compilable
from mxdask.kernels.compiler.simd import VECTOR_BYTES, aligned_zeros
from mxdask.kernels.structure.ensembles.bitonic_sort import room_to_sort
from mxdask.kernels.structure.ensembles.degree_groups import GroupedLayers

MOST_LANES = VECTOR_BYTES // 2
TILE = 128  # Edges that are handled at a time, in the first-level cache.
AHEAD = 32  # How far prefetches look.
LOW = (1 << 32) - 1
MOST_BLOCKS = 1 << 24  # In a table.
_MOST_SCRATCH = 1 << 28  # Bytes. Larger layers get fewer lanes.


class Scratch(NamedTuple):
    slot_offsets: Ints  # By degree class: room for a slot for each value, or node if fewer.
    slot_counts: Ints  # By degree class: the slots in use.
    absent_slots: Ints  # By degree class: that of the nodes that no draw moves, if many; or -1.
    logs: Floats  # Of the possible sizes of a class.
    observed: Ints  # What is to be shuffled.
    absent: Ints  # The places in it of the nodes that the feature lacks.
    swaps: Ints  # For one shuffle.
    values: Ints  # The shuffled values, before they become ``slots``.
    slots: Ints  # [position, lane]: the slot of the node's class.
    slot_of: Ints  # [value, lane]
    tally: Ints  # [slot, lane]: the class's sum of degrees << 32 | its size.
    moving: Ints  # The ends of those edges of a group whose block depends on the draw.
    blocks: Ints  # [edge, lane]
    by_lane: Ints  # The same as [lane, edge].
    small_tables: Ints  # [lane, block]: edges, in a byte. Left at 0.
    tables: Ints  # The edges that those bytes have no room for. Left at 0.
    seen: Ints  # A bit for each block. Left at 0.
    sizes: Floats  # Of the classes of one table.
    rooms: Floats  # Of some blocks with several edges,
    edges: Ints  # and how many.
    repeats: Ints  # [edge of a tile, lane]: how many edges of its block came before.
    listed: Ints  # The edges that need a correction.
    above: Floats  # By lane: factors whose logarithm is not taken yet.
    below: Floats


def scratch_for(layers: GroupedLayers, features: Ints, uniform: bool) -> Scratch:
    """Room in the narrowest type that holds every number, for as many lanes as are affordable."""
    values, class_sizes = int(features.max()) + 1, np.diff(layers.class_offsets)
    largest_class, largest_group, largest_layer = (
        int(np.diff(offsets).max(initial=0))
        for offsets in (
            layers.class_offsets,
            layers.group_offsets,
            layers.class_offsets[layers.layer_classes],
        )
    )
    shuffled, placed = (features.shape[1],) * 2 if uniform else (largest_class, largest_layer)
    slot_offsets = np.append(0, np.cumsum(np.minimum(class_sizes, values)))
    slots = int(np.diff(slot_offsets[layers.layer_classes]).max())
    side = min(values, largest_class)
    blocks = side << shift_for(side)
    sortable = (
        largest_group if blocks > MOST_BLOCKS else min(largest_group, fewest_to_tabulate(blocks))
    )
    kind = np.min_scalar_type(max(blocks - 1, values, sortable, 1 << 8))
    narrow = np.min_scalar_type(max(values, 1 << 8))  # For what is read at random.
    blocks, rows = min(blocks, MOST_BLOCKS), room_to_sort(max(sortable, TILE))
    stretch, table = min(largest_group, stretch_for(blocks)), min(blocks, largest_group // 2)
    per_lane = narrow.itemsize * (shuffled + placed + values) + kind.itemsize * (rows + stretch)
    per_lane += 8 * slots + 5 * table
    fitting = (w for w in (VECTOR_BYTES // kind.itemsize, 8, 4) if w * per_lane <= _MOST_SCRATCH)
    width = next(fitting, 1)
    return Scratch(
        slot_offsets,
        slot_counts=np.diff(slot_offsets),
        absent_slots=np.full(len(class_sizes), -1),
        logs=np.log(np.maximum(np.arange(largest_class + 1), 1)),
        observed=np.empty(largest_class, np.int32),
        absent=np.empty(largest_class + 1, np.uint32),
        swaps=np.empty(shuffled + 1, np.uint32),
        values=aligned_zeros((shuffled + 2 * width) * width, narrow),
        slots=aligned_zeros((placed + 2 * width) * width, narrow),
        slot_of=aligned_zeros(values * width, narrow),
        tally=aligned_zeros(slots * width, np.int64),
        moving=np.empty((largest_group + 1, 2), np.uint32),
        blocks=aligned_zeros(rows * width, kind),
        by_lane=aligned_zeros((stretch + 2 * width) * width, kind),
        small_tables=np.zeros(max(table * width, blocks), np.uint8),
        tables=np.zeros(max(table * width, blocks), np.uint32),
        seen=np.zeros(blocks // 64 + 1, np.uint64),
        sizes=np.empty(2 * side),
        rooms=np.empty(side + TILE + 1),
        edges=np.empty(side + TILE + 1, np.uint32),
        repeats=aligned_zeros(TILE * width, kind),
        listed=np.empty(max(TILE * width, stretch) + 4, np.uint32),
        above=np.ones(width),
        below=np.ones(width),
    )


@compilable
def fewest_to_tabulate(blocks: int) -> int:
    """Fewer edges are sorted, which is then quicker than clearing a bit for each block."""
    return max(blocks >> 10, 1 << 8)


@compilable
def stretch_for(blocks: int) -> int:
    """How many edges a table takes at a time: enough to repay bringing it into the cache."""
    return max(2 * min(blocks, MOST_BLOCKS), 1 << 12)


@compilable
def shift_for(columns: int) -> int:
    shift = 0
    while 1 << shift < columns:
        shift += 1
    return shift


@borrowing_helper
def lane_step(count: int, width: int) -> int:
    """The vectors between two lanes of this many numbers. An odd step spreads them in the cache."""
    return (count + width - 1) // width | 1


@compilable
def own_slots(scratch: Scratch, first_class: int, degree_class: int, width: int) -> slice:
    """A degree class's part of ``tally``."""
    start = scratch.slot_offsets[degree_class] - scratch.slot_offsets[first_class]
    return slice(start * width, (start + scratch.slot_counts[degree_class]) * width)
