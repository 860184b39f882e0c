"""Finding the edges that share a block, among those between two degree classes.

There are three ways. Few edges are sorted, all lanes at once. Many edges in few blocks are counted
in a table, which is then read through. Among many blocks, those that need a correction are listed
on the way; among very many, a bit for each sifts the edges first.
"""

import math
from typing import NamedTuple

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.intrinsics import popcount, prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, signed, unsigned
from mxdask.kernels.compiler.simd import Vector, Width, as_vectors, lane_bits, transpose, widened
from mxdask.kernels.structure.ensembles.binomials import (
    block_correction,
    corrections,
    edge_factors,
)
from mxdask.kernels.structure.ensembles.bitonic_sort import sort_lanes
from mxdask.kernels.structure.ensembles.degree_groups import GroupedLayers
from mxdask.kernels.structure.ensembles.scratch import (
    AHEAD,
    LOW,
    MOST_BLOCKS,
    TILE,
    Scratch,
    fewest_to_tabulate,
    lane_step,
    own_slots,
    shift_for,
    stretch_for,
)

_FULL = 1e270  # A product of factors then has its logarithm taken.
_SIFTED = 16  # Blocks for each edge, past which a table of bytes is too large for its use.
_CARRY = 128  # What a full byte hands on to the wide table.
_FEWEST_TABULATED = 64  # Edges, even if they have few blocks.


class Group(NamedTuple):
    """The edges between two degree classes. The lower one's slots are the rows of its table."""

    within: bool  # Whether the two are one degree class. A block's row is then the lower slot.
    rows: int
    columns: int
    shift: int
    row_tally: Ints
    column_tally: Ints
    absent: tuple[int, int]  # The row and column of the nodes that no draw moves, or -1.


@borrowing_helper
def group_at(layers: GroupedLayers, first: int, group: int, width: int, scratch: Scratch) -> Group:
    """``first`` is the layer's first degree class."""
    lower, higher = layers.group_classes[group, 0], layers.group_classes[group, 1]
    return Group(
        lower == higher,
        scratch.slot_counts[lower],
        scratch.slot_counts[higher],
        shift_for(scratch.slot_counts[higher]),
        scratch.tally[own_slots(scratch, first, lower, width)],
        scratch.tally[own_slots(scratch, first, higher, width)],
        (scratch.absent_slots[lower], scratch.absent_slots[higher]),
    )


@borrowing_helper
def add_corrections(
    group: Group, ends: Ints, lanes: Width, scratch: Scratch, totals: Floats
) -> None:
    """Add each block's correction, for the lanes that have a total."""
    blocks, width = group.rows << group.shift, len(lanes)
    if min(group.absent) >= 0:
        ends = scratch.moving[: _set_aside(group, ends, width, scratch, totals)]
    is_dense = group.rows * group.columns <= len(ends) << group.within
    fewest = _FEWEST_TABULATED if is_dense else fewest_to_tabulate(blocks)
    if blocks > MOST_BLOCKS or len(ends) < fewest:
        if len(ends) + group.within > 1:
            _add_by_sorting(group, ends, lanes, scratch, totals)
        return
    stretch = stretch_for(blocks)
    for start in range(0, len(ends), stretch):
        count = min(stretch, len(ends) - start)
        step = list_blocks(group, ends[start : start + count], lanes, scratch)
        for lane in range(len(totals)):
            own = scratch.by_lane[lane * step : lane * step + count]
            if not is_dense:
                totals[lane] += _count_sparsely(own, group, signed(lane), width, scratch)
                continue
            first = lane * blocks * (len(ends) > stretch)
            low, high = scratch.small_tables[first:], scratch.tables[first:]
            for edge in range(count):
                _count(own[edge], low, high)
            if start + count == len(ends):
                _fill_sizes(group, signed(lane), width, scratch.sizes)
                totals[lane] += _empty_table(low, high, group, scratch)


@borrowing_helper
def _set_aside(group: Group, ends: Ints, width: int, scratch: Scratch, totals: Floats) -> int:
    """Correct the block that is the same in every draw. Lists the other edges, and counts them."""
    (row, column), moving, count = group.absent, scratch.moving, unsigned(0)
    for edge in range(len(ends)):
        u, v = moving[count, 0], moving[count, 1] = ends[edge, 0], ends[edge, 1]
        p, q = scratch.slots[u * unsigned(width)], scratch.slots[v * unsigned(width)]
        count += unsigned((p != row) | (q != column))
    n, m = group.row_tally[row * width] & LOW, group.column_tally[column * width] & LOW
    correction = block_correction(float(n), float(m), group.within, float(len(ends) - count))
    for lane in range(len(totals)):
        totals[lane] += correction
    return signed(count)


