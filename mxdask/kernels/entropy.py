"""Block entropy: ln of the number of graphs with the same edge counts between classes of nodes.

A class is a degree class and a feature value, and a block is two classes. The j-th edge of a block
(from j = 0) multiplies that number by (room − j)/(j + 1), where room counts the block's pairs of
nodes. So the work is to find j, among the edges whose ends have the same two degree classes. Each
lane of a vector holds another draw, and one instruction serves up to 32 of them.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.degree_groups import GroupedLayers
from mxdask.kernels.jit import borrowing_kernel, kernel, signed, unsigned
from mxdask.kernels.lanes import (
    VECTOR_BYTES,
    LaneRows,
    Lanes,
    Width,
    aligned_zeros,
    as_floats,
    in_lanes,
    repeated,
    split_exponent,
    transpose,
)
from mxdask.kernels.random import GOLDEN, random_below, random_bits

MOST_LANES = VECTOR_BYTES // 2
_MOST_SCRATCH = 1 << 28  # Bytes. Larger layers get fewer lanes.
_CACHED = 1 << 17  # A table of this many entries stays in the cache.
_FEW_EDGES = 192  # Up to here, comparing all pairs of edges in every lane beats a table a lane.
_FACTORS = 16  # This many rooms can be multiplied without overflow.

Product: TypeAlias = tuple[Lanes, Lanes]  # A factor, and a power of 2.


class _Scratch(NamedTuple):
    values: Ints  # [node, lane]: the node's feature value,
    sizes: Ints  # and the size of its class.
    tally: Ints  # [value, lane]
    blocks: Ints  # [edge, lane], for a few edges: a number for the two values,
    earlier: Ints  # and j.
    by_lane: Ints  # [lane, node or edge], for the steps that take a lane at a time.
    links: Ints  # By node or edge, for the same.
    found: Ints
    table: Ints  # Holds numbers on top of a rising floor, so that it need not be cleared.
    floor: Ints


def block_entropies(layers: GroupedLayers, features: Ints, streams: Ints, draws: Ints) -> Floats:
    """Entropy in nats by [time, layer, feature, draw], for ``features[time, feature, node]``.

    ``layers`` holds each time's in turn. Draw 0 is a feature as given; the others permute it.
    """
    scratch, width = _scratch_for(layers, features)
    times, feature_count = streams.shape
    layer_count = (len(layers.layer_groups) - 1) // times
    shape = times, feature_count, -(-len(draws) // width), layer_count, width
    factors, powers = np.empty(shape), np.empty(shape, np.int64)
    features = features.astype(scratch.values.dtype)
    _score(layers, features, streams.copy(), draws.copy(), (0,) * width, scratch, factors, powers)
    entropies: Floats = np.maximum(np.log(factors) + powers * math.log(2), 0)
    by_draw = entropies.transpose(0, 3, 1, 2, 4).reshape(times, layer_count, feature_count, -1)
    return by_draw[..., : len(draws)]


def _scratch_for(layers: GroupedLayers, features: Ints) -> tuple[_Scratch, int]:
    """Room in the narrowest type that holds every number, and how many lanes it has."""
    nodes, values = features.shape[2], int(features.max()) + 1
    largest = int(np.diff(layers.group_offsets).max(initial=0))
    largest_class = int(np.diff(layers.class_offsets).max(initial=0))
    kind = np.min_scalar_type(max(values**2 - 1, largest_class, largest, 1 << 8))
    longest = max(nodes, largest) + 2 * MOST_LANES
    per_lane = kind.itemsize * (2 * nodes + values + longest)
    fitting = (w for w in (VECTOR_BYTES // kind.itemsize, 4) if w * per_lane <= _MOST_SCRATCH)
    width = next(fitting, 1)
    scratch = _Scratch(
        values=aligned_zeros((nodes + width) * width, kind),
        sizes=aligned_zeros(nodes * width, kind),
        tally=aligned_zeros(values * width, kind),
        blocks=aligned_zeros(_FEW_EDGES * width, kind),
        earlier=aligned_zeros(_FEW_EDGES * width, kind),
        by_lane=aligned_zeros(longest * width, kind),
        links=np.empty(longest, np.uint32),
        found=np.zeros(longest, kind),
        table=np.zeros(max(_CACHED, 1 << _table_bits(largest)), np.uint32),
        floor=np.zeros(1, np.int64),
    )
    return scratch, width


@kernel
def _table_bits(edges: int) -> int:
    bits = 4
    while 1 << bits < max(min(64 * edges, _CACHED), 4 * edges):
        bits += 1
    return bits


@kernel
def _row_step(count: int, width: int) -> int:
    """The rows that one lane takes in ``by_lane``. An odd number spreads them over the cache."""
    return (count + width - 1) // width | 1


@borrowing_kernel
def _score(
    layers: GroupedLayers,
    features: Ints,
    streams: Ints,
    draws: Ints,
    lanes: Width,
    scratch: _Scratch,
    factors: Floats,
    powers: Ints,
) -> None:
    """Each number of graphs, as a factor times a power of 2, by [time, feature, batch, layer]."""
    times, feature_count, batches, layer_count, width = factors.shape
    for time, feature, batch in np.ndindex((times, feature_count, batches)):
        own = draws[batch * width : (batch + 1) * width]
        _permute(features[time, feature], streams[time, feature], own, lanes, scratch)
        for layer in range(layer_count):
            factor, power = _count_graphs(layers, time * layer_count + layer, lanes, scratch)
            in_lanes(factors[time, feature, batch], lanes)[layer] = factor
            in_lanes(powers[time, feature, batch], lanes)[layer] = power


@borrowing_kernel
def _permute(feature: Ints, stream: int, draws: Ints, lanes: Width, scratch: _Scratch) -> None:
    """Give each lane a uniform permutation of the feature: the inside-out Fisher–Yates shuffle."""
    width, others = len(lanes), scratch.links
    step = _row_step(len(feature), width)
    for lane in range(width):
        shuffled = scratch.by_lane[lane * step * width :]
        if lane >= len(draws) or draws[lane] == 0:
            for i in range(len(feature)):
                shuffled[i] = feature[i]
            continue
        own = random_bits(stream, draws[lane])
        for i in range(len(feature)):
            others[i] = random_below(own, i, i + 1)
        for i in range(len(feature)):
            other = others[i]
            shuffled[i] = shuffled[other]
            shuffled[other] = feature[i]
    by_lane, values = in_lanes(scratch.by_lane, lanes), in_lanes(scratch.values, lanes)
    for first in range(0, len(feature), width):
        transpose(by_lane, (first // width, step), values, (first, 1))


@borrowing_kernel
def _count_graphs(layers: GroupedLayers, layer: int, lanes: Width, scratch: _Scratch) -> Product:
    for own in range(layers.layer_classes[layer], layers.layer_classes[layer + 1]):
        nodes = layers.nodes[layers.class_offsets[own] : layers.class_offsets[own + 1]]
        _size_classes(nodes, lanes, scratch)
    product = repeated(1.0, lanes), repeated(0, lanes)
    for group in range(layers.layer_groups[layer], layers.layer_groups[layer + 1]):
        ends = layers.ends[layers.group_offsets[group] : layers.group_offsets[group + 1]]
        product = _times_group(product, ends, layers.within_class[group], lanes, scratch)
    return product


@borrowing_kernel
def _size_classes(nodes: Ints, lanes: Width, scratch: _Scratch) -> None:
    """For the nodes of one degree class: how many of them share each one's value."""
    values, sizes, tally, width = scratch.values, scratch.sizes, scratch.tally, unsigned(len(lanes))
    for node in nodes:
        for lane in range(width):
            tally[values[node * width + lane] * width + lane] += 1
    for node in nodes:
        for lane in range(width):
            sizes[node * width + lane] = tally[values[node * width + lane] * width + lane]
    if len(nodes) * len(lanes) ** 2 > len(tally):
        for i in range(len(tally)):
            tally[i] = 0
    else:
        for node in nodes:
            for lane in range(width):
                tally[values[node * width + lane] * width + lane] = 0


