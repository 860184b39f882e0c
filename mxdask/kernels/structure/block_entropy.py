"""Block entropy: ln of the number of graphs with the same edge counts between classes of nodes.

A class is a degree class and a feature value, and a block is two classes. The j-th edge of a block
(from j = 0) adds ln((room − j)/(j + 1)), where room counts the block's pairs of nodes. Most edges
are the first of their block, and their terms add up class by class. The others are found by
sorting the edges whose ends have the same two degree classes. Each lane of a vector holds another
draw, so one instruction serves up to 32 draws.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.intrinsics import popcount, prefetch
from mxdask.kernels.compiler.jit import borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.simd import (
    VECTOR_BYTES,
    Vector,
    Width,
    aligned_zeros,
    as_vectors,
    lane_bits,
    transpose,
    widened,
)
from mxdask.kernels.random import random_below, random_bits
from mxdask.kernels.structure.bitonic_sort import room_to_sort, sort_lanes
from mxdask.kernels.structure.degree_groups import GroupedLayers

MOST_LANES = VECTOR_BYTES // 2
_MOST_SCRATCH = 1 << 28  # Bytes. Larger layers get fewer lanes.
_TILE, _AHEAD = 128, 32
_LOW = (1 << 32) - 1


class _Scratch(NamedTuple):
    """A slot stands for one class. A degree class has one for each value or node, if fewer."""

    slot_offsets: Ints  # By degree class.
    logs: Floats  # Of the possible sizes of a class.
    swaps: Ints  # By node, for one shuffle.
    values: Ints  # [node, lane]
    slots: Ints  # [position, lane]: the node's slot among those of its degree class.
    slot_of: Ints  # [value, lane]
    tally: Ints  # [slot, lane]: the class's sum of degrees << 32 | its size.
    blocks: Ints  # [edge of a group, lane]: two slots, each in half of the bits.
    repeats: Ints  # [edge of a tile, lane]: j.
    listed: Ints  # The places in that tile that need a correction.
    above: Floats  # By lane: factors whose logarithm is not taken yet.
    below: Floats


def block_entropies(layers: GroupedLayers, features: Ints, streams: Ints, draws: Ints) -> Floats:
    """Entropy in nats by [time, layer, feature, draw], for ``features[time, feature, node]``.

    ``layers`` holds each time's in turn. Draw 0 is a feature as given; the others permute it.
    """
    scratch = _scratch_for(layers, features)
    (times, feature_count), width = streams.shape, len(scratch.above)
    layer_count = (len(layers.layer_groups) - 1) // times
    entropies = np.zeros((times, layer_count, feature_count, -(-len(draws) // width), width))
    features = features.astype(scratch.values.dtype)
    _score(layers, features, streams.copy(), draws.copy(), (0,) * width, scratch, entropies)
    return np.maximum(
        entropies.reshape(times, layer_count, feature_count, -1)[..., : len(draws)], 0
    )


def _scratch_for(layers: GroupedLayers, features: Ints) -> _Scratch:
    """Room in the narrowest type that holds every number, for as many lanes as are affordable."""
    nodes, values = features.shape[2], int(features.max()) + 1
    class_sizes = np.diff(layers.class_offsets)
    largest_class, largest_group = (
        int(sizes.max(initial=0)) for sizes in (class_sizes, np.diff(layers.group_offsets))
    )
    slot_offsets = np.append(0, np.cumsum(np.minimum(class_sizes, values)))
    slots = int(np.diff(slot_offsets[layers.layer_classes]).max())
    highest = max(min(values, largest_class) ** 2 - 1, values, largest_group, 1 << 8)
    kind, blocks = np.min_scalar_type(highest), room_to_sort(largest_group)
    narrow = np.min_scalar_type(max(values, 1 << 8))  # For what is read at random.
    per_lane = narrow.itemsize * (2 * nodes + values) + kind.itemsize * blocks + 8 * slots
    fitting = (w for w in (VECTOR_BYTES // kind.itemsize, 4) if w * per_lane <= _MOST_SCRATCH)
    width = next(fitting, 1)
    return _Scratch(
        slot_offsets,
        logs=np.log(np.maximum(np.arange(largest_class + 1), 1)),
        swaps=np.empty(nodes, np.uint32),
        values=aligned_zeros((nodes + width) * width, narrow),
        slots=aligned_zeros((nodes + 2 * width) * width, narrow),
        slot_of=aligned_zeros(values * width, narrow),
        tally=aligned_zeros(slots * width, np.int64),
        blocks=aligned_zeros(blocks * width, kind),
        repeats=aligned_zeros(_TILE * width, kind),
        listed=np.empty(_TILE * width + 4, np.uint32),
        above=np.ones(width),
        below=np.ones(width),
    )


@borrowing_kernel
def _score(
    layers: GroupedLayers,
    features: Ints,
    streams: Ints,
    draws: Ints,
    lanes: Width,
    scratch: _Scratch,
    entropies: Floats,
) -> None:
    times, layer_count, feature_count, batches, width = entropies.shape
    for time, feature, batch in np.ndindex((times, feature_count, batches)):
        own = draws[batch * width : (batch + 1) * width]
        _permute(features[time, feature], signed(streams[time, feature]), own, lanes, scratch)
        for place in range(layer_count):
            layer, totals = time * layer_count + place, entropies[time, place, feature, batch]
            first = layers.layer_classes[layer]
            for degree_class in range(first, layers.layer_classes[layer + 1]):
                _add_first_terms(layers, first, degree_class, lanes, scratch, totals)
            for group in range(layers.layer_groups[layer], layers.layer_groups[layer + 1]):
                _add_corrections(layers, first, group, lanes, scratch, totals)
            for lane in range(width):
                _take_logarithm(scratch, lane, totals)


@borrowing_kernel
def _permute(feature: Ints, stream: int, draws: Ints, lanes: Width, scratch: _Scratch) -> None:
    """Give each lane a uniform permutation of the feature: the inside-out Fisher–Yates shuffle."""
    width, swaps, room = len(lanes), scratch.swaps, scratch.slots
    step = (len(feature) + width - 1) // width | 1  # An odd step spreads the lanes over the cache.
    for lane in range(width):
        shuffled = room[lane * step * width :]
        if lane >= len(draws) or draws[lane] == 0:
            for i in range(len(feature)):
                shuffled[i] = feature[i]
            continue
        own = random_bits(stream, draws[lane])
        for i in range(len(feature)):
            swaps[i] = random_below(own, i, i + 1)
        for i in range(len(feature)):
            other = swaps[i]
            shuffled[i] = shuffled[other]
            shuffled[other] = feature[i]
    by_lane, values = as_vectors(room, lanes), as_vectors(scratch.values, lanes)
    for first in range(0, len(feature), width):
        transpose(by_lane, (first // width, step), values, (first, 1))


@borrowing_kernel
def _own_slots(scratch: _Scratch, first_class: int, degree_class: int, width: int) -> slice:
    offsets, base = scratch.slot_offsets, scratch.slot_offsets[first_class]
    start, stop = offsets[degree_class] - base, offsets[degree_class + 1] - base
    return slice(start * width, stop * width)


@borrowing_kernel
def _add_first_terms(
    layers: GroupedLayers,
    first_class: int,
    degree_class: int,
    lanes: Width,
    scratch: _Scratch,
    totals: Floats,
) -> None:
    """Put a degree class's nodes in their slots, and add ln(size) for each end of an edge."""
    start, stop = layers.class_offsets[degree_class], layers.class_offsets[degree_class + 1]
    nodes, degrees, width = layers.nodes[start:stop], layers.degrees[start:], unsigned(len(lanes))
    slots = scratch.slots[(start - layers.class_offsets[first_class]) * len(lanes) :]
    values, placed, slot_of = (
        as_vectors(scratch.values, lanes),
        as_vectors(slots, lanes),
        scratch.slot_of,
    )
    tally = scratch.tally[_own_slots(scratch, first_class, degree_class, len(lanes))]
    for i in range(len(nodes)):
        prefetch(
            scratch.values, signed(nodes[unsigned(min(i + _AHEAD, len(nodes) - 1))]) * len(lanes)
        )
        placed[i] = values[nodes[i]]
    if len(tally) < len(slot_of):  # The last node with a value lends it its slot.
        for i in range(unsigned(len(nodes))):
            for lane in range(width):
                slot_of[slots[i * width + lane] * width + lane] = i
        for i in range(unsigned(len(nodes))):
            for lane in range(width):
                slots[i * width + lane] = slot_of[slots[i * width + lane] * width + lane]
    for i in range(len(tally)):
        tally[i] = 0
    for i in range(unsigned(len(nodes))):
        one = signed(degrees[i]) << 32 | 1
        for lane in range(width):
            tally[slots[i * width + lane] * width + lane] += one
    for slot in range(unsigned(len(tally)) // width):
        for lane in range(width):
            counts = tally[slot * width + lane]
            totals[lane] += (counts >> 32) * scratch.logs[unsigned(counts & _LOW)]


@borrowing_kernel
def _add_corrections(
    layers: GroupedLayers,
    first_class: int,
    group: int,
    lanes: Width,
    scratch: _Scratch,
    totals: Floats,
) -> None:
    """What the first terms miss in a group: edges that are not first, and edges inside a class."""
    ends = layers.ends[layers.group_offsets[group] : layers.group_offsets[group + 1]]
    lower, higher = layers.group_classes[group, 0], layers.group_classes[group, 1]
    if len(ends) == 1 and lower != higher:
        return
    slots, blocks = as_vectors(scratch.slots, lanes), as_vectors(scratch.blocks, lanes)
    width, half = len(lanes), 4 * scratch.blocks.itemsize
    coming = layers.ends[layers.group_offsets[group] :]
    for edge in range(len(ends)):
        ahead = unsigned(min(edge + _AHEAD, len(coming) - 1))
        prefetch(scratch.slots, signed(coming[ahead, 0]) * width)
        prefetch(scratch.slots, signed(coming[ahead, 1]) * width)
        p, q = widened(slots[ends[edge, 0]], blocks), widened(slots[ends[edge, 1]], blocks)
        blocks[edge] = (min(p, q) << half) + max(p, q) if lower == higher else (p << half) + q
    sort_lanes(blocks, len(ends))
    firsts = scratch.tally[_own_slots(scratch, first_class, lower, width)]
    seconds = scratch.tally[_own_slots(scratch, first_class, higher, width)]
    state = blocks[0] + 1, blocks[0] * 0
    for start in range(0, len(ends), _TILE):
        tile = scratch.blocks[start * width : min(start + _TILE, len(ends)) * width]
        count, state = _list_corrections(tile, lower == higher, state, lanes, scratch)
        for place in scratch.listed[:count]:
            lane, j = place % unsigned(width), scratch.repeats[place]
            p_slot, q_slot = tile[place] >> unsigned(half), tile[place] & unsigned((1 << half) - 1)
            size = float(firsts[p_slot * unsigned(width) + lane] & _LOW)
            assumed = size * (seconds[q_slot * unsigned(width) + lane] & _LOW)
            room = (assumed - size) / 2 if (lower == higher) & (p_slot == q_slot) else assumed
            scratch.above[lane] *= room - j
            scratch.below[lane] *= assumed * (j + 1.0)
            if scratch.below[lane] > 1e270:  # One logarithm serves many factors.
                _take_logarithm(scratch, signed(lane), totals)


@borrowing_kernel
def _list_corrections(
    tile: Ints, within: bool, state: tuple[Vector, Vector], lanes: Width, scratch: _Scratch
) -> tuple[int, tuple[Vector, Vector]]:
    """Find j for sorted blocks, and list those that need a correction. Returns their number.

    The state, given and returned, is the vector before and its j.
    """
    blocks, repeats, listed = (
        as_vectors(tile, lanes),
        as_vectors(scratch.repeats, lanes),
        scratch.listed,
    )
    (previous, j), half, count = state, 4 * tile.itemsize, 0
    for edge in range(len(tile) // len(lanes)):
        block = blocks[edge]
        previous, j = block, (j + 1) * (block == previous)
        repeats[edge], lane_mask = j, lane_bits(j)
        if within:
            lane_mask |= lane_bits(block >> half == block & (1 << half) - 1)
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
    return count, (previous, j)


@borrowing_kernel
def _take_logarithm(scratch: _Scratch, lane: int, totals: Floats) -> None:
    totals[lane] += math.log(scratch.above[lane] / scratch.below[lane])
    scratch.above[lane] = scratch.below[lane] = 1
