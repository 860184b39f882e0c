"""Random edges with planted structure, each a function of its layer, time and slot alone.

A layer is a sequence of slots, and a slot holds one edge. At each step it keeps that edge, draws a
new one, or copies what the same slot of another layer held. Following it back to the last draw
gives the edge at any time, with no state kept. Slots are in the order of their edges' higher nodes,
so a range of keys is a range of slots.

Nodes come in teams of consecutive ids, with one member in each community. That finds the n-th
member of a community without a table.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import kernel, unsigned
from mxdask.kernels.random import random_below, random_bits

_BATCH = 512


class Shape(NamedTuple):
    nodes: int
    communities: int
    slots: int
    mixing: float
    turnover: float
    directed: bool
    origin: int  # The time, before the first snapshot, at which every slot is drawn.


class Layers(NamedTuple):
    """Layer l copies by the couplings from ``first_coupling[l]`` to the next layer's first."""

    streams: Ints
    partitions: Ints  # The stream of each layer's communities.
    first_coupling: Ints
    sources: Ints
    delays: Ints
    chances: Floats  # That a slot copies at a given step.


@kernel
def _fraction(bits: int) -> float:
    return (bits & 0xFFFFFFFFFFFFF) / 2.0**52


@kernel
def _community_of(node: int, partition: int, communities: int) -> int:
    team = int(node / communities)  # Exact below 2³¹, and faster than a division of integers.
    turned = node - team * communities + random_below(partition, team, communities)
    return turned - communities * (turned >= communities)


@kernel
def communities_of(nodes: int, partition: int, communities: int) -> Ints:
    labels = np.empty(nodes, np.int32)
    for node in range(nodes):
        labels[node] = _community_of(node, partition, communities)
    return labels


@kernel
def _trace(
    shape: Shape, layers: Layers, layer: int, time: int, first: int, drawers: Ints, draws: Ints
) -> None:
    """For each slot, the layer that drew its edge, and the stream that it drew from."""
    streams, _, first_coupling, sources, delays, chances = layers
    for i in range(len(draws)):
        drawer, then = layer, time
        history = random_bits(streams[drawer], first + i)
        while then > shape.origin:
            luck = _fraction(random_bits(history, 2 * then))
            if luck >= shape.turnover:
                then -= 1
                continue
            coupling, stop = first_coupling[drawer], first_coupling[drawer + 1]
            while coupling < stop and luck >= chances[coupling]:
                luck -= chances[coupling]
                coupling += 1
            if coupling == stop:
                break
            drawer, then = sources[coupling], max(then - delays[coupling], shape.origin)
            history = random_bits(streams[drawer], first + i)
        drawers[i], draws[i] = drawer, random_bits(history, 2 * then + 1)


@kernel
def _consistent_hash(stream: int, bound: int) -> int:
    """A uniform number below ``bound`` that seldom changes as the bound grows."""
    mask = bound - 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    attempt = 0
    while random_bits(stream, attempt) & mask >= bound:
        attempt += 1
    return random_bits(stream, attempt) & mask


@kernel
def _fill_layer(
    shape: Shape, layers: Layers, layer: int, time: int, first: int, keys: Ints
) -> None:
    """The keys of the edges in the slots from ``first`` on.

    The steps are separate loops over a batch, so that a mispredicted branch wastes little work.
    """
    nodes, size, streams, partitions = shape.nodes, shape.communities, layers[0], layers[1]
    scratch = np.empty((4, _BATCH), np.int64)
    drawers, communities, teams, hubs = scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(keys), _BATCH):
        own = keys[start : start + _BATCH]
        _trace(shape, layers, layer, time, first + start, drawers, own)
        for i in range(len(own)):
            draw = own[i]
            # A node has slots in proportion to the nodes below it, so that no pair is favoured.
            place = (first + start + i + _fraction(random_bits(draw, 0))) / shape.slots
            higher = min(int(math.sqrt(size**2 + place * (nodes**2 - size**2))), nodes - 1)
            home = _community_of(higher, partitions[unsigned(drawers[i])], size)
            mixed = _fraction(random_bits(draw, 1)) < shape.mixing
            communities[i] = home + mixed * (random_below(draw, 2, size) - home)
            # The cube gives degrees a tail of exponent 2.5. Each layer has hubs of its own.
            bits = random_bits(draw, 3)
            rank = int(_fraction(bits) ** 3 * nodes / size)
            hubs[i] = random_bits(~streams[unsigned(drawers[i])], rank * size + communities[i])
            own[i], teams[i] = higher << 32 | (shape.directed & (bits < 0)), int(higher / size)
        for i in range(len(own)):
            teams[i] = _consistent_hash(hubs[i], teams[i])
        for i in range(len(own)):
            seat = communities[i] - random_below(partitions[unsigned(drawers[i])], teams[i], size)
            own[i] |= (teams[i] * size + seat + size * (seat < 0)) << 1


@kernel
def fill_slots(
    shape: Shape, layers: Layers, layer_of: Ints, time_of: Ints, first: int, keys: Ints
) -> None:
    for cell in range(len(keys)):
        _fill_layer(shape, layers, layer_of[cell], time_of[cell], first, keys[cell])


@kernel
def keep_distinct(keys: Ints, offsets: Ints, low: int, high: int) -> None:
    """Pack each sorted span's distinct keys in [low, high) at the front, and move its offset."""
    start = end = 0
    for span in range(1, len(offsets)):
        previous = -1
        for i in range(start, offsets[span]):
            key = keys[end] = keys[i]
            end += (key != previous) & (key >= low) & (key < high)
            previous = key
        start, offsets[span] = offsets[span], end
