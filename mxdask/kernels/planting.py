"""Random edges with planted structure, each a function of its layer, time and slot alone.

A layer is a row of slots, and a slot holds one edge. At each step it keeps that edge, draws a new
one, or copies what the same slot of another layer held. Following it back to the last draw gives
the edge at any time, with no state kept. Slots are in the order of their edges' higher nodes, so a
range of keys is a range of slots.

Nodes come in teams of consecutive ids, with one member in each community. That finds the n-th
member of a community without a table.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.jit import inlined_kernel, kernel
from mxdask.kernels.random import random_below, random_bits


class Shape(NamedTuple):
    nodes: int
    communities: int
    slots: int
    mixing: float
    turnover: float
    directed: bool
    dawn: int  # The time, before the first snapshot, at which every slot is drawn.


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
    turn = random_below(partition, node // communities, communities)
    return (node + turn) % communities


@kernel
def communities_of(nodes: int, partition: int, communities: int) -> Ints:
    labels = np.empty(nodes, np.int32)
    for node in range(nodes):
        labels[node] = _community_of(node, partition, communities)
    return labels


@kernel
def _steady_choice(stream: int, bound: int) -> int:
    """A uniform number below ``bound`` that seldom changes as the bound grows."""
    mask = bound - 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    attempt = 0
    while random_bits(stream, attempt) & mask >= bound:
        attempt += 1
    return random_bits(stream, attempt) & mask


@kernel
def _draw(shape: Shape, stream: int, partition: int, slot: int, draw: int) -> int:
    nodes, size = shape.nodes, shape.communities
    # A node has slots in proportion to the nodes below it, so that no pair is favoured.
    place = (slot + _fraction(random_bits(draw, 0))) / shape.slots
    higher = min(int(math.sqrt(size * size + place * (nodes * nodes - size * size))), nodes - 1)
    community = _community_of(higher, partition, size)
    if _fraction(random_bits(draw, 1)) < shape.mixing:
        community = random_below(draw, 2, size)
    # The cube gives degrees a tail of exponent 2.5. Each layer has hubs of its own.
    bits = random_bits(draw, 3)
    rank = int(_fraction(bits) ** 3 * nodes / size)
    team = _steady_choice(random_bits(~stream, rank * size + community), higher // size)
    seat = community - random_below(partition, team, size)
    lower = team * size + seat + size * (seat < 0)
    return higher << 32 | lower << 1 | (shape.directed and bits < 0)


@inlined_kernel
def _last_draw(shape: Shape, layers: Layers, layer: int, time: int, slot: int) -> tuple[int, int]:
    """The layer that drew the slot's edge, and the stream that it drew from."""
    history = random_bits(layers.streams[layer], slot)
    while time > shape.dawn:
        luck = _fraction(random_bits(history, 2 * time))
        if luck >= shape.turnover:
            time -= 1
            continue
        coupling, stop = layers.first_coupling[layer], layers.first_coupling[layer + 1]
        while coupling < stop and luck >= layers.chances[coupling]:
            luck -= layers.chances[coupling]
            coupling += 1
        if coupling == stop:
            break
        layer, time = layers.sources[coupling], max(time - layers.delays[coupling], shape.dawn)
        history = random_bits(layers.streams[layer], slot)
    return layer, random_bits(history, 2 * time + 1)


@kernel
def fill_slots(shape: Shape, layers: Layers, layer: int, time: int, first: int, keys: Ints) -> None:
    """The keys of the edges in the slots from ``first`` on."""
    for i in range(len(keys)):
        drawer, draw = _last_draw(shape, layers, layer, time, first + i)
        keys[i] = _draw(shape, layers.streams[drawer], layers.partitions[drawer], first + i, draw)


@kernel
def keep_distinct(keys: Ints, start: int, stop: int, low: int, high: int) -> int:
    """Move the distinct keys in [low, high) to the front of a sorted span. Returns their end."""
    end, previous = start, -1
    for i in range(start, stop):
        key = keys[end] = keys[i]
        end += (key != previous) & (key >= low) & (key < high)
        previous = key
    return end
