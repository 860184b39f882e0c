"""Nodes grouped by degree class, and edges by the degree classes of their ends."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.kernels.jit import kernel, keys_at, signed, unsigned
from mxdask.kernels.keys import arc_ends

BINNINGS = "exact", "log2", "none"
_LOG2, _NONE = 1, 2


class GroupedLayers(NamedTuple):
    """Several layers end to end. Each of the other arrays divides the one named before it."""

    nodes: Ints
    class_offsets: Ints
    layer_classes: Ints
    ends: Ints  # [edge, 2], with the lower degree class first.
    group_offsets: Ints
    layer_groups: Ints
    within_class: Bools  # By group: whether both ends have the same degree class.


def group_layers(addresses: Ints, sizes: Ints, positions: Ints, binning: str) -> GroupedLayers:
    """Read runs without self-loops as simple undirected graphs on ``positions[node id]``."""
    # With degrees in the classes, nodes without an edge share no class with those that have one.
    nodes = np.minimum(2 * sizes if binning != "none" else len(positions), len(positions))
    node_room, edge_room = int(np.broadcast_to(nodes, sizes.shape).sum()), int(sizes.sum())
    room = GroupedLayers(
        np.empty(node_room, np.uint32),
        np.zeros(node_room + 1, np.int64),
        np.zeros(len(sizes) + 1, np.int64),
        np.empty((edge_room, 2), np.uint32),
        np.zeros(edge_room + 1, np.int64),
        np.zeros(len(sizes) + 1, np.int64),
        np.empty(edge_room, bool),
    )
    ends = np.empty((sizes.max(), 2), np.uint32)
    _fill_groups(addresses, sizes, positions.astype(np.uint32), BINNINGS.index(binning), ends, room)
    classes, groups = room.layer_classes[-1], room.layer_groups[-1]
    return room._replace(
        nodes=room.nodes[: room.class_offsets[classes]],
        class_offsets=room.class_offsets[: classes + 1],
        ends=room.ends[: room.group_offsets[groups]],
        group_offsets=room.group_offsets[: groups + 1],
        within_class=room.within_class[:groups],
    )


@kernel
def _fill_groups(
    addresses: Ints, sizes: Ints, positions: Ints, binning: int, ends: Ints, out: GroupedLayers
) -> None:
    # One array holds a node's degree, then its bin, then its class, and is left at 0.
    labels, listed = np.zeros(len(positions), np.uint32), np.empty(len(positions) + 1, np.uint32)
    for layer in range(len(sizes)):
        edges, count, previous = 0, 0, -1
        for key in keys_at(addresses[layer], sizes[layer]):
            if key >> 1 != previous:  # Else the other arc of the same pair.
                for side, end in enumerate(arc_ends(key)):
                    node = ends[edges, side] = listed[count] = positions[unsigned(end)]
                    count += labels[node] == 0
                    labels[node] += 1
                edges, previous = edges + 1, key >> 1
        if binning == _NONE:
            count = len(positions)
            for node in range(count):
                listed[node], labels[node] = node, 0
        classes = _place_nodes(listed[:count], labels, binning, signed(layer), out)
        _place_edges(ends[:edges], labels, classes, signed(layer), out)
        for node in listed[:count]:
            labels[node] = 0


@kernel
def _place_nodes(nodes: Ints, labels: Ints, binning: int, layer: int, out: GroupedLayers) -> int:
    """Append a layer's classes, and replace each degree by its class. Returns their number."""
    highest = 0
    for node in nodes:
        if binning == _LOG2:
            degree, labels[node] = signed(labels[node]), 0
            while degree >> labels[node]:
                labels[node] += 1
        highest = max(highest, signed(labels[node]))
    cursors, class_of = np.zeros(highest + 1, np.int64), np.empty(highest + 1, np.int64)
    for node in nodes:
        cursors[labels[node]] += 1
    first = last = out.layer_classes[layer]
    for label in range(highest + 1):
        if cursors[label]:
            out.class_offsets[last + 1] = out.class_offsets[last] + cursors[label]
            cursors[label], class_of[label] = out.class_offsets[last], last - first
            last += 1
    for node in nodes:
        label = labels[node]
        out.nodes[unsigned(cursors[label])], labels[node] = node, class_of[label]
        cursors[label] += 1
    out.layer_classes[layer + 1] = last
    return signed(last - first)


@kernel
def _place_edges(ends: Ints, classes: Ints, count: int, layer: int, out: GroupedLayers) -> None:
    """Append a layer's groups."""
    cursors = np.zeros((count, count), np.int64)
    for edge in range(len(ends)):
        p, q = classes[ends[edge, 0]], classes[ends[edge, 1]]
        cursors[min(p, q), max(p, q)] += 1
    last = out.layer_groups[layer]
    for lower in range(count):
        for higher in range(lower, count):
            if cursors[lower, higher]:
                out.group_offsets[last + 1] = out.group_offsets[last] + cursors[lower, higher]
                cursors[lower, higher] = out.group_offsets[last]
                out.within_class[last] = lower == higher
                last += 1
    for edge in range(len(ends)):
        u, v = ends[edge, 0], ends[edge, 1]
        p, q = classes[u], classes[v]
        place, swapped = unsigned(cursors[min(p, q), max(p, q)]), unsigned(q < p)
        out.ends[place, swapped], out.ends[place, swapped ^ unsigned(1)] = u, v
        cursors[min(p, q), max(p, q)] += 1
    out.layer_groups[layer + 1] = last