@borrowing_kernel
def _times_group(
    product: Product, ends: Ints, within: bool, lanes: Width, scratch: _Scratch
) -> Product:
    blocks, earlier = in_lanes(scratch.blocks, lanes), in_lanes(scratch.earlier, lanes)
    by_lane, width = in_lanes(scratch.by_lane, lanes), len(lanes)
    few, step = len(ends) <= _FEW_EDGES, _row_step(len(ends), width)
    at_once = _FEW_EDGES if few else width
    for first in range(0, len(ends), at_once):
        _number_blocks(ends[first : first + at_once], within, lanes, scratch)
        if not few:
            transpose(blocks, (0, 1), by_lane, (first // width, step))
    if few:
        _compare_edges(blocks, len(ends), earlier)
    else:
        for lane in range(width):
            start = lane * step * width
            _look_up_edges(scratch.by_lane[start : start + len(ends)], width, scratch)
    for first in range(0, len(ends), at_once):
        if not few:
            transpose(by_lane, (first // width, step), earlier, (0, 1))
        product = _times_edges(product, ends[first : first + at_once], within, lanes, scratch)
    return product


@borrowing_kernel
def _number_blocks(ends: Ints, within: bool, lanes: Width, scratch: _Scratch) -> None:
    """A number for each edge's two feature values; unordered, if its degree classes are one."""
    values, blocks = in_lanes(scratch.values, lanes), in_lanes(scratch.blocks, lanes)
    count = len(scratch.tally) // len(lanes)
    for edge in range(len(ends)):
        p, q = values[ends[edge, 0]], values[ends[edge, 1]]
        blocks[edge] = min(p, q) * count + max(p, q) if within else p * count + q


@borrowing_kernel
def _compare_edges(blocks: LaneRows, count: int, earlier: LaneRows) -> None:
    """Find j by comparing each edge with those before it, four edges at a time."""
    for edge in range(0, count, 4):
        a, b, c, d = blocks[edge], blocks[edge + 1], blocks[edge + 2], blocks[edge + 3]
        like_a, like_b = a * 0, b == a
        like_c, like_d = (c == a) + (c == b), (d == a) + (d == b) + (d == c)
        for other in range(edge):
            block = blocks[other]
            like_a += a == block
            like_b += b == block
            like_c += c == block
            like_d += d == block
        earlier[edge], earlier[edge + 1] = like_a, like_b
        earlier[edge + 2], earlier[edge + 3] = like_c, like_d


@borrowing_kernel
def _look_up_edges(blocks: Ints, width: int, scratch: _Scratch) -> None:
    """Replace one lane's blocks by j, with a table: of counts if all blocks fit, else of edges."""
    table, links, found = scratch.table, scratch.links, scratch.found
    if scratch.floor[0] + len(blocks) >= 1 << 32:
        scratch.floor[0] = 0
        for slot in range(len(table)):
            table[slot] = 0
    floor = scratch.floor[0]
    scratch.floor[0] += len(blocks)
    if (len(scratch.tally) // width) ** 2 <= len(table):
        for edge in range(len(blocks)):
            block = blocks[edge]
            seen = max(signed(table[block]), floor)
            table[block], blocks[edge] = seen + 1, seen - floor
        return
    shift = unsigned(64 - _table_bits(len(blocks)))
    for edge in range(len(blocks)):
        slot = unsigned(blocks[edge]) * unsigned(GOLDEN) >> shift
        link = signed(table[slot])
        table[slot], links[edge] = floor + edge + 1, link
        while link > floor:  # The edges before it in this slot, from the last.
            other = unsigned(link - floor - 1)
            if blocks[other] == blocks[edge]:
                found[edge] = found[other] + 1
                break
            link = signed(links[other])
    for edge in range(len(blocks)):
        blocks[edge], found[edge] = found[edge], 0


@borrowing_kernel
def _times_edges(
    product: Product, ends: Ints, within: bool, lanes: Width, scratch: _Scratch
) -> Product:
    values, sizes = in_lanes(scratch.values, lanes), in_lanes(scratch.sizes, lanes)
    earlier, (above, powers) = in_lanes(scratch.earlier, lanes), product
    for first in range(0, len(ends), _FACTORS):
        below = repeated(1.0, lanes)
        for edge in range(first, min(first + _FACTORS, len(ends))):
            u, v = ends[unsigned(edge), 0], ends[unsigned(edge), 1]
            size, partners, j = as_floats(sizes[u]), as_floats(sizes[v]), as_floats(earlier[edge])
            if within:  # Inside one class, a pair is unordered and its nodes differ.
                partners = partners - as_floats(values[u] == values[v]) * (size + 1) * 0.5
            above *= size * partners - j
            below *= j + 1
        above, power = split_exponent(above / below)
        powers += power
    return above, powers
