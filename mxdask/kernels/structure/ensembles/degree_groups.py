"""Nodes grouped by degree class, and edges by the degree classes of their ends."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.kernels.compiler.intrinsics import popcount, prefetch
from mxdask.kernels.compiler.jit import kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of
from mxdask.kernels.edges.degrees import add_degrees
from mxdask.kernels.edges.keys import arc_ends

BINNINGS = "exact", "log2", "none"
_EXACT, _LOG2, _NONE = range(len(BINNINGS))
_AHEAD = 64  # How far prefetches look, in edges.
_NO_DEGREES = np.empty(0, np.uint32)


class GroupedLayers(NamedTuple):
    """Several layers end to end. A group is the edges between two degree classes."""

    nodes: Ints  # By position: within a layer, sorted by degree class and then by node.
    degrees: Ints
    class_offsets: Ints  # Divides the positions.
    layer_classes: Ints  # Divides the degree classes.
    ends: Ints  # [edge, 2]: positions from the layer's first, the lower degree class first.
    group_classes: Ints  # [group, 2]
    group_offsets: Ints  # Divides the edges.
    layer_groups: Ints  # Divides the groups.


def group_layers(
    views: RunViews, node_count: int, binning: str, whole_degrees: Ints = _NO_DEGREES
) -> GroupedLayers:
    """The runs are undirected, and have no self-loops.

    Given ``whole_degrees`` by node, the one run is a part of a layer, in any order. Classes and
    positions are then the whole layer's, and ``degrees`` counts the part's edges alone.
    """
    sizes = views.sizes
    # With degrees in the classes, nodes without an edge share no class with those that have one.
    lists_all = binning == "none" or len(whole_degrees)
    nodes = np.minimum(node_count if lists_all else 2 * sizes, node_count)
    node_room, edge_room = int(np.broadcast_to(nodes, sizes.shape).sum()), int(sizes.sum())
    room = GroupedLayers(
        nodes=np.empty(node_room, np.uint32),
        degrees=np.empty(node_room, np.uint32),
        class_offsets=np.zeros(node_room + 1, np.int64),
        layer_classes=np.zeros(len(sizes) + 1, np.int64),
        ends=np.empty((edge_room, 2), np.uint32),
        group_classes=np.empty((edge_room, 2), np.int64),
        group_offsets=np.zeros(edge_room + 1, np.int64),
        layer_groups=np.zeros(len(sizes) + 1, np.int64),
    )
    ends = np.empty((sizes.max(), 2), np.uint32)
    _fill_groups(views, node_count, BINNINGS.index(binning), whole_degrees, ends, room)
    classes, groups = room.layer_classes[-1], room.layer_groups[-1]
    return room._replace(
        nodes=room.nodes[: room.class_offsets[classes]],
        degrees=room.degrees[: room.class_offsets[classes]],
        class_offsets=room.class_offsets[: classes + 1],
        ends=room.ends[: room.group_offsets[groups]],
        group_classes=room.group_classes[:groups],
        group_offsets=room.group_offsets[: groups + 1],
    )


@kernel
def _fill_groups(
    views: RunViews, node_count: int, binning: int, whole: Ints, ends: Ints, out: GroupedLayers
) -> None:
    # ``by_node`` holds a node's degree, and later its position and class. Each layer resets it.
    by_node, listed = np.zeros((node_count, 2), np.uint32), np.empty(node_count, np.uint32)
    present = np.zeros(node_count // 64 + 1, np.int64)  # Bits, to list few nodes of many quickly.
    for layer in range(len(views.sizes)):
        keys, count = keys_of(views, layer), 0
        add_degrees(keys, None, False, by_node[:, 0], by_node[:, 0])
        for edge in range(len(keys)):
            for side, node in enumerate(arc_ends(keys[edge])):
                ends[edge, side] = node
                present[unsigned(node >> 6)] |= 1 << (node & 63)
        for node in range(node_count if binning == _NONE else len(whole)):
            if binning == _NONE or whole[node]:
                present[node >> 6] |= 1 << (node & 63)
        for word in range(len(present)):
            bits, present[word] = present[word], 0
            for _ in range(popcount(bits)):
                listed[count] = 64 * word + popcount(~bits & bits - 1)
                bits &= bits - 1
                count += 1
        _place_nodes(listed[:count], by_node, binning, whole, signed(layer), out)
        _place_edges(ends[: len(keys)], by_node, signed(layer), out)
        for node in listed[:count]:
            by_node[node, 0] = by_node[node, 1] = 0


@kernel
def _place_nodes(
    nodes: Ints, by_node: Ints, binning: int, whole: Ints, layer: int, out: GroupedLayers
) -> None:
    """Append a layer's degree classes."""
    highest = 0
    for node in nodes:
        degree = signed(whole[node] if len(whole) else by_node[node, 0])
        own = degree if binning == _EXACT else 0
        while binning == _LOG2 and degree >> own:
            own += 1
        by_node[node, 1], highest = own, max(highest, own)
    cursors, class_of = np.zeros(highest + 1, np.int64), np.empty(highest + 1, np.int64)
    for node in nodes:
        cursors[by_node[node, 1]] += 1
    first = last = out.layer_classes[layer]
    for own in range(highest + 1):
        if cursors[own]:
            out.class_offsets[last + 1] = out.class_offsets[last] + cursors[own]
            cursors[own], class_of[own] = out.class_offsets[last], last - first
            last += 1
    for node in nodes:
        label = by_node[node, 1]
        place = cursors[label]
        out.nodes[unsigned(place)], out.degrees[unsigned(place)] = node, by_node[node, 0]
        by_node[node, 0], by_node[node, 1] = place - out.class_offsets[first], class_of[label]
        cursors[label] += 1
    out.layer_classes[layer + 1] = last


@kernel
def _place_edges(ends: Ints, by_node: Ints, layer: int, out: GroupedLayers) -> None:
    """Append a layer's groups."""
    first, last = out.layer_classes[layer], out.layer_groups[layer]
    count = out.layer_classes[layer + 1] - first
    cursors = np.zeros((count, count), np.int64)
    for edge in range(len(ends)):
        prefetch(by_node, 2 * signed(ends[min(edge + _AHEAD, len(ends) - 1), 0]))
        p, q = by_node[ends[edge, 0], 1], by_node[ends[edge, 1], 1]
        cursors[min(p, q), max(p, q)] += 1
    for lower in range(count):
        for higher in range(lower, count):
            if cursors[lower, higher]:
                out.group_offsets[last + 1] = out.group_offsets[last] + cursors[lower, higher]
                cursors[lower, higher] = out.group_offsets[last]
                out.group_classes[last, 0], out.group_classes[last, 1] = (
                    first + lower,
                    first + higher,
                )
                last += 1
    for edge in range(len(ends)):
        prefetch(by_node, 2 * signed(ends[min(edge + _AHEAD, len(ends) - 1), 0]))
        u, v = by_node[ends[edge, 0]], by_node[ends[edge, 1]]
        group = min(u[1], v[1]), max(u[1], v[1])
        place = unsigned(cursors[group])
        out.ends[place, 0], out.ends[place, 1] = min(u[0], v[0]), max(u[0], v[0])
        cursors[group] += 1
    out.layer_groups[layer + 1] = last
