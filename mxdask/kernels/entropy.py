"""Block entropy: ln of the number of graphs with the same edge counts between classes of nodes.

A class is a degree class and a feature value. Edges are grouped by their ends' degree classes
once, so each draw counts within one group at a time, in a table small enough for the cache.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.jit import kernel, unsigned
from mxdask.kernels.random import random_bits, shuffle_into

# Up to this many feature values, a pair of them indexes the table; beyond, it is hashed.
_DIRECT_VALUES = 724
# This many factors under 2⁶² stay within the range of a float.
_FACTORS_PER_LOG = 16


class GroupedLayers(NamedTuple):
    """Several layers end to end. Each ``*_offsets`` array divides the one named before it."""

    nodes: Ints  # Sorted by degree class within a layer.
    class_offsets: Ints
    layer_classes: Ints
    ends: Ints  # [edge, 2], as positions in the layer's nodes, the lower degree class first.
    group_offsets: Ints
    layer_groups: Ints
    within_class: Ints  # By group: 1 if both ends have the same degree class.


def group_layers(layers: list[tuple[Ints, Ints]], node_count: int, binning: str) -> GroupedLayers:
    """Prepare simple undirected layers, each given as its edges' two ends."""
    nodes, class_sizes, ends, group_sizes, within_class = zip(
        *(_group_layer(*layer, node_count, binning) for layer in layers), strict=True
    )

    def offsets(sizes: Ints | list[int]) -> Ints:
        return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)

    return GroupedLayers(
        np.concatenate(nodes),
        offsets(np.concatenate(class_sizes)),
        offsets([len(sizes) for sizes in class_sizes]),
        np.concatenate(ends),
        offsets(np.concatenate(group_sizes)),
        offsets([len(sizes) for sizes in group_sizes]),
        np.concatenate(within_class),
    )