@borrowing_helper
def _fill_blocks(group: Group, ends: Ints, count: int, lanes: Width, scratch: Scratch) -> None:
    """For the first ``count`` edges. Those after them are coming next."""
    slots, blocks = as_vectors(scratch.slots, lanes), as_vectors(scratch.blocks, lanes)
    shift = group.shift
    for edge in range(count):
        ahead = unsigned(min(edge + AHEAD, len(ends) - 1))
        prefetch(scratch.slots, signed(ends[ahead, 0]) * len(lanes))
        prefetch(scratch.slots, signed(ends[ahead, 1]) * len(lanes))
        p, q = widened(slots[ends[edge, 0]], blocks), widened(slots[ends[edge, 1]], blocks)
        blocks[edge] = (min(p, q) << shift) + max(p, q) if group.within else (p << shift) + q


@borrowing_helper
def list_blocks(group: Group, ends: Ints, lanes: Width, scratch: Scratch) -> int:
    """Put some edges' blocks in ``by_lane``. Returns the step from one lane to the next."""
    blocks, by_lane = as_vectors(scratch.blocks, lanes), as_vectors(scratch.by_lane, lanes)
    width, step = len(lanes), lane_step(len(ends), len(lanes))
    for first in range(0, len(ends), width):
        _fill_blocks(group, ends[first:], min(width, len(ends) - first), lanes, scratch)
        transpose(blocks, (0, 1), by_lane, (first // width, step))
    return step * width


@borrowing_helper
def _count(block: int, low: Ints, high: Ints) -> int:
    """Add an edge to a block, and return its byte from before. Bytes keep a table in the cache."""
    before = low[block]
    low[block] = before + 1
    if before == 2 * _CARRY - 1:
        low[block], high[block] = _CARRY, high[block] + _CARRY
    return unsigned(before)


@borrowing_helper
def _empty_table(low: Ints, high: Ints, group: Group, scratch: Scratch) -> float:
    """The corrections of all the table's blocks, given the classes' sizes. It is left at 0."""
    sizes, total, count = scratch.sizes, 0.0, 0
    for row in range(group.rows):
        size, first, start = (
            sizes[group.columns + row],
            (row + 1) * group.within,
            row << group.shift,
        )
        if group.within:
            inside = _take_count(unsigned(start + row), low, high)
            total += block_correction(size, size, group.within, float(inside))
        own, others, bits = low[start + first : start + group.columns], sizes[first:], 0
        rooms, edges = scratch.rooms[count:], scratch.edges[count:]
        for i in range(len(own)):
            rooms[i], edges[i], bits = size * others[i], own[i], bits | own[i]
        for i in range(len(own) if bits >= _CARRY else 0):
            edges[i] = _take_count(unsigned(start + first + i), low, high)
        for i in range(len(own)):
            own[i] = 0
        count += len(own)
        if count > TILE or row == group.rows - 1:
            total += corrections(scratch.rooms[:count], scratch.edges[:count])
            count = 0
    return total


@borrowing_helper
def _count_sparsely(blocks: Ints, group: Group, lane: int, width: int, scratch: Scratch) -> float:
    """The corrections of one lane's blocks, most of which have one edge or none."""
    low, high, listed = scratch.small_tables, scratch.tables, scratch.listed
    size, count = group.rows << group.shift, unsigned(0)
    sifted = unsigned(size > _SIFTED * len(blocks))  # The edge that each block then lacks.
    if sifted:
        repeated = _sift(blocks, group, scratch.seen)
        blocks = blocks[:repeated]
    for edge in range(len(blocks)):  # A block is listed at its second edge.
        prefetch(low, signed(blocks[unsigned(min(edge + 2 * AHEAD, len(blocks) - 1))]))
        block = listed[count] = blocks[edge]
        count += unsigned(_count(block, low, high) + sifted == 1)
    total, sizes = 0.0, scratch.sizes
    _fill_sizes(group, lane, width, sizes)
    for row in range(group.rows * group.within):
        edges = _take_count(unsigned((row << group.shift) + row), low, high)
        total += block_correction(sizes[row], sizes[row], group.within, float(edges))
    shift, last_column = unsigned(group.shift), unsigned((1 << group.shift) - 1)
    for start in range(0, signed(count), TILE):
        tile = listed[start : min(start + TILE, signed(count))]
        for i in range(len(tile)):
            block = unsigned(tile[i])
            row_size = sizes[unsigned(group.columns) + (block >> shift)]
            scratch.rooms[i] = row_size * sizes[block & last_column]
            scratch.edges[i] = _take_count(block, low, high) + sifted
        total += corrections(scratch.rooms[: len(tile)], scratch.edges[: len(tile)])
    for place in range(0 if sifted else size):
        low[place] = 0
    return total


@borrowing_helper
def _take_count(block: int, low: Ints, high: Ints) -> int:
    edges, low[block] = unsigned(low[block]), 0
    if edges >= _CARRY:
        edges, high[block] = edges + high[block], 0
    return edges


@borrowing_helper
def _sift(blocks: Ints, group: Group, seen: Ints) -> int:
    """Drop the first edge of each block between two classes. Returns how many edges are left."""
    one, six, last_bit = unsigned(1), unsigned(6), unsigned(63)
    for row in range(group.rows * group.within):
        block = unsigned((row << group.shift) + row)
        seen[block >> six] |= one << (block & last_bit)
    count = unsigned(0)
    for edge in range(len(blocks)):
        block = unsigned(blocks[edge])
        word = seen[block >> six]
        seen[block >> six], blocks[count] = word | one << (block & last_bit), block
        count += word >> (block & last_bit) & one
    for place in range((group.rows << group.shift >> 6) + 1):
        seen[place] = 0
    return signed(count)


@borrowing_helper
def _fill_sizes(group: Group, lane: int, width: int, sizes: Floats) -> None:
    """Those of the columns' classes, and then the rows'."""
    for column in range(group.columns):
        sizes[column] = group.column_tally[unsigned(column * width + lane)] & LOW
    for row in range(group.rows):
        sizes[unsigned(group.columns + row)] = group.row_tally[unsigned(row * width + lane)] & LOW


@borrowing_helper
def _factors(block: int, before: float, group: Group, lane: int, width: int) -> tuple[float, float]:
    row, column = block >> group.shift, block & (1 << group.shift) - 1
    n = group.row_tally[unsigned(row * width + lane)] & LOW
    m = group.column_tally[unsigned(column * width + lane)] & LOW
    return edge_factors(float(n), float(m), group.within & (row == column), before)


@borrowing_helper
def _add_by_sorting(
    group: Group, ends: Ints, lanes: Width, scratch: Scratch, totals: Floats
) -> None:
    """Some of the corrections are left as factors, for ``take_logarithm``."""
    blocks, width = as_vectors(scratch.blocks, lanes), len(lanes)
    _fill_blocks(group, ends, len(ends), lanes, scratch)
    sort_lanes(blocks, len(ends))
    state = blocks[0] + 1, blocks[0] * 0
    for start in range(0, len(ends), TILE):
        tile = scratch.blocks[start * width : min(start + TILE, len(ends)) * width]
        count, state = _list_corrections(tile, group, (1 << len(totals)) - 1, state, lanes, scratch)
        for place in scratch.listed[:count]:
            lane, before = place % unsigned(width), float(scratch.repeats[place])
            factor, divisor = _factors(signed(tile[place]), before, group, signed(lane), width)
            scratch.above[lane] *= factor
            scratch.below[lane] *= divisor
            if scratch.below[lane] > _FULL:
                take_logarithm(scratch, signed(lane), totals)


@borrowing_helper
def _list_corrections(
    tile: Ints,
    group: Group,
    used: int,
    state: tuple[Vector, Vector],
    lanes: Width,
    scratch: Scratch,
) -> tuple[int, tuple[Vector, Vector]]:
    """List the sorted edges that need a correction, in the lanes whose bits are ``used``.

    Returns their number, and the state for the next tile: the last row, and its repeats.
    """
    blocks, repeats = as_vectors(tile, lanes), as_vectors(scratch.repeats, lanes)
    (previous, before), listed, count = state, scratch.listed, 0
    for edge in range(len(tile) // len(lanes)):
        block = blocks[edge]
        previous, before = block, (before + 1) * (block == previous)
        repeats[edge], lane_mask = before, lane_bits(before)
        if group.within:
            lane_mask |= lane_bits(block >> group.shift == block & (1 << group.shift) - 1)
        lane_mask &= used
        filled, count = count, count + popcount(lane_mask)
        while True:  # Four at a time, needed or not: a loop that ends sooner is mispredicted.
            for spare in range(4):
                listed[unsigned(filled + spare)] = edge * len(lanes) + popcount(
                    ~lane_mask & lane_mask - 1
                )
                lane_mask &= lane_mask - 1
            filled += 4
            if not lane_mask:
                break
    return count, (previous, before)


@borrowing_helper
def take_logarithm(scratch: Scratch, lane: int, totals: Floats) -> None:
    totals[lane] += math.log(scratch.above[lane] / scratch.below[lane])
    scratch.above[lane] = scratch.below[lane] = 1
