"""Block entropy: ln of the number of graphs with the same edge counts between classes of nodes.

A class is a degree class and a feature value. The j-th edge between two classes (from j = 0) adds
ln((room − j)/(j + 1)), where room counts their pairs of nodes. Most edges are the first between
their classes, and their terms add up node by node; so the work is to find the others. Edges are
grouped by their ends' degree classes once, and each draw searches one group at a time, in a table
small enough for the cache.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.jit import borrowing_kernel, kernel, signed, unsigned
from mxdask.kernels.random import random_bits, shuffle_into

# A table of this many entries stays in the cache.
_CACHED = 1 << 17
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class GroupedLayers(NamedTuple):
    """Several layers end to end. Each ``*_offsets`` array divides the one named before it."""

    nodes: Ints  # Sorted by degree class within a layer.
    degrees: Ints  # Of those nodes.
    class_offsets: Ints
    layer_classes: Ints
    ends: Ints  # Two positions in the layer's nodes, 32 bits each; the lower degree class is high.
    group_offsets: Ints
    layer_groups: Ints
    within_class: Ints  # By group: 1 if both ends have the same degree class.


def group_layers(layers: list[tuple[Ints, Ints]], node_count: int, binning: str) -> GroupedLayers:
    """Prepare simple undirected layers, each given as its edges' two ends."""
    nodes, degrees, class_sizes, ends, group_sizes, within_class = zip(
        *(_group_layer(*layer, node_count, binning) for layer in layers), strict=True
    )

    def offsets(sizes: Ints | list[int]) -> Ints:
        return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)

    return GroupedLayers(
        np.concatenate(nodes),
        np.concatenate(degrees).astype(np.uint32),
        offsets(np.concatenate(class_sizes)),
        offsets([len(sizes) for sizes in class_sizes]),
        np.concatenate(ends),
        offsets(np.concatenate(group_sizes)),
        offsets([len(sizes) for sizes in group_sizes]),
        np.concatenate(within_class),
    )


def _group_layer(first: Ints, second: Ints, node_count: int, binning: str) -> tuple[Ints, ...]:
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
    group_of = _group_of_edges(first, second, positions, classes, len(class_sizes))
    group_sizes = np.bincount(group_of)
    groups = np.flatnonzero(group_sizes)
    within_class = (groups % (len(class_sizes) + 1) == 0).astype(np.int64)
    # Groups of one kind and size follow each other, so that their loops are predictable.
    by_size = np.lexsort((group_sizes[groups], within_class))
    groups, within_class = groups[by_size], within_class[by_size]
    cursors, ends = np.empty_like(group_sizes), np.empty(len(first), np.uint64)
    cursors[groups] = np.cumsum(group_sizes[groups]) - group_sizes[groups]
    _place_edges(first, second, positions, group_of, cursors, ends)
    nodes = nodes[order].astype(np.uint32)
    return nodes, degrees[nodes], class_sizes, ends, group_sizes[groups], within_class


@kernel
def _group_of_edges(first: Ints, second: Ints, positions: Ints, classes: Ints, count: int) -> Ints:
    groups = np.empty(len(first), np.int32)
    for edge in range(len(first)):
        u, v = positions[first[edge]], positions[second[edge]]
        groups[edge] = classes[min(u, v)] * count + classes[max(u, v)]
    return groups


@kernel
def _place_edges(
    first: Ints, second: Ints, positions: Ints, groups: Ints, cursors: Ints, ends: Ints
) -> None:
    for edge in range(len(first)):
        u, v = signed(positions[first[edge]]), signed(positions[second[edge]])
        ends[cursors[groups[edge]]] = min(u, v) << 32 | max(u, v)
        cursors[groups[edge]] += 1


class _Scratch(NamedTuple):
    permuted: Ints
    values: Ints  # By position in the layer: the node's feature value,
    sizes: Ints  # and the size of its class.
    tally: Ints  # By value.
    logs: Floats  # Of the possible sizes.
    table: Ints  # Holds numbers on top of a rising floor, so that it need not be cleared.
    blocks: Ints  # By edge of a group.
    links: Ints  # By edge of a group: 1 + the last edge before it in the same slot, or 0.
    repeats: Ints  # The group's edges that may need a correction,
    earlier: Ints  # and by edge, its j.


def block_entropies(layers: GroupedLayers, feature: Ints, stream: int, draws: Ints) -> Floats:
    """Entropy in nats by [layer, draw]. Draw 0 is the feature as given; the rest permute it."""
    feature, largest = feature.astype(np.uint32), int(np.diff(layers.group_offsets).max(initial=0))
    counts = np.bincount(feature)
    scratch = _Scratch(
        permuted=np.empty_like(feature),
        values=np.empty_like(feature),
        sizes=np.empty_like(feature),
        tally=np.zeros(len(counts), np.uint32),
        logs=np.log(np.maximum(np.arange(counts.max() + 1), 1)),
        table=np.zeros(max(_CACHED, 1 << _table_bits(largest)), np.uint32),
        blocks=np.empty(largest, np.uint64),
        links=np.empty(largest + 1, np.uint32),
        repeats=np.empty(largest + 1, np.uint32),
        earlier=np.empty(largest + 1, np.uint32),
    )
    return _block_entropies(layers, feature, stream, draws, scratch)


@kernel
def _table_bits(edges: int) -> int:
    bits = 4
    while 1 << bits < max(min(16 * edges, _CACHED), 8 * edges):
        bits += 1
    return bits