def _group_layer(
    first: Ints, second: Ints, node_count: int, binning: str
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    degrees = np.bincount(first, minlength=node_count) + np.bincount(second, minlength=node_count)
    # With degrees in the classes, nodes without an edge share no class with those that have one.
    nodes = np.arange(node_count) if binning == "none" else np.flatnonzero(degrees)
    bins = degrees[nodes]
    if binning != "exact":
        bins = np.frexp(bins)[1] * (binning == "log2")
    order = np.argsort(bins, kind="stable")
    class_sizes = np.unique(bins, return_counts=True)[1]
    classes = np.repeat(np.arange(len(class_sizes)), class_sizes)
    positions = np.empty(node_count, np.int32)
    positions[nodes[order]] = np.arange(len(nodes))
    ends, group_sizes = _sort_by_group(first, second, positions, classes, len(class_sizes))
    groups = np.flatnonzero(group_sizes)
    within_class = (groups % (len(class_sizes) + 1) == 0).astype(np.int64)
    return nodes[order].astype(np.int32), class_sizes, ends, group_sizes[groups], within_class


@kernel
def _sort_by_group(
    first: Ints, second: Ints, positions: Ints, classes: Ints, class_count: int
) -> tuple[Ints, Ints]:
    sizes = np.zeros(class_count * class_count, np.int64)
    groups = np.empty(len(first), np.int32)
    for edge in range(len(first)):
        u, v = positions[first[edge]], positions[second[edge]]
        groups[edge] = classes[min(u, v)] * class_count + classes[max(u, v)]
        sizes[groups[edge]] += 1
    cursors = np.zeros(len(sizes), np.int64)
    for group in range(1, len(sizes)):
        cursors[group] = cursors[group - 1] + sizes[group - 1]
    ends = np.empty((len(first), 2), np.uint32)
    for edge in range(len(first)):
        u, v = positions[first[edge]], positions[second[edge]]
        place = cursors[groups[edge]]
        ends[place, 0], ends[place, 1] = min(u, v), max(u, v)
        cursors[groups[edge]] += 1
    return ends, sizes


@kernel
def block_entropies(layers: GroupedLayers, feature: Ints, stream: int, draws: Ints) -> Floats:
    """Entropy in nats by [layer, draw]. Draw 0 is the feature as given; the rest permute it."""
    values = feature.max() + 1
    largest_group = 0
    for group in range(len(layers.within_class)):
        size = layers.group_offsets[group + 1] - layers.group_offsets[group]
        largest_group = max(largest_group, size)
    direct = values <= _DIRECT_VALUES
    table = np.zeros(values * values if direct else 8 * largest_group + 2, np.int64)
    tally = np.zeros(values, np.int32)
    classes = np.empty((len(feature), 2), np.int32)
    permuted = feature.copy()
    entropies = np.zeros((len(layers.layer_groups) - 1, len(draws)))
    floor = 1
    for column in range(len(draws)):
        if draws[column] > 0:
            shuffle_into(feature, random_bits(stream, draws[column]), permuted)
        for layer in range(len(entropies)):
            first, last = layers.layer_classes[layer], layers.layer_classes[layer + 1]
            bounds = layers.class_offsets[first : last + 1]
            _classify(layers.nodes, bounds, permuted if draws[column] else feature, tally, classes)
            first, last = layers.layer_groups[layer], layers.layer_groups[layer + 1]
            bounds = layers.group_offsets[first : last + 1]
            within_class = layers.within_class[first:last]
            entropies[layer, column] = _entropy(
                layers.ends, bounds, within_class, classes, values, direct, table, floor
            )
            floor += bounds[-1] - bounds[0]
    return entropies


@kernel
def _classify(nodes: Ints, bounds: Ints, feature: Ints, tally: Ints, classes: Ints) -> None:
    """Write each node's feature value and the size of its class."""
    members = nodes[bounds[0] : bounds[-1]]
    for degree_class in range(len(bounds) - 1):
        start = unsigned(bounds[degree_class] - bounds[0])
        stop = unsigned(bounds[degree_class + 1] - bounds[0])
        for i in range(start, stop):
            classes[i, 0] = feature[unsigned(members[i])]
            tally[unsigned(classes[i, 0])] += 1
        for i in range(start, stop):
            classes[i, 1] = tally[unsigned(classes[i, 0])]
        for i in range(start, stop):
            tally[unsigned(classes[i, 0])] = 0


@kernel
def _entropy(
    ends: Ints,
    bounds: Ints,
    within_class: Ints,
    classes: Ints,
    values: int,
    direct: bool,
    table: Ints,
    floor: int,
) -> float:
    """Sum ln C(room, edges) over pairs of classes, as one factor (room − j)/(j + 1) an edge.

    The table holds counts on top of ``floor``, which rises with each group: what earlier groups
    left is at or below it, and reads as 0 without being cleared.
    """
    entropy, above, below, factors = 0.0, 1.0, 1.0, 0
    for group in range(len(within_class)):
        start, stop = bounds[group], bounds[group + 1]
        slots = 4 * (stop - start)
        for edge in range(unsigned(start), unsigned(stop)):
            u, v = ends[edge, 0], ends[edge, 1]
            p, q = np.int64(classes[u, 0]), np.int64(classes[v, 0])
            room = np.int64(classes[u, 1]) * classes[v, 1]
            if within_class[group]:
                room = (room - classes[u, 1]) >> 1 if p == q else room
                p, q = min(p, q), max(p, q)
            slot = p * values + q
            if not direct:
                block = slot
                slot = ((block * -0x61C8864680B583EB >> 33 & 0x7FFFFFFF) * slots >> 31) * 2
                while (
                    min(table[unsigned(slot)] - floor, abs(table[unsigned(slot + 1)] - block)) > 0
                ):
                    slot = slot + 2 if slot + 2 < 2 * slots else 0
                table[unsigned(slot + 1)] = block
            earlier = max(table[unsigned(slot)] - floor, 0)
            table[unsigned(slot)] = floor + earlier + 1
            above *= room - earlier
            below *= earlier + 1
            factors += 1
            if factors == _FACTORS_PER_LOG:
                entropy += math.log(above / below)
                above, below, factors = 1.0, 1.0, 0
        floor += stop - start
    return max(entropy + math.log(above / below), 0.0)