@kernel
def _block_entropies(
    layers: GroupedLayers, feature: Ints, stream: int, draws: Ints, scratch: _Scratch
) -> Floats:
    entropies = np.zeros((len(layers.layer_groups) - 1, len(draws)))
    floor = 0
    for column in range(len(draws)):
        if draws[column] > 0:
            shuffle_into(feature, random_bits(stream, draws[column]), scratch.permuted)
        drawn = scratch.permuted if draws[column] else feature
        for layer in range(len(entropies)):
            groups = layers.layer_groups[layer], layers.layer_groups[layer + 1]
            edges = layers.group_offsets[groups[1]] - layers.group_offsets[groups[0]]
            if floor + edges >= 1 << 32:
                floor = 0
                for slot in range(len(scratch.table)):
                    scratch.table[slot] = 0
            entropy = _first_terms(layers, layer, drawn, scratch)
            entropy += _corrections(layers, groups[0], groups[1], floor, scratch)
            entropies[layer, column] = max(entropy, 0.0)
            floor += edges
    return entropies


@kernel
def _first_terms(layers: GroupedLayers, layer: int, feature: Ints, scratch: _Scratch) -> float:
    """Classify the nodes, and sum ln(size × size) of the two classes over the edges."""
    values, sizes, tally, logs = scratch.values, scratch.sizes, scratch.tally, scratch.logs
    bounds = layers.class_offsets[layers.layer_classes[layer] : layers.layer_classes[layer + 1] + 1]
    nodes, degrees = layers.nodes[bounds[0] :], layers.degrees[bounds[0] :]
    total = 0.0
    for degree_class in range(len(bounds) - 1):
        start = unsigned(bounds[degree_class] - bounds[0])
        stop = unsigned(bounds[degree_class + 1] - bounds[0])
        for i in range(start, stop):
            value = feature[nodes[i]]
            values[i] = value
            tally[value] += 1
        part = 0.0
        for i in range(start, stop):
            size = tally[values[i]]
            sizes[i] = size
            part += degrees[i] * logs[size]
        total += part
        if stop - start < len(tally) // 8:
            for i in range(start, stop):
                tally[values[i]] = 0
        else:
            for value in range(len(tally)):
                tally[value] = 0
    return total


@kernel
def _unpack(ends: int) -> tuple[int, int]:
    return ends >> unsigned(32), ends & unsigned(0xFFFFFFFF)


@borrowing_kernel
def _number_blocks(ends: Ints, values: Ints, count: int, within: bool, blocks: Ints) -> None:
    """A number for each edge's two feature values; unordered, if its degree classes are one."""
    for edge in range(len(ends)):
        u, v = _unpack(ends[edge])
        p, q = unsigned(values[u]), unsigned(values[v])
        blocks[edge] = min(p, q) * count + max(p, q) if within else p * count + q


@borrowing_kernel
def _nonzero(numbers: Ints, places: Ints) -> int:
    found = unsigned(0)
    for place in range(len(numbers)):
        places[found] = place
        found += unsigned(numbers[place] != 0)
    return found


@borrowing_kernel
def _count_earlier(size: int, count: int, floor: int, scratch: _Scratch) -> None:
    """For each edge of a group, how many before it are in the same block."""
    table, blocks, links, earlier = scratch.table, scratch.blocks, scratch.links, scratch.earlier
    if count * count <= len(table):
        for edge in range(size):
            j = max(signed(table[blocks[edge]]) - floor, 0)
            table[blocks[edge]], earlier[edge] = floor + j + 1, j
        return
    shift, one = unsigned(64 - _table_bits(size)), unsigned(1)
    for edge in range(size):
        slot = blocks[edge] * unsigned(_GOLDEN_RATIO) >> shift
        links[edge], earlier[edge] = max(signed(table[slot]) - floor, 0), 0
        table[slot] = floor + edge + 1
    for edge in scratch.repeats[: _nonzero(links[:size], scratch.repeats)]:
        link = unsigned(links[edge])
        while link and blocks[link - one] != blocks[edge]:  # Another block, in the same slot.
            link = unsigned(links[link - one])
        earlier[edge] = earlier[link - one] + 1 if link else 0


@borrowing_kernel
def _corrections(
    layers: GroupedLayers, first: int, last: int, floor: int, scratch: _Scratch
) -> float:
    """What the first terms miss: edges that are not first, and edges inside a class."""
    values, sizes, earlier, repeats = (
        scratch.values,
        scratch.sizes,
        scratch.earlier,
        scratch.repeats,
    )
    count, total, above, below = len(scratch.tally), 0.0, 1.0, 1.0
    for group in range(first, last):
        ends = layers.ends[layers.group_offsets[group] : layers.group_offsets[group + 1]]
        within = layers.within_class[group] != 0
        if len(ends) == 1 and not within:
            continue
        _number_blocks(ends, values, unsigned(count), within, scratch.blocks)
        _count_earlier(len(ends), count, floor, scratch)
        floor += len(ends)
        marks = scratch.links if within else earlier
        if within:
            for edge in range(len(ends)):
                u, v = _unpack(ends[edge])
                marks[edge] = earlier[edge] | (values[u] == values[v])
        for edge in repeats[: _nonzero(marks[: len(ends)], repeats)]:
            u, v = _unpack(ends[edge])
            room = assumed = float(sizes[u]) * float(sizes[v])
            if within and values[u] == values[v]:
                room = (assumed - sizes[u]) / 2
            above *= room - earlier[edge]
            below *= assumed * (earlier[edge] + 1.0)
            if below > 1e270:  # One logarithm serves many factors.
                total += math.log(above / below)
                above = below = 1.0
    return total + math.log(above / below)
